package io.verbena.sm.sweep;

import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import io.verbena.sm.smp.SmpExchange;
import io.verbena.sm.smp.SmpReply;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Reads whatever is stale or suspect about the end ports that a walk has come to. */
final class EndPortInspector {
  private final KnownFabric fabric;
  private final SmpExchange smps;
  private final SweepFailures failures;
  private final TopologyChangeLog changes;

  /** The end ports that have failed to say what they are, in this walk. */
  final Set<KnownPort> silent = new LinkedHashSet<>();

  /** Those of them that did answer, but with an error. */
  final Set<KnownPort> refusing = new HashSet<>();

  /** The far ends of the links that were found changed in this walk. */
  final Set<KnownPort> invalidated = new LinkedHashSet<>();

  EndPortInspector(
      KnownFabric fabric, SmpExchange smps, SweepFailures failures, TopologyChangeLog changes) {
    this.fabric = fabric;
    this.smps = smps;
    this.failures = failures;
    this.changes = changes;
  }

  void read(List<KnownPort> ends) {
    for (KnownPort end : ends) {
      KnownNode node = end.node;
      if (node.descriptionStale) {
        smps.get(end.agent, SmpFields.NODE_DESCRIPTION, 0, reply -> onDescription(node, reply));
      }
      if (node.isSwitch() && node.suspect) {
        smps.get(end.agent, SmpFields.SWITCH_INFO, 0, reply -> onSwitchInfo(end, reply));
      }
      if (node.isSwitch() && !end.isRead()) {
        readPortInfo(end); // Port 0 tells how to ask for the others.
      }
    }
    smps.await();
    for (KnownPort end : ends) {
      if (silent.contains(end)) {
        continue;
      }
      int last = end.node.isSwitch() ? end.node.portCount() : end.number;
      for (int number = end.number; number <= last; number++) {
        KnownPort port = end.node.port(number);
        if (port.stale) {
          readPortInfo(port);
        }
      }
    }
    smps.await();
  }

  /** What a port says of its extended speeds counts only if we asked with bit 31. */
  private void readPortInfo(KnownPort port) {
    int modifier = port.portInfoModifier();
    Consumer<SmpReply> then =
        reply -> {
          onPortInfo(port, reply);
          if (reply.ok() && port.portInfoModifier() != modifier) {
            readPortInfo(port);
          }
        };
    smps.get(port.agent, SmpFields.PORT_INFO, modifier, then);
  }

  private void onDescription(KnownNode node, SmpReply reply) {
    if (reply.ok()) {
      fabric.dirty |= !Arrays.equals(node.description, reply.data());
      node.description = reply.data();
      node.descriptionStale = false;
    } else {
      failures.add(node + " " + reply.failure("NodeDescription") + ".");
    }
  }

  private void onSwitchInfo(KnownPort end, SmpReply reply) {
    KnownNode node = end.node;
    if (!reply.ok()) {
      leaveOut(end, reply, "SwitchInfo");
      return;
    }
    boolean restarted =
        node.managed
            && SwitchInfo.LINEAR_FDB_TOP.get(reply.data()) != node.get(SwitchInfo.LINEAR_FDB_TOP);
    node.switchInfo = reply.data();
    node.suspect = false;
    boolean linkChanged = node.get(SwitchInfo.PORT_STATE_CHANGE) == 1;
    if (restarted) {
      node.forgetTables();
      fabric.dirty = true;
    }
    for (int number = 0; number <= node.portCount(); number++) {
      KnownPort port = node.port(number);
      port.stale |= linkChanged || restarted;
      if (port.provisional && linkChanged && node.managed && port.peer != null) {
        port.unverified = true;
        port.peer.stale |= port.peer.isEndPort();
      }
      port.provisional &= port.state() < PortInfo.ACTIVE;
    }
    // Cleared before the ports are read, so that no change is missed; but another master may be
    // waiting for the bit of a switch that is not yet ours. If the Set is lost, we only read twice.
    if (linkChanged && node.managed) {
      smps.set(
          end.agent, SmpFields.SWITCH_INFO, 0, reply.data(), cleared -> onCleared(node, cleared));
    }
  }

  private static void onCleared(KnownNode node, SmpReply reply) {
    if (reply.ok()) {
      node.switchInfo = reply.data();
    }
  }

  private void onPortInfo(KnownPort port, SmpReply reply) {
    if (!reply.ok()) {
      if (port.isEndPort()) {
        leaveOut(port, reply, "PortInfo");
      } else {
        failures.add(port + " " + reply.failure("PortInfo") + ".");
      }
      return;
    }
    int before = port.state();
    fabric.update(port, reply.data());
    port.stale = false;
    if (port.isEndPort()
        && port.configured
        && (port.get(PortInfo.LID) != port.lid
            || port.get(PortInfo.MASTER_SM_LID) != fabric.local().lid)) {
      port.node.forgetTables();
    }
    if (port.number != 0 && port.state() < PortInfo.ACTIVE && before != 0) {
      onLinkNotActive(port, before);
    }
  }

  private void onLinkNotActive(KnownPort port, int before) {
    KnownPort peer = port.peer;
    if (port.state() <= PortInfo.INIT) {
      port.forgetTables();
    }
    if (!port.isUp() || port.state() < before) {
      port.silent = false;
    }
    if (peer == null) {
      return;
    }
    if (!port.isUp()) {
      changes.linkDown(port, peer);
      fabric.unlink(port);
      invalidate(peer);
    } else if (port.state() < before) {
      // It went down and came back between two sweeps, perhaps with another node on it.
      changes.linkDown(port, peer);
      port.unverified = true;
      invalidate(peer);
      peer.node.descriptionStale = true;
    }
  }

  private void invalidate(KnownPort peer) {
    peer.stale = true;
    peer.node.suspect = true;
    invalidated.add(peer);
  }

  void leaveOut(KnownPort end, SmpReply reply, String attribute) {
    silent.add(end);
    if (reply.answered()) {
      refusing.add(end);
    }
    failures.add(end + " " + reply.failure(attribute) + ", and is left out.");
  }
}
