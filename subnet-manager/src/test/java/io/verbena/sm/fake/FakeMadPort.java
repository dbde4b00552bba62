package io.verbena.sm.fake;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.Rmpp;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.MadPort;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Arrays;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A program's hold on a port. As in Linux, an RMPP message arrives whole. */
final class FakeMadPort implements MadPort {
  final FakePort port;
  private final BlockingQueue<Received> inbox = new LinkedBlockingQueue<>();
  private volatile boolean closed;

  FakeMadPort(FakePort port) {
    this.port = port;
  }

  @Override
  public long guid() {
    return port.guid();
  }

  @Override
  public void send(byte[] message, MadPeer to, int timeoutMillis) throws IOException {
    if (closed) {
      throw new IOException(port + " is closed");
    }
    byte[] padded = Arrays.copyOf(message, Math.max(message.length, Mad.LENGTH));
    boolean segmented = Rmpp.isUsedBy(Mad.MGMT_CLASS.get(padded)) && Rmpp.ACTIVE.get(padded) == 1;
    if (padded.length > Mad.LENGTH && !segmented) {
      throw new IOException("A message of " + padded.length + " bytes needs RMPP");
    }
    port.node.fabric.carry(this, segmented ? message.clone() : padded, to, timeoutMillis > 0);
  }

  void deliver(Received received) {
    inbox.add(received);
  }

  @Override
  public @Nullable Received receive(int timeoutMillis) throws IOException {
    try {
      return inbox.poll(timeoutMillis, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
  }

  @Override
  public void close() {
    closed = true;
    port.node.fabric.release(this);
  }
}
