package io.verbena.shim.uverbs;

import static io.verbena.shim.os.Errno.EOPNOTSUPP;

import io.verbena.shim.abi.Struct;
import io.verbena.shim.abi.Uverbs;
import io.verbena.shim.abi.Values;
import io.verbena.shim.os.Refused;
import io.verbena.shim.program.Command;
import io.verbena.shim.program.Reply;
import io.verbena.verbs.Gid;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;

/** The uverbs commands, by their numbers. */
final class Commands {
  private static final int OPEN_XRCD = 37;

  private final Map<Integer, Command<Context>> table = new HashMap<>();

  private Commands() {}

  /** The numbers of extended commands have the bit {@code extended} too. */
  static Map<Integer, Command<Context>> all(int extended) {
    Commands all = new Commands();
    all.add(0, "open_device", Uverbs.GET_CONTEXT, (c, _, _) -> c.start());
    all.add(
        1,
        "query_device",
        Uverbs.QUERY_DEVICE,
        (c, _, _) -> Reply.of(Capabilities.device(c.adapter)));
    all.add(
        extended | 1,
        "query_device_ex",
        Uverbs.EX_QUERY_DEVICE,
        (c, _, _) -> Reply.of(Capabilities.extended(c.adapter)));
    all.add(
        2,
        "query_port",
        Uverbs.QUERY_PORT,
        (c, in, _) -> Reply.of(Capabilities.port(c.adapter, in)));
    all.add(3, "alloc_pd", Uverbs.ALLOC_PD, (c, _, _) -> c.domains.allocate());
    all.act(
        4, "dealloc_pd", Uverbs.DEALLOC_PD, (c, in) -> c.domains.deallocate(in.get("pd_handle")));
    all.add(5, "create_ah", Uverbs.CREATE_AH, (c, in, _) -> c.domains.createAddress(in));
    all.act(
        8,
        "destroy_ah",
        Uverbs.DESTROY_AH,
        (c, in) -> c.domains.destroyAddress(in.get("ah_handle")));
    all.add(9, "reg_mr", Uverbs.REG_MR, (c, in, by) -> c.domains.register(in, by.program()));
    all.act(13, "dereg_mr", Uverbs.DEREG_MR, (c, in) -> c.domains.deregister(in.get("mr_handle")));
    all.add(14, "alloc_mw", Uverbs.ALLOC_MW, (c, in, _) -> c.domains.allocateWindow(in));
    all.act(
        16,
        "dealloc_mw",
        Uverbs.DEALLOC_MW,
        (c, in) -> c.domains.deallocateWindow(in.get("mw_handle")));
    all.add(
        17,
        "create_comp_channel",
        Uverbs.CREATE_COMP_CHANNEL,
        (c, _, _) -> c.completionQueues.createChannel());
    all.add(
        18, "create_cq", Uverbs.CREATE_CQ, (c, in, by) -> c.completionQueues.create(in, by, false));
    all.add(
        extended | 18,
        "create_cq_ex",
        Uverbs.EX_CREATE_CQ,
        (c, in, by) -> c.completionQueues.create(in, by, true));
    all.add(19, "resize_cq", Uverbs.RESIZE_CQ, (c, in, _) -> c.completionQueues.resize(in));
    all.add(
        20,
        "destroy_cq",
        Uverbs.DESTROY_CQ,
        (c, in, _) -> c.completionQueues.destroy(in.get("cq_handle")));
    all.add(24, "create_qp", Uverbs.CREATE_QP, (c, in, _) -> c.queuePairs.create(in, false));
    all.add(
        extended | 24,
        "create_qp_ex",
        Uverbs.EX_CREATE_QP,
        (c, in, _) -> c.queuePairs.create(in, true));
    all.add(
        25, "query_qp", Uverbs.QUERY_QP, (c, in, _) -> Reply.of(c.queuePairs.named(in).query()));
    all.act(26, "modify_qp", Uverbs.MODIFY_QP, (c, in) -> c.queuePairs.named(in).modify(in));
    all.add(
        27,
        "destroy_qp",
        Uverbs.DESTROY_QP,
        (c, in, _) -> c.queuePairs.destroy(in.get("qp_handle")));
    all.act(28, "post_send", Uverbs.POST_SEND, (c, in) -> c.queuePairs.named(in).post(in));
    all.act(
        30,
        "attach_mcast",
        Uverbs.ATTACH_MCAST,
        (c, in) -> c.queuePairs.named(in).verbs().attachMulticast(Gid.of(in.getBytes("gid"))));
    all.act(
        31,
        "detach_mcast",
        Uverbs.ATTACH_MCAST,
        (c, in) -> c.queuePairs.named(in).verbs().detachMulticast(Gid.of(in.getBytes("gid"))));
    all.add(32, "create_srq", Uverbs.CREATE_SRQ, (c, in, _) -> c.sharedQueues.create(in));
    all.add(33, "modify_srq", Uverbs.MODIFY_SRQ, (c, in, by) -> c.sharedQueues.modify(in, by));
    all.add(34, "query_srq", Uverbs.QUERY_SRQ, (c, in, _) -> c.sharedQueues.query(in));
    all.add(
        35,
        "destroy_srq",
        Uverbs.DESTROY_SRQ,
        (c, in, _) -> c.sharedQueues.destroy(in.get("srq_handle")));
    all.add(
        39, "create_srq_ex", Uverbs.CREATE_XSRQ, (c, in, _) -> c.sharedQueues.createExtended(in));
    return Map.copyOf(all.table);
  }

  private void add(int number, String verb, Struct struct, Command.Action<Context> action) {
    table.put(number, new Command<>("ibv_" + verb, struct, action));
  }

  /** Adds a command that has no response. */
  private void act(int number, String verb, Struct struct, BiConsumer<Context, Values> action) {
    add(
        number,
        verb,
        struct,
        (context, command, _) -> {
          action.accept(context, command);
          return Reply.of();
        });
  }

  static Refused unknown(int number) {
    return number == OPEN_XRCD
        ? new Refused(EOPNOTSUPP, "XRC is for Java programs only.")
        : new Refused(EOPNOTSUPP, "The device has no uverbs command %d.", number);
  }
}
