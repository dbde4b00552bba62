package io.verbena.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.capture.CapturedFrame;
import io.verbena.packet.capture.PcapReader;
import io.verbena.packet.capture.PcapWriter;
import io.verbena.packet.capture.RoceFrameBuilder;
import io.verbena.packet.capture.TrainSplitter;
import io.verbena.sim.SimulatedNetwork;
import io.verbena.verbs.Access;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.RemoteMemory;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.Tap;
import io.verbena.verbs.Train;
import io.verbena.verbs.WorkCompletion;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Two simulated devices, with a capture at each, on which a test makes things go wrong. */
final class TracedNetwork implements AutoCloseable {
  static final int PORT = 7471;
  static final int BYTES = 1 << 16;

  private static final Access[] RIGHTS = {
    Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC
  };

  /** A queue pair with memory, and what it will connect with. */
  static final class End {
    final Device device;
    final CompletionQueue cq;
    final QueuePair qp;
    final MemoryRegion memory;
    Mtu mtu = Mtu.MTU_1024;
    int expectedPsn = 0xFF_FFF0;
    int peerNumberError;

    private End(Device device) {
      this.device = device;
      cq = device.createCompletionQueue(256);
      qp = device.defaultDomain().createQueuePair(QueuePairOptions.rc(cq, cq));
      memory = device.allocate(BYTES, RIGHTS);
    }

    private void connect(End peer) {
      qp.modify(
          QueuePairState.INIT,
          Attribute.PKEY_INDEX.is(0),
          Attribute.PORT.is(1),
          Attribute.ACCESS_FLAGS.is(Set.of(RIGHTS)));
      qp.modify(
          QueuePairState.RTR,
          Attribute.ADDRESS_VECTOR.is(AddressVector.to(peer.device.port().gids().getFirst().gid())),
          Attribute.PATH_MTU.is(mtu),
          Attribute.DEST_QPN.is(peer.qp.number() + peerNumberError),
          Attribute.RQ_PSN.is(expectedPsn),
          Attribute.MAX_DEST_RD_ATOMIC.is(4),
          Attribute.MIN_RNR_TIMER.is(12));
      qp.modify(
          QueuePairState.RTS,
          Attribute.SQ_PSN.is(0xFF_FFF0),
          Attribute.TIMEOUT.is(14),
          Attribute.RETRY_COUNT.is(7),
          Attribute.RNR_RETRY.is(3),
          Attribute.MAX_RD_ATOMIC.is(4));
    }

    void receive(int bytes) {
      qp.postReceive(new ReceiveRequest().add(memory.slice(0, bytes)));
    }
  }

  final SimulatedNetwork network;
  final End client;
  final End server;
  private final List<PcapWriter> captures = new ArrayList<>();

  TracedNetwork() {
    this(true);
  }

  /** Without selective repeat the devices recover as standard ones do. */
  TracedNetwork(boolean selectiveRepeat) {
    network = new SimulatedNetwork(1);
    DeviceOptions options = new DeviceOptions().selectiveRepeat(selectiveRepeat);
    client =
        new End(
            network.addDevice(options.address(InetAddress.ofLiteral("10.0.0.1")), Mtu.MTU_4096));
    server =
        new End(
            network.addDevice(options.address(InetAddress.ofLiteral("10.0.0.2")), Mtu.MTU_4096));
  }

  /** Captures what an end sends and receives, until the network closes. */
  Path capture(End end, Path file) throws IOException {
    PcapWriter writer = PcapWriter.create(file, CapturedFrame.Link.ETHERNET);
    captures.add(writer);
    end.device.tap(
        new Tap() {
          @Override
          public void packets(Train train) {
            write(writer, train);
          }
        });
    return file;
  }

  /**
   * Writes a sent train as one datagram, as a capture on a host has it. A received one is written
   * packet by packet, since the simulator joins packets whatever their IPv4 IDs.
   */
  private void write(PcapWriter writer, Train train) {
    RoceFrameBuilder path =
        new RoceFrameBuilder(
            train.sourceHigh(),
            train.sourceLow(),
            train.sourcePort(),
            train.destinationHigh(),
            train.destinationLow(),
            train.destinationPort());
    Instant time = Instant.EPOCH.plus(network.now());
    try {
      int size = train.sent() ? train.length() : train.packetLength();
      for (int at = 0; at < train.length(); at += size) {
        writer.write(
            path.frame(
                time, train.buffer(), train.offset() + at, Math.min(size, train.length() - at)));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  TracedNetwork connect() throws InterruptedException {
    client.connect(server);
    server.connect(client);
    network.sleep(Duration.ofMillis(1));
    return this;
  }

  InetSocketAddress serverAddress() {
    return new InetSocketAddress(server.device.port().gids().getFirst().address(), PORT);
  }

  SendRequest send(int bytes) {
    return new SendRequest().add(client.memory.slice(0, bytes)).signalled(true);
  }

  SendRequest write(int bytes) {
    return send(bytes).write(server.memory.remote().address(), server.memory.remote().rkey());
  }

  SendRequest read(int bytes) {
    return send(bytes).read(server.memory.remote().address(), server.memory.remote().rkey());
  }

  SendRequest add(int offset) {
    RemoteMemory remote = server.memory.remote();
    return send(8).fetchAndAdd(remote.address() + offset, remote.rkey(), 1);
  }

  /** Posts requests together, and demands that each ends in this status. */
  void expect(CompletionStatus status, SendRequest... requests) throws InterruptedException {
    Stream.of(requests).forEach(client.qp::postSend);
    WorkCompletion completion = WorkCompletion.create();
    for (SendRequest _ : requests) {
      assertThat(client.cq.await(Duration.ofMinutes(1)) && client.cq.poll(completion)).isTrue();
      assertThat(completion.status()).isEqualTo(status);
    }
  }

  @Override
  public void close() throws IOException {
    network.close();
    for (PcapWriter capture : captures) {
      capture.close();
    }
  }

  /** The frames of a capture, with its trains cut apart. */
  static List<CapturedFrame> framesOf(Path file) throws IOException {
    List<CapturedFrame> frames = new ArrayList<>();
    try (PcapReader reader = PcapReader.open(file)) {
      for (CapturedFrame frame = reader.next(); frame != null; frame = reader.next()) {
        frames.addAll(TrainSplitter.split(frame, _ -> true));
      }
    }
    return frames;
  }
}
