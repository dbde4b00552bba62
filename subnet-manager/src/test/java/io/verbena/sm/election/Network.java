package io.verbena.sm.election;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields;
import io.verbena.sm.port.DirectedRoute;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.settings.SmSettings;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.function.Predicate;

/** Subnet managers on a virtual clock. The SM with GUID n has LID n and the route 0,n. */
final class Network {
  static final int DISCOVERY_MILLIS = 300;

  private static final long NEVER = Long.MAX_VALUE;
  private static final int FIRST_HOP = SmpFields.INITIAL_PATH.bitOffset() / 8 + 1;

  /** An election, and a sweep that does nothing but take time. */
  final class Sm {
    final int guid;
    final MasterElection election;
    final List<ElectionOutcome> verdicts = new ArrayList<>();
    final List<String> warnings = new ArrayList<>();
    boolean alive = true;

    /** The status with which its host answers for it when it is dead, or 0 for silence. */
    int statusWhenDead;

    int island;
    long discoveryEnds = NEVER;
    boolean electing;

    Sm(int guid, SmSettings settings) {
      this.guid = guid;
      election =
          new MasterElection(
              guid,
              settings,
              (mad, to, _) -> carry(this, mad, to),
              this::sweepNeeded,
              this::entered,
              this::warn);
      sweepNeeded();
    }

    SmState state() {
      return election.self().state();
    }

    void sweepNeeded() {
      discoveryEnds = Math.min(discoveryEnds, now + DISCOVERY_MILLIS);
    }

    private void entered(SmState state, String reason) {}

    private void warn(String message) {
      warnings.add(message);
    }

    long step() {
      if (now >= discoveryEnds && !electing) {
        discoveryEnds = NEVER;
        electing = true;
        // As on ibsim, the port of a dead SM keeps IsSM.
        List<SmCandidate> found =
            all.values().stream()
                .filter(other -> other.island == island)
                .map(sm -> new SmCandidate(sm.guid, sm.guid, DirectedRoute.LOCAL.then(sm.guid)))
                .toList();
        election.elect(
            guid,
            found,
            now,
            verdict -> {
              electing = false;
              verdicts.add(verdict);
            });
      }
      long deadline = election.advance(now);
      return Math.min(deadline, electing ? NEVER : discoveryEnds);
    }
  }

  final Map<Integer, Sm> all = new TreeMap<>();

  /** What was sent to LIDs that no SM has. */
  final List<byte[]> toTools = new ArrayList<>();

  Predicate<byte[]> loss = _ -> false;
  long now;

  private final Queue<Runnable> wire = new ArrayDeque<>();

  Sm start(int guid, int priority) {
    return start(guid, priority, SmSettings.DEFAULTS);
  }

  /** Starts an SM. No trap tells the others. */
  Sm start(int guid, int priority, SmSettings settings) {
    all.put(guid, new Sm(guid, settings.with(SmSetting.SM_PRIORITY, Integer.toString(priority))));
    return all.get(guid);
  }

  private void carry(Sm from, byte[] mad, MadPeer address) {
    int method = Mad.METHOD.get(mad);
    boolean directed = address.lid() == SmpFields.PERMISSIVE_LID;
    Sm to = all.get(directed ? mad[FIRST_HOP] & 0xFF : address.lid());
    if (to == null) {
      toTools.add(mad);
    } else if (!to.alive && to.statusWhenDead != 0 && method == Mad.METHOD_GET) {
      Mad.METHOD.set(mad, Mad.METHOD_GET_RESPONSE);
      SmpFields.STATUS.set(mad, to.statusWhenDead);
      wire.add(() -> from.election.receive(mad, MadPeer.DIRECTED, now));
    } else if (to.alive && to.island == from.island && !loss.test(mad)) {
      wire.add(
          method == SmpFields.METHOD_TRAP
              ? to::sweepNeeded
              : () -> to.election.receive(mad, MadPeer.of(from.guid, 0), now));
    }
  }

  void run(long millis) {
    long end = now + millis;
    while (true) {
      long next = end;
      for (Sm sm : all.values()) {
        next = sm.alive ? Math.min(next, sm.step()) : next;
      }
      if (!wire.isEmpty()) {
        wire.remove().run();
      } else if (now == end) {
        return;
      } else {
        now = Math.max(now, next);
      }
    }
  }

  List<Integer> masters() {
    return all.values().stream()
        .filter(sm -> sm.alive && sm.state() == SmState.MASTER)
        .map(sm -> sm.guid)
        .toList();
  }
}
