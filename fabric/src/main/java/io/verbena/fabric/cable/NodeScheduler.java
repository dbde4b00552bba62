package io.verbena.fabric.cable;

import io.verbena.packet.crc.LinkCrcs;
import io.verbena.packet.header.Packet;
import io.verbena.packet.mad.Mad;
import io.verbena.timer.Timers;
import io.verbena.verbs.Tap;
import java.util.ArrayDeque;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** What all nodes of one process share: time, packet buffers, and turns on the one thread. */
public final class NodeScheduler {
  private static final int LONGEST_MAD_PACKET =
      LinkCrcs.MAX_LENGTH - Packet.MAX_PAYLOAD + Mad.LENGTH;

  /** Bounds one run, so that the sockets and timers get their turn. */
  private static final int TURNS_PER_RUN = 64;

  /** Something that does its work in turns. So no node is entered from inside another. */
  public abstract static class Task {
    private boolean scheduled;

    protected abstract void runTurn();
  }

  private final Timers timers;
  private final RandomGenerator random;
  private final ArrayDeque<Task> runQueue = new ArrayDeque<>();
  private final LinkPacketPool pool = new LinkPacketPool();
  private final LinkCrcs crcs = new LinkCrcs();
  private @Nullable Tap tap;
  private int longestSealed;

  /** Makes a scheduler whose faults and link sessions come from {@code random}. */
  public NodeScheduler(Timers timers, RandomGenerator random) {
    this.timers = timers;
    this.random = random;
  }

  public void wake(Task task) {
    if (!task.scheduled) {
      task.scheduled = true;
      runQueue.addLast(task);
    }
  }

  public boolean hasWork() {
    return !runQueue.isEmpty();
  }

  /** Gives some turns. Returns whether there were any to give. */
  public boolean run() {
    int turns = 0;
    for (; turns < TURNS_PER_RUN && !runQueue.isEmpty(); turns++) {
      Task task = runQueue.removeFirst();
      task.scheduled = false;
      task.runTurn();
    }
    return turns > 0;
  }

  public Timers timers() {
    return timers;
  }

  public LinkPacketPool pool() {
    return pool;
  }

  public LinkCrcs crcs() {
    return crcs;
  }

  RandomGenerator random() {
    return random;
  }

  /** Has {@link #entering} show packets. Those above a MAD's length may be spared their VCRC. */
  public void tap(Tap next, boolean everyVcrc) {
    tap = next;
    longestSealed = everyVcrc ? Integer.MAX_VALUE : LONGEST_MAD_PACKET;
  }

  /** A packet starts in this process, or has come from another. */
  public void entering(LinkPacket packet) {
    if (tap != null) {
      packet.sealIcrc(crcs);
      if (packet.length <= longestSealed) {
        packet.seal(crcs());
      }
      tap.frame(packet.bytes(), packet.offset(), packet.length);
    }
  }
}
