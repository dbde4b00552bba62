package io.verbena.shim.ucm;

import static io.verbena.linux.Errno.EINVAL;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.Struct;
import io.verbena.linux.StructValue;
import io.verbena.shim.abi.UcmAbi;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.shim.program.DeviceCommand;
import io.verbena.shim.program.LibraryReply;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;

/** The rdma_cm commands, by their numbers. Those for AF_IB are left out, as on an old kernel. */
final class UcmCommands {
  private final Map<Integer, DeviceCommand<UcmEventChannel>> table = new HashMap<>();

  private UcmCommands() {}

  static Map<Integer, DeviceCommand<UcmEventChannel>> all() {
    UcmCommands all = new UcmCommands();
    all.add(0, "create_id", UcmAbi.CREATE_ID, UcmEventChannel::create);
    all.add(1, "destroy_id", UcmAbi.DESTROY_ID, (c, in, _) -> c.destroy(c.named(in)));
    all.act(
        2, "bind_addr", UcmAbi.BIND_IP, (id, in) -> id.bindAddress(IpEndpoint.require(in, "addr")));
    all.act(
        3,
        "resolve_addr",
        UcmAbi.RESOLVE_IP,
        (id, in) ->
            id.resolveAddress(IpEndpoint.read(in, "src_addr"), IpEndpoint.require(in, "dst_addr")));
    all.act(4, "resolve_route", UcmAbi.RESOLVE_ROUTE, UcmId::resolveRoute);
    all.add(
        5,
        "get_local_addr",
        UcmAbi.QUERY,
        (c, in, _) -> LibraryReply.of(c.named(in).describe().route()));
    all.act(6, "connect", UcmAbi.CONNECT, UcmId::connect);
    all.act(7, "listen", UcmAbi.LISTEN, (id, _) -> id.listen());
    all.act(8, "accept", UcmAbi.ACCEPT, UcmId::accept);
    all.act(9, "reject", UcmAbi.REJECT, (id, in) -> id.exchange().reject(privateData(in, "")));
    all.act(10, "disconnect", UcmAbi.DISCONNECT, (id, _) -> id.exchange().disconnect());
    all.add(
        11,
        "init_qp_attr",
        UcmAbi.INIT_QP_ATTR,
        (c, in, _) ->
            LibraryReply.of(c.named(in).describe().attributes(UverbsAbi.state(in, "qp_state"))));
    all.add(12, "get_cm_event", UcmAbi.GET_EVENT, (c, _, _) -> c.nextEvent());
    all.add(
        14,
        "set_option",
        UcmAbi.SET_OPTION,
        (c, in, by) -> c.named(in).setOption(in, by.program()));
    all.act(15, "notify", UcmAbi.NOTIFY, (id, _) -> id.exchange().onPeerHeard());
    all.add(16, "join_multicast", UcmAbi.JOIN_IP_MCAST, (c, in, _) -> c.named(in).join(in));
    all.add(17, "leave_multicast", UcmAbi.DESTROY_ID, (c, in, _) -> c.leave(in));
    all.add(18, "migrate_id", UcmAbi.MIGRATE_ID, UcmEventChannel::migrate);
    all.add(
        20,
        "bind_addr",
        UcmAbi.DISCONNECT,
        (_, _, _) -> {
          throw ErrnoException.quietly(EINVAL); // This is librdmacm's own test for AF_IB.
        });
    all.add(24, "write_cm_event", UcmAbi.WRITE_CM_EVENT, (c, in, _) -> c.writeEvent(in));
    return Map.copyOf(all.table);
  }

  /** The private data of the structure whose members start with {@code prefix}. */
  static byte[] privateData(StructValue command, String prefix) {
    return Arrays.copyOf(
        command.getBytes(prefix + "private_data"), command.getInt(prefix + "private_data_len"));
  }

  private void add(
      int number, String verb, Struct struct, DeviceCommand.Action<UcmEventChannel> action) {
    table.put(number, new DeviceCommand<>("rdma_" + verb, struct, action));
  }

  /** Adds a command on an identifier that has no response. */
  private void act(int number, String verb, Struct struct, BiConsumer<UcmId, StructValue> action) {
    add(
        number,
        verb,
        struct,
        (channel, command, _) -> {
          action.accept(channel.named(command), command);
          return LibraryReply.of();
        });
  }
}
