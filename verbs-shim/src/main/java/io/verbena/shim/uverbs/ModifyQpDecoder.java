package io.verbena.shim.uverbs;

import static io.verbena.linux.Errno.EINVAL;

import io.verbena.device.SoftQueuePair;
import io.verbena.link.UverbsCodes;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.StructValue;
import io.verbena.qp.QpStateMachine;
import io.verbena.resource.DeviceLimits;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.shim.adapter.LinkLayer;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.Limit;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Turns ibv_modify_qp's mask and values into the engine's attributes, and remembers them. */
final class ModifyQpDecoder {
  private static final int NUMBER_MASK = 0xFFFFFF;

  /** One bit of the mask, and the member that it says is given. */
  private record Field(int bit, String member, Function<StructValue, Attribute.Value<?>> read) {}

  private final LinkLayer link;
  private final SoftQueuePair queuePair;
  private StructValue given = UverbsAbi.MODIFY_QP.create();

  private static final List<Field> FIELDS =
      List.of(
          new Field(
              UverbsCodes.QP_CUR_STATE,
              "cur_qp_state",
              in -> Attribute.CURRENT_STATE.is(UverbsAbi.state(in, "cur_qp_state"))),
          new Field(
              UverbsCodes.QP_EN_SQD_ASYNC_NOTIFY,
              "en_sqd_async_notify",
              in -> Attribute.NOTIFY_DRAINED.is(in.get("en_sqd_async_notify") != 0)),
          new Field(
              UverbsCodes.QP_ACCESS_FLAGS,
              "qp_access_flags",
              in -> Attribute.ACCESS_FLAGS.is(UverbsCodes.access(in.get("qp_access_flags")))),
          new Field(
              UverbsCodes.QP_PATH_MTU,
              "path_mtu",
              in -> Attribute.PATH_MTU.is(UverbsAbi.mtu(in, "path_mtu"))),
          new Field(
              UverbsCodes.QP_MAX_DEST_RD_ATOMIC,
              "max_dest_rd_atomic",
              ModifyQpDecoder::responderResources),
          number(UverbsCodes.QP_PKEY_INDEX, Attribute.PKEY_INDEX, -1),
          number(UverbsCodes.QP_PORT, Attribute.PORT, -1),
          number(UverbsCodes.QP_QKEY, Attribute.QKEY, -1),
          number(UverbsCodes.QP_TIMEOUT, Attribute.TIMEOUT, -1),
          number(UverbsCodes.QP_RETRY_CNT, Attribute.RETRY_COUNT, 7),
          number(UverbsCodes.QP_RNR_RETRY, Attribute.RNR_RETRY, 7),
          number(UverbsCodes.QP_MAX_QP_RD_ATOMIC, Attribute.MAX_RD_ATOMIC, -1),
          number(UverbsCodes.QP_MIN_RNR_TIMER, Attribute.MIN_RNR_TIMER, 31),
          number(UverbsCodes.QP_RQ_PSN, Attribute.RQ_PSN, NUMBER_MASK),
          number(UverbsCodes.QP_SQ_PSN, Attribute.SQ_PSN, NUMBER_MASK),
          number(UverbsCodes.QP_DEST_QPN, Attribute.DEST_QPN, NUMBER_MASK));

  private static final int KNOWN =
      FIELDS.stream().mapToInt(Field::bit).sum()
          | UverbsCodes.QP_STATE
          | UverbsCodes.QP_AV
          | UverbsCodes.QP_PATH_MIG_STATE;

  ModifyQpDecoder(LinkLayer link, SoftQueuePair queuePair) {
    this.link = link;
    this.queuePair = queuePair;
  }

  /** Linux drops the bits that do not fit some fields, and programs count on it. */
  private static Field number(int bit, Attribute<Integer> attribute, int mask) {
    String member = attribute.toString();
    return new Field(bit, member, in -> attribute.is(in.getInt(member) & mask));
  }

  /** Neither rxe nor hardware holds a peer to the exact number, so programs get it wrong. */
  private static Attribute.Value<?> responderResources(StructValue in) {
    int most = (int) DeviceLimits.of(Limit.READS_AND_ATOMICS);
    return Attribute.MAX_DEST_RD_ATOMIC.is(
        in.getWithin("max_dest_rd_atomic", 0, most) == 0 ? 0 : most);
  }

  void modify(StructValue command) {
    int mask = command.getInt("attr_mask");
    if ((mask & ~KNOWN) != 0) {
      throw new ErrnoException(
          EINVAL,
          "attr_mask has 0x%x. The device has no alternate paths, and cannot resize a queue pair or limit its rate.",
          mask & ~KNOWN);
    }
    QueuePairState to =
        (mask & UverbsCodes.QP_STATE) != 0
            ? UverbsAbi.state(command, "qp_state")
            : queuePair.state();
    // Linux ignores what only the other end of XRC has, so programs give both ends RC's masks.
    List<Field> fields =
        FIELDS.stream()
            .filter(field -> (mask & field.bit) != 0)
            .filter(
                field ->
                    !QpStateMachine.isForOtherXrcEnd(
                        queuePair.type(), field.read.apply(command).attribute()))
            .toList();
    List<Attribute.Value<?>> changes = new ArrayList<>();
    fields.forEach(field -> changes.add(field.read.apply(command)));
    if ((mask & UverbsCodes.QP_AV) != 0) {
      AddressVector path = link.read(command, "dest.", "dest.");
      changes.add(Attribute.ADDRESS_VECTOR.is(path));
      command.set(
          "dest.hop_limit", path.isGlobal() ? path.hopLimit() : command.get("dest.hop_limit"));
    }
    if (to == QueuePairState.RTS && queuePair.type() == QueuePairType.RC) {
      changes.add(Attribute.RXE_FLUSH_ICRC.is(true));
    }
    queuePair.modify(to, changes.toArray(Attribute.Value<?>[]::new));

    given = to == QueuePairState.RESET ? UverbsAbi.MODIFY_QP.create() : given;
    fields.forEach(field -> given.set(field.member, command.get(field.member)));
    if ((mask & UverbsCodes.QP_AV) != 0) {
      given.set("dest", command.getBytes("dest"));
    }
  }

  /** Adds the state and the attributes to the response of a query. */
  StructValue describe(StructValue response) {
    FIELDS.stream()
        .map(Field::member)
        .filter(response.struct().members()::containsKey)
        .forEach(member -> response.set(member, given.get(member)));
    queuePair
        .query(Attribute.PATH_MTU)
        .ifPresent(mtu -> response.set("path_mtu", UverbsCodes.of(mtu)));
    queuePair.context().nextSendPsn().ifPresent(psn -> response.set("sq_psn", psn));
    queuePair.context().expectedPsn().ifPresent(psn -> response.set("rq_psn", psn));
    int state = UverbsCodes.of(queuePair.state());
    return response
        .set("dest", given.getBytes("dest"))
        .set("qp_state", state)
        .set("cur_qp_state", state)
        .set("sq_draining", queuePair.isDraining() ? 1 : 0);
  }
}
