package io.verbena.udp;

import io.netty.channel.ManualIoEventLoop;
import io.verbena.engine.Counters;
import io.verbena.link.LocalAddress;
import io.verbena.link.Outbound;
import io.verbena.link.RoceFraming;
import io.verbena.verbs.Counter;
import java.net.BindException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The socket of one local address. The ICRC covers both addresses, so a wildcard would not do. All
 * but {@link #register} and {@link #release} is called inside the engine.
 */
interface RoceSocket {
  /** What each socket asks for; Linux grants no more than net.core.rmem_max and wmem_max. */
  int BUFFER_BYTES = 4 << 20;

  LocalAddress address();

  int udpPort();

  int receiveBufferBytes();

  boolean reachesStandardPeers();

  List<String> caveats();

  boolean canSendTrains();

  /** Hands on what has arrived, up to a bound, without blocking. Returns whether anything had. */
  boolean receive(RoceFraming.Sink sink);

  /**
   * Sends the trains from {@code first} to before {@code end}, without blocking. Returns how many
   * it is done with: those that the system refused for good count, those it has no room for do not.
   */
  int send(Outbound out, int first, int end, Counters counters);

  /** Joins Netty's loop, on the loop's own thread. */
  void register(ManualIoEventLoop loop);

  /** Makes sure that the next packet wakes the loop. Called on the loop's thread. */
  default void arm() {}

  /** Whether the next packet can only be had by running the loop. */
  default boolean needsLoop() {
    return false;
  }

  /** Starts leaving the loop, on its thread. That is done when it no longer {@link #needsLoop}. */
  void release();

  void close();

  static void countSent(Outbound out, int train, Counters counters) {
    counters.add(Counter.PACKETS_SENT, out.packets(train));
    counters.add(Counter.BYTES_SENT, out.length(train));
  }

  static BindException portInUse(LocalAddress address, int port) {
    return new BindException(
        ("UDP port %d on %s is in use, by another Verbena device or by the kernel's rdma_rxe. Stop"
                + " that (`ss -ulpn sport = :%1$d` names it), or open this device on another"
                + " address or UDP port. On loopback, any of 127.0.0.2 and up will do.")
            .formatted(port, address.address().getHostAddress()));
  }

  static String cannotBind(LocalAddress address, int port, @Nullable String why) {
    return "Cannot open UDP port %d on %s: %s."
        .formatted(port, address.address().getHostAddress(), why);
  }
}
