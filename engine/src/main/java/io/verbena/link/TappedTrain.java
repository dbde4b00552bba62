package io.verbena.link;

import io.verbena.verbs.Gid;
import io.verbena.verbs.Train;
import java.nio.ByteBuffer;

/** The one {@link Train} that an engine shows to its tap, again and again. */
public final class TappedTrain implements Train {
  private boolean sent;
  private long sourceHigh;
  private long sourceLow;
  private int sourcePort;
  private Gid destination = new Gid(0, 0);
  private int destinationPort;
  private ByteBuffer buffer = ByteBuffer.allocate(0);
  private int offset;
  private int length;
  private int packetLength;

  /** Views a train that has left from {@code udpPort}. */
  public Train ofSent(OutboundBatch out, int train, int udpPort) {
    Route route = out.route(train);
    sent = true;
    sourceHigh = route.source().high();
    sourceLow = route.source().low();
    sourcePort = udpPort;
    destination = route.destination();
    destinationPort = route.udpPort();
    return over(out.buffer(), out.offset(train), out.length(train), out.packetLength(train));
  }

  /** Views a datagram that has come to {@code udpPort}. */
  public Train ofReceived(
      InboundPacket inbound, int udpPort, int offset, int length, int packetLength) {
    sent = false;
    sourceHigh = inbound.sourceHigh();
    sourceLow = inbound.sourceLow();
    sourcePort = inbound.sourcePort();
    destination = inbound.destination();
    destinationPort = udpPort;
    return over(inbound.buffer(), offset, length, packetLength);
  }

  private Train over(PacketBuffer packets, int offset, int length, int packetLength) {
    this.buffer = packets.bytes();
    this.offset = offset;
    this.length = length;
    this.packetLength = packetLength;
    return this;
  }

  @Override
  public boolean sent() {
    return sent;
  }

  @Override
  public long sourceHigh() {
    return sourceHigh;
  }

  @Override
  public long sourceLow() {
    return sourceLow;
  }

  @Override
  public int sourcePort() {
    return sourcePort;
  }

  @Override
  public long destinationHigh() {
    return destination.high();
  }

  @Override
  public long destinationLow() {
    return destination.low();
  }

  @Override
  public int destinationPort() {
    return destinationPort;
  }

  @Override
  public ByteBuffer buffer() {
    return buffer;
  }

  @Override
  public int offset() {
    return offset;
  }

  @Override
  public int length() {
    return length;
  }

  @Override
  public int packetLength() {
    return packetLength;
  }
}
