package io.verbena.udp;

import io.netty.channel.ManualIoEventLoop;
import io.verbena.link.LocalAddress;
import io.verbena.link.RoceFraming;
import io.verbena.link.RocePort;
import io.verbena.loop.LoopReceiver;
import io.verbena.verbs.Gid;
import java.io.IOException;
import java.net.BindException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The socket of one local address, or of one multicast group. The ICRC covers both addresses, so a
 * wildcard would not do. All but {@link #register} and {@link #release} is called inside the
 * engine.
 */
interface RoceSocket {

  /** What RC packets have by default: ECN-capable. Any other value costs a control message. */
  int USUAL_TRAFFIC_CLASS = 2;

  LocalAddress address();

  int udpPort();

  /** Asks for a receive buffer of another size, and returns what the system has granted. */
  int resizeReceiveBuffer(int bytes) throws IOException;

  boolean reachesStandardPeers();

  List<String> caveats();

  boolean canSendTrains();

  /** Hands on what has arrived, up to a bound, without blocking. Returns whether anything had. */
  boolean receive(DatagramHandler intake);

  /** For the first loop alone. */
  RoceFraming framing();

  TrainSender newSender(RocePort port);

  /** Opens a socket that receives a multicast group on this one's interface and port. */
  RoceSocket openGroup(Gid group) throws IOException;

  /** Joins Netty's loop, on the loop's own thread. */
  void register(ManualIoEventLoop loop);

  /** As {@link LoopReceiver#awaitPacket}. */
  default boolean awaitPacket(long nanos) {
    return false;
  }

  /** Makes sure that the next packet wakes the loop. Called on the loop's thread. */
  default void arm() {}

  /** As {@link io.verbena.loop.LoopHandle#isHeldByKernel}. */
  default boolean isHeldByKernel() {
    return false;
  }

  /** Starts leaving the loop, on its thread. That is done when the kernel no longer holds it. */
  void release();

  void close();

  static BindException portInUse(LocalAddress address, int port) {
    return new PortInUseException(
        ("UDP port %d on %s is in use, by another Verbena device or by the kernel's rdma_rxe. Stop"
                + " that (`ss -ulpn sport = :%1$d` names it), or open this device on another"
                + " address or UDP port. On loopback, any of 127.0.0.2 and up will do. `verbena stop`"
                + " ends the daemon of `verbena run`.")
            .formatted(port, address.address().getHostAddress()));
  }

  static String cannotBind(LocalAddress address, int port, @Nullable String why) {
    return "Cannot open UDP port %d on %s: %s."
        .formatted(port, address.address().getHostAddress(), why);
  }
}
