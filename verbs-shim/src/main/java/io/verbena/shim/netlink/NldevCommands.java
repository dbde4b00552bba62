package io.verbena.shim.netlink;

import static io.verbena.linux.Errno.EINVAL;
import static io.verbena.linux.Errno.EOPNOTSUPP;

import io.verbena.linux.Errno;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.StructValue;
import io.verbena.shim.abi.NldevAbi;
import io.verbena.shim.adapter.DeviceList;
import io.verbena.shim.adapter.RoceLinkLayer;
import io.verbena.shim.adapter.ServedAdapter;
import io.verbena.shim.uverbs.DeviceQueries;
import io.verbena.shim.uverbs.UverbsContext;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;

/**
 * Answers a program's netlink requests about its devices.
 *
 * @param contexts the open devices that its user may see
 * @param identifiers counts those of that user's rdma_cm identifiers that are on a device
 */
public record NldevCommands(
    DeviceList devices, List<UverbsContext> contexts, ToLongFunction<ServedAdapter> identifiers) {
  /** A message's type is RDMA_NL_NLDEV, shifted, plus the command. */
  private static final int FIRST_TYPE = 5 << 10;

  private static final int CHANNEL_ADAPTER = 1;
  private static final int UD = 4;

  /** Returns the messages of the answer, without the one that ends or acknowledges it. */
  public byte[] answer(ByteBuffer message) {
    NldevRequest request = NldevRequest.parse(message);
    IntFunction<List<NetlinkAttributes>> command =
        switch (request.type() - FIRST_TYPE) {
          case NldevAbi.CMD_GET -> index -> List.of(device(index));
          case NldevAbi.CMD_PORT_GET -> index -> List.of(port(index));
          case NldevAbi.CMD_RES_GET -> index -> List.of(summary(index));
          case NldevAbi.CMD_RES_QP_GET -> index -> queuePairs(index, request);
          default ->
              throw new ErrnoException(
                  EOPNOTSUPP,
                  "Of netlink, the device has only `rdma dev`, `rdma link`, `rdma resource` and `rdma resource show qp`, which change nothing. `verbena run --interface` chooses the devices.");
        };
    return request.frame(chosen(request).mapToObj(command).flatMap(List::stream).toList());
  }

  private IntStream chosen(NldevRequest request) {
    Integer index = request.numbers().get(NldevAbi.ATTR_DEV_INDEX);
    int count = devices.adapters().size();
    if (index == null && request.isDump()) {
      return IntStream.range(0, count);
    }
    if (index == null
        || index < 0
        || index >= count
        || request.numbers().getOrDefault(NldevAbi.ATTR_PORT_INDEX, 1) != 1) {
      throw new ErrnoException(
          EINVAL, "A netlink request needs a device's index below %d, and no port but 1.", count);
    }
    return IntStream.of(index);
  }

  private NetlinkAttributes about(int index) {
    return new NetlinkAttributes()
        .u32(NldevAbi.ATTR_DEV_INDEX, index)
        .text(NldevAbi.ATTR_DEV_NAME, devices.nameOf(index));
  }

  private NetlinkAttributes device(int index) {
    ServedAdapter adapter = devices.get(index);
    return about(index)
        .u32(NldevAbi.ATTR_PORT_INDEX, 1)
        .u64(NldevAbi.ATTR_CAP_FLAGS, DeviceQueries.flags(adapter.model()))
        .text(NldevAbi.ATTR_FW_VERSION, adapter.model().firmwareVersion())
        .u64(NldevAbi.ATTR_NODE_GUID, adapter.link().guid())
        .u64(NldevAbi.ATTR_SYS_IMAGE_GUID, adapter.link().guid())
        .u8(NldevAbi.ATTR_DEV_NODE_TYPE, CHANNEL_ADAPTER)
        .text(NldevAbi.ATTR_DEV_PROTOCOL, adapter.link() instanceof RoceLinkLayer ? "roce" : "ib");
  }

  private NetlinkAttributes port(int index) {
    ServedAdapter adapter = devices.get(index);
    StructValue port = adapter.port();
    NetlinkAttributes answer =
        about(index)
            .u32(NldevAbi.ATTR_PORT_INDEX, 1)
            .u8(NldevAbi.ATTR_PORT_STATE, port.get("state"))
            .u8(NldevAbi.ATTR_PORT_PHYS_STATE, port.get("phys_state"));
    if (adapter.link() instanceof RoceLinkLayer roce) {
      return answer
          .u32(NldevAbi.ATTR_NDEV_INDEX, roce.interfaceIndex())
          .text(NldevAbi.ATTR_NDEV_NAME, roce.name());
    }
    return answer
        .u64(NldevAbi.ATTR_CAP_FLAGS, port.get("port_cap_flags"))
        .u64(NldevAbi.ATTR_SUBNET_PREFIX, adapter.link().gids().getFirst().high())
        .u32(NldevAbi.ATTR_LID, port.get("lid"))
        .u32(NldevAbi.ATTR_SM_LID, port.get("sm_lid"))
        .u8(NldevAbi.ATTR_LMC, port.get("lmc"));
  }

  private List<UverbsContext> contextsOn(int index) {
    return contexts.stream().filter(open -> open.isOn(devices.get(index))).toList();
  }

  private NetlinkAttributes summary(int index) {
    List<UverbsContext.Counts> open =
        contextsOn(index).stream().map(UverbsContext::counts).toList();
    NetlinkAttributes table = new NetlinkAttributes();
    addCount(table, "pd", open.stream().mapToLong(UverbsContext.Counts::domains).sum());
    addCount(table, "cq", open.stream().mapToLong(UverbsContext.Counts::completionQueues).sum());
    addCount(table, "qp", open.stream().mapToLong(UverbsContext.Counts::queuePairs).sum());
    addCount(table, "cm_id", identifiers.applyAsLong(devices.get(index)));
    addCount(table, "mr", open.stream().mapToLong(UverbsContext.Counts::regions).sum());
    addCount(table, "ctx", open.size());
    addCount(table, "srq", open.stream().mapToLong(UverbsContext.Counts::sharedQueues).sum());
    return about(index).nest(NldevAbi.ATTR_RES_SUMMARY, table);
  }

  private static void addCount(NetlinkAttributes table, String name, long count) {
    table.nest(
        NldevAbi.ATTR_RES_SUMMARY_ENTRY,
        new NetlinkAttributes()
            .text(NldevAbi.ATTR_RES_SUMMARY_ENTRY_NAME, name)
            .u64(NldevAbi.ATTR_RES_SUMMARY_ENTRY_CURR, count));
  }

  /** A dump has each queue pair in a table of its own. Any other request names one by number. */
  private List<NetlinkAttributes> queuePairs(int index, NldevRequest request) {
    int wanted = request.numbers().getOrDefault(NldevAbi.ATTR_RES_LQPN, -1);
    List<NetlinkAttributes> answers = new ArrayList<>();
    for (UverbsContext context : contextsOn(index)) {
      for (UverbsContext.QueriedQueuePair pair : context.queryQueuePairs()) {
        if (request.isDump()) {
          NetlinkAttributes entry = describe(new NetlinkAttributes(), pair, context);
          answers.add(
              about(index)
                  .nest(
                      NldevAbi.ATTR_RES_QP,
                      new NetlinkAttributes().nest(NldevAbi.ATTR_RES_QP_ENTRY, entry)));
        } else if (pair.number() == wanted) {
          return List.of(describe(about(index), pair, context));
        }
      }
    }
    if (!request.isDump()) {
      throw ErrnoException.quietly(Errno.ENOENT);
    }
    return answers;
  }

  private static NetlinkAttributes describe(
      NetlinkAttributes into, UverbsContext.QueriedQueuePair pair, UverbsContext context) {
    StructValue attributes = pair.attributes();
    if (pair.type() != UD) {
      into.u32(NldevAbi.ATTR_RES_RQPN, attributes.get("dest_qp_num"))
          .u32(NldevAbi.ATTR_RES_RQ_PSN, attributes.get("rq_psn"));
    }
    return into.u32(NldevAbi.ATTR_PORT_INDEX, 1)
        .u32(NldevAbi.ATTR_RES_LQPN, pair.number())
        .u32(NldevAbi.ATTR_RES_SQ_PSN, attributes.get("sq_psn"))
        .u8(NldevAbi.ATTR_RES_TYPE, pair.type())
        .u8(NldevAbi.ATTR_RES_STATE, attributes.get("qp_state"))
        .u32(NldevAbi.ATTR_RES_PID, context.opener().pid());
  }
}
