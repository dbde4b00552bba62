package io.verbena.shim;

import io.verbena.fault.FaultInjector;
import io.verbena.fault.FaultRule;
import io.verbena.link.Route;
import io.verbena.mad.MadService;
import io.verbena.packet.mad.CmFields;
import io.verbena.packet.mad.CmMessage;
import io.verbena.packet.mad.Mad;
import io.verbena.shim.program.ClientProcess;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;

/**
 * Applies a program's faults to the messages of its rdma_cm connections. All programs' messages
 * share QP1, so each is traced to its program first.
 */
final class CmMessageFaults implements MadService.Filter {
  private final AdapterServer server;
  private final BiFunction<ClientProcess, String, List<FaultRule>> rulesOf;
  private final FaultInjector sending;
  private final FaultInjector receiving;

  /** Takes what gives a program's rules on an interface. */
  CmMessageFaults(
      AdapterServer server, BiFunction<ClientProcess, String, List<FaultRule>> rulesOf) {
    this.server = server;
    this.rulesOf = rulesOf;
    sending = new FaultInjector(server.device.timers(), true, -1);
    receiving = new FaultInjector(server.device.timers(), false, -1);
  }

  @Override
  public boolean admits(Mad mad, Route route, boolean outbound, Runnable carry) {
    if (mad.get(Mad.MGMT_CLASS) != CmMessage.MGMT_CLASS) {
      return true;
    }
    List<FaultRule> rules = rulesAt(outbound ? senderOf(mad) : receiverOf(mad, route), route);
    List<FaultRule> passed =
        outbound || route.leavesHost() ? List.of() : rulesAt(senderOf(mad), route);
    return (outbound ? sending : receiving)
        .admits(
            rules,
            rule ->
                rule.concerns(route.destination())
                    && !(passed.contains(rule) && rule.concerns(route.source())),
            Mad.LENGTH,
            () -> carry);
  }

  private List<FaultRule> rulesAt(Optional<ClientProcess> program, Route route) {
    String interfaceName = server.device.port().gids().get(route.gidIndex()).interfaceName();
    return program.map(found -> rulesOf.apply(found, interfaceName)).orElse(List.of());
  }

  private Optional<ClientProcess> senderOf(Mad mad) {
    return ownerOf(mad.get(CmFields.LOCAL_COMM_ID));
  }

  private Optional<ClientProcess> receiverOf(Mad mad, Route back) {
    return CmMessage.of(mad) == CmMessage.REQ
        ? server.cm.receiverOf(mad, back)
        : ownerOf(mad.get(CmFields.REMOTE_COMM_ID));
  }

  private Optional<ClientProcess> ownerOf(int localId) {
    return Optional.ofNullable((ClientProcess) server.device.connections().ownerOf(localId));
  }
}
