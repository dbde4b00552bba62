package io.verbena.sm.sa;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SaComponent;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SaRecordLayout;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.subnet.Subnet;
import io.verbena.sm.subnet.SubnetPort;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A request to the SA: a record, and a mask of the components that count. A component is matched by
 * equality unless a handler has {@linkplain #skipMatch taken it over} with a rule of its own.
 */
final class SaQuery {
  final Subnet subnet;
  final AliasGuids aliases;
  final SubnetPort requester;
  final MadPeer from;
  final long now;

  private final byte[] message;
  private final SaRecordLayout layout;
  private final byte[] record;
  private final long mask;
  private long matchMask;

  SaQuery(
      byte[] message,
      SaRecordLayout layout,
      Subnet subnet,
      AliasGuids aliases,
      SubnetPort requester,
      MadPeer from,
      long now) {
    this.message = message;
    this.layout = layout;
    this.subnet = subnet;
    this.aliases = aliases;
    this.requester = requester;
    this.from = from;
    this.now = now;
    record = data(0, layout.length());
    mask = SaFields.COMPONENT_MASK.getLong(message);
    matchMask = mask;
  }

  int method() {
    return Mad.METHOD.get(message);
  }

  int modifier() {
    return Mad.ATTRIBUTE_MODIFIER.get(message);
  }

  /** Whether the request has the SA's key. One with a wrong key never gets this far. */
  boolean isTrusted() {
    return SaFields.SM_KEY.getLong(message) != 0;
  }

  /** Bytes of the request's data, with zeros for what lies past its end. */
  byte[] data(int offset, int length) {
    int start = Math.min(SaFields.DATA_OFFSET + offset, message.length);
    return Arrays.copyOfRange(message, start, start + length);
  }

  /** A copy of the request's record. */
  byte[] record() {
    return record.clone();
  }

  boolean has(SaComponent component) {
    return (mask & component.bit()) != 0;
  }

  void require(SaComponent... components) throws SaStatusException {
    SaStatusException.unless(
        Stream.of(components).allMatch(this::has), SaFields.INSUFFICIENT_COMPONENTS);
  }

  int get(SaComponent component) {
    return component.get(record);
  }

  /** A component if it counts, and otherwise {@code fallback}. */
  int get(SaComponent component, int fallback) {
    return has(component) ? get(component) : fallback;
  }

  SaGid gid(SaComponent component) {
    return SaGid.read(record, component.offset());
  }

  /** Whether a component has this value or does not count. */
  boolean allows(SaComponent component, int value) {
    return get(component, value) == value;
  }

  void skipMatch(SaComponent... components) {
    for (SaComponent component : components) {
      matchMask &= ~component.bit();
    }
  }

  boolean matches(byte[] candidate) {
    return layout.agree(record, candidate, matchMask);
  }

  boolean sees(SubnetPort port) {
    return PartitionMembership.share(requester, port);
  }

  /** The end ports that the requester may see, narrowed by a LID, which may be any of a port's. */
  List<SubnetPort> endPorts(SaComponent lid) {
    skipMatch(lid);
    return has(lid)
        ? visible(subnet.portWithLid(get(lid)))
        : subnet.endPorts().stream().filter(this::sees).toList();
  }

  /** A port, if it exists and the requester may see it. */
  List<SubnetPort> visible(@Nullable SubnetPort port) {
    return port != null && sees(port) ? List.of(port) : List.of();
  }

  /** The port with a GID, which must exist and be visible to the requester. */
  SubnetPort requirePort(SaGid gid) throws SaStatusException {
    List<SubnetPort> ports = visible(gid.portIn(subnet, aliases));
    SaStatusException.unless(!ports.isEmpty(), SaFields.INVALID_GID);
    return ports.getFirst();
  }
}
