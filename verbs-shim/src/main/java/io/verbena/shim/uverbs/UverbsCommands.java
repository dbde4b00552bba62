package io.verbena.shim.uverbs;

import static io.verbena.linux.Errno.EOPNOTSUPP;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.Struct;
import io.verbena.linux.StructValue;
import io.verbena.shim.abi.ShimAbi;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.shim.adapter.DeviceModel;
import io.verbena.shim.mlx5.Mlx5Firmware;
import io.verbena.shim.program.DeviceCommand;
import io.verbena.shim.program.LibraryReply;
import io.verbena.verbs.Gid;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;

/** The uverbs commands, by their numbers. */
final class UverbsCommands {

  private final Map<Integer, DeviceCommand<UverbsContext>> table = new HashMap<>();

  private UverbsCommands() {}

  /** The numbers of extended commands have the bit {@code extended} too. */
  static Map<Integer, DeviceCommand<UverbsContext>> all(int extended) {
    UverbsCommands all = new UverbsCommands();
    all.add(0, "open_device", UverbsAbi.GET_CONTEXT, (c, _, _) -> c.start());
    all.add(
        1,
        "query_device",
        UverbsAbi.QUERY_DEVICE,
        (c, _, _) -> LibraryReply.of(DeviceQueries.device(c.adapter)));
    all.add(
        extended | 1,
        "query_device_ex",
        UverbsAbi.EX_QUERY_DEVICE,
        (c, _, _) -> LibraryReply.of(DeviceQueries.extended(c.adapter)));
    all.add(
        2,
        "query_port",
        UverbsAbi.QUERY_PORT,
        (c, in, _) -> LibraryReply.of(c.faults().amend(DeviceQueries.port(c.adapter, in))));
    all.add(3, "alloc_pd", UverbsAbi.ALLOC_PD, (c, _, _) -> c.memory.allocate());
    all.act(
        4, "dealloc_pd", UverbsAbi.DEALLOC_PD, (c, in) -> c.memory.deallocate(in.get("pd_handle")));
    all.add(5, "create_ah", UverbsAbi.CREATE_AH, (c, in, _) -> c.memory.createAddress(in));
    all.act(
        8,
        "destroy_ah",
        UverbsAbi.DESTROY_AH,
        (c, in) -> c.memory.destroyAddress(in.get("ah_handle")));
    all.add(9, "reg_mr", UverbsAbi.REG_MR, (c, in, by) -> c.memory.regions.register(in, by));
    all.add(11, "rereg_mr", UverbsAbi.REREG_MR, (c, in, by) -> c.memory.regions.reregister(in, by));
    all.act(
        13,
        "dereg_mr",
        UverbsAbi.DEREG_MR,
        (c, in) -> c.memory.regions.deregister(in.get("mr_handle")));
    all.add(14, "alloc_mw", UverbsAbi.ALLOC_MW, (c, in, _) -> c.memory.allocateWindow(in));
    all.act(
        16,
        "dealloc_mw",
        UverbsAbi.DEALLOC_MW,
        (c, in) -> c.memory.deallocateWindow(in.get("mw_handle")));
    all.add(
        17,
        "create_comp_channel",
        UverbsAbi.CREATE_COMP_CHANNEL,
        (c, _, _) -> c.completionQueues.createChannel());
    all.add(
        18,
        "create_cq",
        UverbsAbi.CREATE_CQ,
        (c, in, by) -> c.completionQueues.create(in, by, false));
    all.add(
        extended | 18,
        "create_cq_ex",
        UverbsAbi.EX_CREATE_CQ,
        (c, in, by) -> c.completionQueues.create(in, by, true));
    all.add(19, "resize_cq", UverbsAbi.RESIZE_CQ, (c, in, by) -> c.completionQueues.resize(in, by));
    all.add(
        20,
        "destroy_cq",
        UverbsAbi.DESTROY_CQ,
        (c, in, _) -> c.completionQueues.destroy(in.get("cq_handle")));
    all.act(
        23,
        "req_notify_cq",
        UverbsAbi.REQ_NOTIFY_CQ,
        (c, in) -> c.completionQueues.get(in.get("cq_handle")).noticeMissedCompletion());
    all.add(
        24, "create_qp", UverbsAbi.CREATE_QP, (c, in, by) -> c.queuePairs.create(in, by, false));
    all.add(
        extended | 24,
        "create_qp_ex",
        UverbsAbi.EX_CREATE_QP,
        (c, in, by) -> c.queuePairs.create(in, by, true));
    all.add(
        25,
        "query_qp",
        UverbsAbi.QUERY_QP,
        (c, in, _) -> LibraryReply.of(c.queuePairs.named(in).query()));
    all.act(26, "modify_qp", UverbsAbi.MODIFY_QP, (c, in) -> c.queuePairs.named(in).modify(in));
    all.add(
        27,
        "destroy_qp",
        UverbsAbi.DESTROY_QP,
        (c, in, _) -> c.queuePairs.destroy(in.get("qp_handle")));
    all.add(
        28,
        "post_send",
        UverbsAbi.POST_SEND,
        (c, in, by) -> c.queuePairs.withRings(in).post(in, by));
    all.act(
        30,
        "attach_mcast",
        UverbsAbi.ATTACH_MCAST,
        (c, in) -> c.queuePairs.withRings(in).attach(Gid.of(in.getBytes("gid"))));
    all.act(
        31,
        "detach_mcast",
        UverbsAbi.ATTACH_MCAST,
        (c, in) -> c.queuePairs.withRings(in).detach(Gid.of(in.getBytes("gid"))));
    all.add(
        32, "create_srq", UverbsAbi.CREATE_SRQ, (c, in, by) -> c.sharedQueues.create(in, by, null));
    all.add(33, "modify_srq", UverbsAbi.MODIFY_SRQ, (c, in, by) -> c.sharedQueues.modify(in, by));
    all.add(34, "query_srq", UverbsAbi.QUERY_SRQ, (c, in, _) -> c.sharedQueues.query(in));
    all.add(
        35,
        "destroy_srq",
        UverbsAbi.DESTROY_SRQ,
        (c, in, _) -> c.sharedQueues.destroy(in.get("srq_handle")));
    all.add(37, "open_xrcd", UverbsAbi.OPEN_XRCD, (c, in, by) -> c.xrcDomains.open(in, by));
    all.act(
        38,
        "close_xrcd",
        UverbsAbi.CLOSE_XRCD,
        (c, in) -> c.xrcDomains.close(in.get("xrcd_handle")));
    all.add(
        39,
        "create_srq_ex",
        UverbsAbi.CREATE_XSRQ,
        (c, in, by) -> c.sharedQueues.createExtended(in, by));
    all.add(40, "open_qp", UverbsAbi.OPEN_QP, (c, in, _) -> c.queuePairs.open(in));
    all.addTheLibrarysOwn();
    return Map.copyOf(all.table);
  }

  private void addTheLibrarysOwn() {
    Struct handle = ShimAbi.HANDLE_COMMAND;
    add(ShimAbi.ALLOC_TD, "alloc_td", handle, (c, _, _) -> c.memory.allocateThreadDomain());
    act(
        ShimAbi.DEALLOC_TD,
        "dealloc_td",
        handle,
        (c, in) -> c.memory.deallocateThreadDomain(in.get("handle")));
    add(
        ShimAbi.ALLOC_PARENT_DOMAIN,
        "alloc_parent_domain",
        ShimAbi.PARENT_COMMAND,
        (c, in, _) -> c.memory.allocateParent(in));
    add(
        ShimAbi.ADVISE_MR,
        "advise_mr",
        ShimAbi.ADVISE_COMMAND,
        (c, in, _) -> c.memory.regions.advise(in));
    act(
        ShimAbi.STAMP_CQ,
        "wc_read_completion_ts",
        handle,
        (c, in) -> c.completionQueues.get(in.get("handle")).ring.stampCompletions());
    table.put(
        ShimAbi.DEVX,
        new DeviceCommand<>(
            "mlx5dv_devx",
            ShimAbi.DEVX_COMMAND,
            (c, in, by) -> {
              if (c.adapter.model() != DeviceModel.CONNECTX) {
                throw unknown(ShimAbi.DEVX);
              }
              return LibraryReply.ofBytes(Mlx5Firmware.execute(in, by.data(), c.notes()::add));
            }));
  }

  private void add(
      int number, String verb, Struct struct, DeviceCommand.Action<UverbsContext> action) {
    table.put(number, new DeviceCommand<>("ibv_" + verb, struct, action));
  }

  /** Adds a command that has no response. */
  private void act(
      int number, String verb, Struct struct, BiConsumer<UverbsContext, StructValue> action) {
    add(
        number,
        verb,
        struct,
        (context, command, _) -> {
          action.accept(context, command);
          return LibraryReply.of();
        });
  }

  static ErrnoException unknown(int number) {
    return new ErrnoException(EOPNOTSUPP, "The device has no uverbs command %d.", number);
  }
}
