package io.verbena.qp;

import io.verbena.link.LocalAddress;
import io.verbena.link.Route;
import io.verbena.queue.SendWqe;
import io.verbena.timer.Timers;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Mtu;
import org.jspecify.annotations.Nullable;

/**
 * Chooses a connection's path MTU on Ethernet, where a program may ask for more than the path
 * carries. Two Verbenas take what both their routes carry. The choice is open until the queue pair
 * sends or receives, so one that may have to change holds its sends until the peer has answered.
 */
final class PathMtuChoice {
  /** Every usual Ethernet carries this, so it is not worth a wait. */
  private static final int USUAL = Mtu.MTU_1024.bytes();

  /** A peer that never answers is waited for only this long, if our own route carries the MTU. */
  private static final long HOLD_NANOS = Timers.nanosOfExponent(16);

  private final int asked;
  private final int carried;
  private final Timers.Timer hold;

  private PathMtuChoice(int asked, int carried, Timers.Timer hold) {
    this.asked = asked;
    this.carried = carried;
    this.hold = hold;
  }

  /** Null if there is no choice to make. {@code close} runs when the wait is over. */
  static @Nullable PathMtuChoice open(QpContext qp, Runnable close) {
    int asked = qp.peer().mtu();
    Route route = qp.peer().route();
    int carried = route.carriedMtu().bytes();
    return route.leavesHost() && asked > Math.min(USUAL, carried)
        ? new PathMtuChoice(asked, carried, qp.createTimer(close))
        : null;
  }

  /** The program wants to send. */
  void hold() {
    if (asked <= carried && !hold.isRunning()) {
      hold.startIn(HOLD_NANOS);
    }
  }

  /** The MTU to use, given what both ends carry; 0 if the peer has not said. */
  int given(int shared) {
    return shared < Mtu.MTU_256.bytes() ? asked : Math.min(asked, Integer.highestOneBit(shared));
  }

  void close() {
    hold.release();
  }

  /** Fails a request that the route cannot carry, since trying would only time out. */
  static void check(QpPeer peer, SendWqe wqe) {
    int carried = peer.carriedMtu();
    if (peer.mtu() > carried && wqe.length() > carried && wqe.status == CompletionStatus.SUCCESS) {
      wqe.fail(
          CompletionStatus.LOCAL_LENGTH_ERROR,
          "a %s of %d bytes does not fit the route to %s. %s is %d, the route carries %d, and the peer has not agreed to less. Use %4$s %6$d at both ends, or raise the MTU of the interface and the route to %d."
              .formatted(
                  wqe.kind,
                  wqe.length(),
                  peer,
                  Attribute.PATH_MTU,
                  peer.mtu(),
                  carried,
                  peer.mtu() + LocalAddress.HEADROOM));
    }
  }
}
