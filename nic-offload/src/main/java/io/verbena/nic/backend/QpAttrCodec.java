package io.verbena.nic.backend;

import io.verbena.link.MtuCode;
import io.verbena.link.UverbsCodes;
import io.verbena.linux.Struct.Member;
import io.verbena.nic.abi.IbvStructs.QpAttr;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Access;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.Limit;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePairState;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Turns a queue pair's attributes into a {@code struct ibv_qp_attr} and its mask, and back. */
final class QpAttrCodec {
  private record IntMember(Attribute<Integer> attribute, Member member, int mask) {}

  private static final List<IntMember> INTEGERS =
      List.of(
          new IntMember(Attribute.PKEY_INDEX, QpAttr.PKEY_INDEX, UverbsCodes.QP_PKEY_INDEX),
          new IntMember(Attribute.QKEY, QpAttr.QKEY, UverbsCodes.QP_QKEY),
          new IntMember(Attribute.DEST_QPN, QpAttr.DEST_QP_NUM, UverbsCodes.QP_DEST_QPN),
          new IntMember(Attribute.RQ_PSN, QpAttr.RQ_PSN, UverbsCodes.QP_RQ_PSN),
          new IntMember(Attribute.SQ_PSN, QpAttr.SQ_PSN, UverbsCodes.QP_SQ_PSN),
          new IntMember(
              Attribute.MAX_DEST_RD_ATOMIC,
              QpAttr.MAX_DEST_RD_ATOMIC,
              UverbsCodes.QP_MAX_DEST_RD_ATOMIC),
          new IntMember(
              Attribute.MAX_RD_ATOMIC, QpAttr.MAX_RD_ATOMIC, UverbsCodes.QP_MAX_QP_RD_ATOMIC),
          new IntMember(
              Attribute.MIN_RNR_TIMER, QpAttr.MIN_RNR_TIMER, UverbsCodes.QP_MIN_RNR_TIMER),
          new IntMember(Attribute.TIMEOUT, QpAttr.TIMEOUT, UverbsCodes.QP_TIMEOUT),
          new IntMember(Attribute.RETRY_COUNT, QpAttr.RETRY_CNT, UverbsCodes.QP_RETRY_CNT),
          new IntMember(Attribute.RNR_RETRY, QpAttr.RNR_RETRY, UverbsCodes.QP_RNR_RETRY));

  private QpAttrCodec() {}

  /** Writes a value, and returns its bit of the mask. */
  static int write(CardDevice device, Attribute.Value<?> change, long into) {
    Attribute<?> attribute = change.attribute();
    if (attribute.equals(Attribute.PORT)) {
      QpAttr.PORT_NUM.set(into, device.port().number);
      return UverbsCodes.QP_PORT;
    }
    if (attribute.equals(Attribute.NOTIFY_DRAINED)) {
      QpAttr.EN_SQD_ASYNC_NOTIFY.set(into, change.value().equals(true) ? 1 : 0);
      return UverbsCodes.QP_EN_SQD_ASYNC_NOTIFY;
    }
    for (IntMember integer : INTEGERS) {
      if (integer.attribute().equals(attribute)) {
        integer.member().set(into, checked(device, attribute, (Integer) change.value()));
        return integer.mask();
      }
    }
    return switch (change.value()) {
      case Set<?> rights -> {
        // FLUSH never reaches a card's regions, so the queue pair's right to it means nothing.
        Set<Access> remote =
            EnumSet.of(Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC);
        remote.retainAll(rights);
        QpAttr.QP_ACCESS_FLAGS.set(into, IbvCodes.code(remote));
        yield UverbsCodes.QP_ACCESS_FLAGS;
      }
      case AddressVector path -> {
        device.paths.write(path, QpAttr.AH_ATTR.in(into));
        yield UverbsCodes.QP_AV;
      }
      case Mtu mtu -> {
        Mtu active = device.port().activeMtu();
        if (mtu.bytes() > active.bytes()) {
          throw VerbsErrors.invalid(
              "%1$s %2$s is above the port's active MTU %3$s. Use %1$s %3$s."
                  .formatted(attribute, mtu, active));
        }
        QpAttr.PATH_MTU.set(into, MtuCode.of(mtu));
        yield UverbsCodes.QP_PATH_MTU;
      }
      case QueuePairState _ -> 0; // It has been checked, and few drivers take it.
      case Boolean on when !on -> 0;
      default ->
          throw VerbsErrors.unsupported(
              attribute + " is the software device's own. Leave it out on a card.");
    };
  }

  private static int checked(CardDevice device, Attribute<?> attribute, int value) {
    if (attribute.equals(Attribute.MAX_RD_ATOMIC)
        || attribute.equals(Attribute.MAX_DEST_RD_ATOMIC)) {
      return VerbsErrors.checkRange(
          attribute.toString(), value, 0, device.limit(Limit.READS_AND_ATOMICS));
    }
    if (attribute.equals(Attribute.PKEY_INDEX)) {
      return VerbsErrors.checkRange(
          attribute.toString(), value, 0, device.port().pkeys().size() - 1);
    }
    return value;
  }

  /** The values that the connection manager has filled in. */
  static List<Attribute.Value<?>> read(CardDevice device, long from, int mask) {
    List<Attribute.Value<?>> values = new ArrayList<>();
    for (IntMember integer : INTEGERS) {
      if ((mask & integer.mask()) != 0) {
        values.add(integer.attribute().is(integer.member().getInt(from)));
      }
    }
    if ((mask & UverbsCodes.QP_PORT) != 0) {
      values.add(Attribute.PORT.is(1));
    }
    if ((mask & UverbsCodes.QP_ACCESS_FLAGS) != 0) {
      values.add(Attribute.ACCESS_FLAGS.is(IbvCodes.access(QpAttr.QP_ACCESS_FLAGS.get(from))));
    }
    if ((mask & UverbsCodes.QP_AV) != 0) {
      values.add(Attribute.ADDRESS_VECTOR.is(device.paths.read(QpAttr.AH_ATTR.in(from))));
    }
    if ((mask & UverbsCodes.QP_PATH_MTU) != 0) {
      values.add(Attribute.PATH_MTU.is(IbvCodes.mtu(QpAttr.PATH_MTU.get(from))));
    }
    return values;
  }
}
