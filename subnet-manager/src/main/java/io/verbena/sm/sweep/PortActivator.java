package io.verbena.sm.sweep;

import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.smp.SmpReply;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Sets PortInfo: gives ports their settings, and takes them from INIT through ARMED to ACTIVE. */
record PortActivator(ProgrammingPass pass, QosTableWriter qos) {
  private static final int SAME_STATE = 0;

  /** Gives each port its settings, and arms it. That is one Set, unless its MTU or VLs change. */
  void configure() {
    // Port 0 goes first, since it may change the M_Key of the whole switch.
    pass.ports().stream().filter(port -> port.number == 0).forEach(this::configure);
    pass.smps().await();
    pass.ports().stream().filter(port -> port.number != 0).forEach(this::configure);
    pass.smps().await();
    for (KnownPort port : pass.ports()) {
      if (port.configured && wantsArming(port)) {
        set(port, settings(port).data, PortInfo.ARMED);
      }
    }
    pass.smps().await();
  }

  private void configure(KnownPort port) {
    if (port.configured) {
      return;
    }
    DesiredPortInfo settings = settings(port);
    if (wantsArming(port) && !settings.linkDiffers) {
      set(port, settings.data, PortInfo.ARMED);
    } else if (settings.differs) {
      set(port, settings.data, SAME_STATE);
    } else {
      port.configured = true;
    }
  }

  private static boolean wantsArming(KnownPort port) {
    return port.state() == PortInfo.INIT
        && (port.peer != null || port.node.get(SwitchInfo.ENHANCED_PORT_0) == 1);
  }

  /** Whether a port waits for {@link #activate}. */
  boolean anyWaiting() {
    return pass.ports().stream().anyMatch(port -> canActivate(port) || wantsReregistration(port));
  }

  /** Activates the chosen ports, and tells the clients on them to register if that is due. */
  void activate(Predicate<KnownPort> chosen) {
    for (KnownPort port : pass.ports()) {
      if (!chosen.test(port)) {
        continue;
      }
      boolean activate = canActivate(port);
      boolean reregister =
          wantsReregistration(port) && (activate || port.state() == PortInfo.ACTIVE);
      if (activate || reregister) {
        byte[] data = settings(port).data;
        PortInfo.CLIENT_REREGISTER.set(data, reregister ? 1 : 0);
        set(port, data, activate ? PortInfo.ACTIVE : SAME_STATE);
      }
    }
    pass.smps().await();
  }

  private static boolean canActivate(KnownPort port) {
    KnownPort peer = port.peer;
    return port.state() == PortInfo.ARMED
        && isReady(port)
        && (peer == null ? port.number == 0 : peer.state() >= PortInfo.ARMED && isReady(peer));
  }

  /** A host must not come up in partitions that it is no longer a member of. */
  private static boolean isReady(KnownPort port) {
    return port.configured && port.pkeysConfigured;
  }

  private boolean wantsReregistration(KnownPort port) {
    return port.reregister
        && port.isEndPort()
        && port.has(PortInfo.IS_CLIENT_REREGISTRATION_SUPPORTED)
        && !pass.configuration().get(SmSetting.NO_CLIENTS_REREG);
  }

  private DesiredPortInfo settings(KnownPort port) {
    return new DesiredPortInfo(port, pass.fabric().local().lid, pass.configuration(), qos);
  }

  private void set(KnownPort port, byte[] data, int state) {
    PortInfo.PORT_STATE.set(data, state);

    Consumer<SmpReply> then =
        reply -> {
          if (reply.ok()) {
            onSet(port, data, reply.data());
          } else if (reply.answered() && state != SAME_STATE) {
            recheck(port, data, reply);
          } else {
            onFailure(port, reply);
          }
        };
    pass.smps().set(port.agent, SmpFields.PORT_INFO, port.portInfoModifier(), data, then);
  }

  /** If a response was lost, the retry is refused because the port is in that state already. */
  private void recheck(KnownPort port, byte[] data, SmpReply refusal) {
    Consumer<SmpReply> then =
        reply -> {
          if (reply.ok()
              && PortInfo.PORT_STATE.get(reply.data()) >= PortInfo.PORT_STATE.get(data)) {
            onSet(port, data, reply.data());
          } else {
            onFailure(port, refusal);
          }
        };
    pass.smps().get(port.agent, SmpFields.PORT_INFO, port.portInfoModifier(), then);
  }

  private void onSet(KnownPort port, byte[] sent, byte[] info) {
    boolean fell = PortInfo.PORT_STATE.get(info) < port.state();
    if (fell && port.number != 0) {
      // Discovery must see the fall for itself.
      port.stale = true;
      pass.failures().add(port + " lost its link while it was being set.");
      return;
    }
    pass.fabric().update(port, info);
    port.configured = true;
    port.reregister &= PortInfo.CLIENT_REREGISTER.get(sent) == 0;
    if (port.isEndPort()) {
      port.agent.setKey(PortInfo.M_KEY.getLong(sent));
    }
  }

  private void onFailure(KnownPort port, SmpReply reply) {
    port.stale = true;
    port.unverified = true;
    pass.check(reply, port, "its PortInfo");
  }
}
