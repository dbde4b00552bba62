package io.verbena.fabric;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.verbena.control.ControlChannel;
import io.verbena.control.ControlMessage;
import io.verbena.fabric.FabricMembers.Member;
import io.verbena.fabric.cable.LinkPort;
import io.verbena.fabric.cable.UdpCable;
import io.verbena.fabric.control.AdapterAssignment;
import io.verbena.fabric.control.FabricRequests;
import io.verbena.fabric.node.FabricNode;
import io.verbena.fabric.udp.FabricLoop;
import io.verbena.loop.ThreadParking;
import io.verbena.packet.mad.SmpFields;
import io.verbena.sm.text.PrintableText;
import io.verbena.sm.topology.Topology;
import io.verbena.verbs.Gid;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Does what a client of the control socket asks. {@link FabricClient} is the other side. */
record FabricRequestHandler(
    FabricMembers roster,
    NodePlacement placement,
    Map<Member, FabricNode> nodes,
    LocalCabling cabling,
    FabricLoop loop) {
  /** How long a borrower waits for the last one, which has only just let go. */
  private static final long HANDOVER_SECONDS = 2;

  /** Answers requests until one is refused or the client goes, either of which throws. */
  void serve(ControlChannel channel) throws IOException {
    while (true) {
      serve(channel.read(), channel);
    }
  }

  private void serve(ControlMessage request, ControlChannel channel) throws IOException {
    String kind = request.next(String.class);
    switch (kind) {
      case FabricRequests.HOLDS ->
          channel.answer(
              roster
                  .named(request.next(String.class))
                  .filter(nodes::containsKey)
                  .map(Member::name)
                  .stream()
                  .toList());
      case FabricRequests.NODES ->
          channel.answer(loop.call(() -> roster.members().stream().map(this::describe).toList()));
      case FabricRequests.LINK -> {
        int port = port(request);
        LinkChange change = request.next(LinkChange.class);
        channel.answer(loop.call(() -> change(port, change)));
      }
      case FabricRequests.CAPTURE -> {
        int port = port(request);
        Path file = Path.of(request.next(String.class));
        new LinkCapture(loop, loop.call(() -> nearEnd(port)), file, request.next(Long.class))
            .run(channel);
      }
      case FabricRequests.BORROW -> lend(member(request.next(String.class)), channel);
      default ->
          throw new IllegalArgumentException(
              "The fabric knows no request " + PrintableText.quoted(kind) + ".");
    }
  }

  private Member member(String name) {
    return roster
        .named(name)
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "The fabric has no node " + PrintableText.quoted(name) + "."));
  }

  /** The cabled port that a name and a number mean. An adapter needs no number. */
  private int port(ControlMessage request) throws IOException {
    Member member = member(request.next(String.class));
    String given = request.next(String.class);
    if (member.isSwitch() && given.isEmpty()) {
      throw new IllegalArgumentException(
          "%s is a switch. Name one of its ports, as in %1$s:1.".formatted(member.name()));
    }
    int number = given.isEmpty() ? member.identity().portNumber() : Integer.parseInt(given);
    if (number < 1 || number > member.identity().ports()) {
      throw new IllegalArgumentException(
          "%s has no port %d: its ports are 1 to %d."
              .formatted(member.name(), number, member.identity().ports()));
    }
    int port = roster.topology().port(member.node(), number);
    if (roster.topology().peer(port) == Topology.NONE) {
      throw new IllegalArgumentException(
          "Port %d of %s has no cable.".formatted(number, member.name()));
    }
    return port;
  }

  private LinkPort nearEnd(int port) {
    LinkPort end = cabling.nearEnd(port);
    if (end == null) {
      throw new IllegalArgumentException(
          "Neither end of that cable is in the fabric's own process now. Try at "
              + roster.nameOf(roster.topology().peer(port))
              + ".");
    }
    return end;
  }

  private LinkReport change(int port, LinkChange change) {
    LinkPort end = nearEnd(port);
    LocalCabling.Condition condition = change.applyTo(cabling.condition(port));
    cabling.set(port, condition);
    return new LinkReport(
        roster.nameOf(port),
        roster.nameOf(roster.topology().peer(port)),
        end.state(),
        condition.pulled(),
        condition.impairment());
  }

  private NodeReport describe(Member member) {
    FabricNode node = nodes.get(member);

    InetAddress address = member.address();
    // All ports of a subnet have the same prefix.
    long prefix =
        requireNonNullElse(node, nodes.values().iterator().next())
            .port()
            .setup()
            .gids()
            .getFirst()
            .high();
    return new NodeReport(
        member.name(),
        member.identity().description(),
        address == null ? "" : address.getHostAddress(),
        new Gid(prefix, member.identity().portGuid()),
        node == null ? 0 : node.port().lid(),
        node == null
            ? NodeReport.ELSEWHERE
            : cabling.isLent(member) ? NodeReport.LENT : node.port().state().name(),
        placement.here().getPort() == 0 ? "" : NodePlacement.text(placement.of(member)));
  }

  /** The loan lasts until the borrower closes the channel, or dies. */
  private void lend(Member member, ControlChannel channel) throws IOException {
    Semaphore free = cabling.loanPermit(member);
    try {
      if (!free.tryAcquire(HANDOVER_SECONDS, TimeUnit.SECONDS)) {
        throw new IllegalArgumentException(
            "Another Java program has "
                + member.name()
                + " open. Use another adapter, or share this one under `verbena run --node`.");
      }
    } catch (InterruptedException e) {
      throw ThreadParking.interrupted("waiting for " + member.name());
    }
    try {
      UdpCable.Plan cable = loop.call(() -> unplug(member));
      try {
        FabricLoop.Plan plan = loop.plan();
        channel.answer(
            new AdapterAssignment(
                member.identity(),
                cable.port(),
                cable.farPort(),
                cable.farAddress().toAddress(),
                cable.farUdpPort(),
                placement.here().getAddress(),
                plan.fingerprint(),
                plan.mtu().bytes(),
                plan.directory().entries()));
        channel.read();
      } finally {
        loop.run(() -> cabling.takeBack(member.port()));
      }
    } finally {
      free.release();
    }
  }

  private UdpCable.Plan unplug(Member member) {
    FabricNode node = requireNonNull(nodes.get(member));
    int peer = roster.topology().peer(member.port());
    String obstacle =
        member.isSwitch()
            ? "it is a switch"
            : peer == Topology.NONE
                ? "it has no cable"
                : (node.capabilityMask() & SmpFields.PortInfo.IS_SM) != 0
                    ? "a subnet manager runs on it"
                    : node.device().hasQueuePairs()
                        ? "a program under `verbena run` is using it"
                        : cabling.isLent(roster.ownerOf(peer))
                            ? "another program has the adapter at the other end of its cable"
                            : null;
    if (obstacle != null) {
      throw new IllegalArgumentException("Cannot open " + member.name() + ": " + obstacle + ".");
    }
    return cabling.lend(member.port());
  }
}
