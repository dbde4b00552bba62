package io.verbena.conformance;

import static io.verbena.verbs.DeviceOptions.ROCE_V2_PORT;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.verbena.packet.crc.UdpIcrc;
import io.verbena.packet.header.Packet;
import io.verbena.verbs.Gid;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** Stands before a sound device and tampers, so that the two together are a broken one. */
final class Relay implements AutoCloseable {
  /** Changes the well-formed packets that pass, in either direction. */
  Consumer<Packet> tamper = _ -> {};

  /** Changes what the device is asked to do. */
  UnaryOperator<String> tamperWithRequests = line -> line;

  boolean mendsIcrcs;

  private final InetAddress own = Served.freshAddress();
  private final ServerSocket listener = new ServerSocket(0, 0, own);
  private final DatagramChannel packets =
      DatagramChannel.open().bind(new InetSocketAddress(own, ROCE_V2_PORT));
  private final UdpIcrc icrc = new UdpIcrc();

  Relay() throws IOException {}

  /** Starts to relay, and returns where the tester is to connect. */
  InetSocketAddress between(InetAddress tester, InetSocketAddress server) {
    inBackground(() -> relayControl(server));
    inBackground(() -> relayPackets(tester, server.getAddress()));
    return new InetSocketAddress(own, listener.getLocalPort());
  }

  /** The work ends when its socket closes. If it ends sooner, the tester notices. */
  private static void inBackground(Callable<?> work) {
    Thread.ofPlatform().daemon().start(new FutureTask<>(work));
  }

  private Void relayControl(InetSocketAddress server) throws IOException {
    try (Socket near = listener.accept();
        Socket far = new Socket(server.getAddress(), server.getPort(), own, 0)) {
      near.setTcpNoDelay(true);
      inBackground(() -> far.getInputStream().transferTo(near.getOutputStream()));
      String ends = "FROM=" + own.getHostAddress() + " TO=" + server.getAddress().getHostAddress();
      var requests = new BufferedReader(new InputStreamReader(near.getInputStream(), US_ASCII));
      for (String line; (line = requests.readLine()) != null; ) {
        String changed = tamperWithRequests.apply(line.replaceFirst("FROM=\\S+ TO=\\S+", ends));
        far.getOutputStream().write((changed + "\n").getBytes(US_ASCII));
      }
    }
    return null;
  }

  private Void relayPackets(InetAddress tester, InetAddress device) throws IOException {
    while (true) {
      ByteBuffer bytes = ByteBuffer.allocate(Packet.MAX_LENGTH);
      InetSocketAddress from = (InetSocketAddress) packets.receive(bytes);
      int length = bytes.position();
      path(from.getAddress(), from.getPort(), own);
      boolean sound = icrc.verify(bytes.clear(), 0, length, 0) != UdpIcrc.WRONG;
      Packet packet = new Packet();
      if (packet.parse(bytes, 0, length) == null) {
        tamper.accept(packet);
      }
      InetAddress to = from.getAddress().equals(tester) ? device : tester;
      path(own, ROCE_V2_PORT, to);
      if (sound || mendsIcrcs) {
        icrc.seal(bytes, 0, length, 0);
      }
      packets.send(bytes.slice(0, length), new InetSocketAddress(to, ROCE_V2_PORT));
    }
  }

  private void path(InetAddress from, int port, InetAddress to) {
    Gid source = Gid.of(from);
    Gid target = Gid.of(to);
    icrc.path(source.high(), source.low(), port, target.high(), target.low(), ROCE_V2_PORT);
  }

  @Override
  public void close() throws IOException {
    try (listener) {
      packets.close();
    }
  }
}
