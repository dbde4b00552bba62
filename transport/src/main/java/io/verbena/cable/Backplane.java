package io.verbena.cable;

import io.verbena.engine.Timers;
import io.verbena.packet.crc.LinkCrcs;
import java.util.ArrayDeque;
import java.util.random.RandomGenerator;

/** What all nodes of one process share: time, packet buffers, and turns on the one thread. */
public final class Backplane {
  /** Bounds one run, so that the sockets and timers get their turn. */
  private static final int TURNS_PER_RUN = 64;

  /** Something that does its work in turns. So no node is entered from inside another. */
  public abstract static class Actor {
    private boolean inLine;

    protected abstract void act();
  }

  private final Timers timers;
  private final RandomGenerator random;
  private final ArrayDeque<Actor> line = new ArrayDeque<>();
  private final PacketPool pool = new PacketPool();
  private final LinkCrcs crcs = new LinkCrcs();

  /** Makes a backplane whose faults and link sessions come from {@code random}. */
  public Backplane(Timers timers, RandomGenerator random) {
    this.timers = timers;
    this.random = random;
  }

  public void wake(Actor actor) {
    if (!actor.inLine) {
      actor.inLine = true;
      line.addLast(actor);
    }
  }

  public boolean hasWork() {
    return !line.isEmpty();
  }

  /** Gives some turns. Returns whether there were any to give. */
  public boolean run() {
    int turns = 0;
    for (; turns < TURNS_PER_RUN && !line.isEmpty(); turns++) {
      Actor actor = line.removeFirst();
      actor.inLine = false;
      actor.act();
    }
    return turns > 0;
  }

  public Timers timers() {
    return timers;
  }

  public PacketPool pool() {
    return pool;
  }

  public LinkCrcs crcs() {
    return crcs;
  }

  RandomGenerator random() {
    return random;
  }
}
