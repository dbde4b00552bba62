package io.verbena.shim.ucm;

import io.verbena.shim.abi.Codes;
import io.verbena.shim.abi.Struct;
import io.verbena.shim.abi.Ucm;
import io.verbena.shim.abi.Values;
import io.verbena.shim.program.Command;
import io.verbena.shim.program.Reply;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;

/** The rdma_cm commands, by their numbers. Those for AF_IB are left out, as on an old kernel. */
final class Commands {
  private final Map<Integer, Command<EventChannel>> table = new HashMap<>();

  private Commands() {}

  static Map<Integer, Command<EventChannel>> all() {
    Commands all = new Commands();
    all.add(0, "create_id", Ucm.CREATE_ID, EventChannel::create);
    all.add(1, "destroy_id", Ucm.DESTROY_ID, (c, in, _) -> c.destroy(c.named(in)));
    all.act(2, "bind_addr", Ucm.BIND_IP, (id, in) -> id.bind(IpEnd.require(in, "addr")));
    all.act(
        3,
        "resolve_addr",
        Ucm.RESOLVE_IP,
        (id, in) -> id.resolveAddress(IpEnd.read(in, "src_addr"), IpEnd.require(in, "dst_addr")));
    all.act(4, "resolve_route", Ucm.RESOLVE_ROUTE, Identifier::resolveRoute);
    all.add(5, "get_local_addr", Ucm.QUERY, (c, in, _) -> Reply.of(c.named(in).describe().route()));
    all.act(6, "connect", Ucm.CONNECT, Identifier::connect);
    all.act(7, "listen", Ucm.LISTEN, (id, _) -> id.listen());
    all.act(8, "accept", Ucm.ACCEPT, Identifier::accept);
    all.act(9, "reject", Ucm.REJECT, (id, in) -> id.exchange().reject(privateData(in, "")));
    all.act(10, "disconnect", Ucm.DISCONNECT, (id, _) -> id.exchange().disconnect());
    all.add(
        11,
        "init_qp_attr",
        Ucm.INIT_QP_ATTR,
        (c, in, _) -> Reply.of(c.named(in).describe().attributes(Codes.state(in, "qp_state"))));
    all.add(12, "get_cm_event", Ucm.GET_EVENT, (c, _, _) -> c.nextEvent());
    all.add(
        14, "set_option", Ucm.SET_OPTION, (c, in, by) -> c.named(in).setOption(in, by.program()));
    all.act(15, "notify", Ucm.NOTIFY, (id, _) -> id.exchange().onPeerHeard());
    all.add(16, "join_multicast", Ucm.JOIN_IP_MCAST, (c, in, _) -> c.named(in).join(in));
    all.add(17, "leave_multicast", Ucm.DESTROY_ID, (c, in, _) -> c.leave(in));
    all.add(18, "migrate_id", Ucm.MIGRATE_ID, EventChannel::migrate);
    return Map.copyOf(all.table);
  }

  /** The private data of the structure whose members start with {@code prefix}. */
  static byte[] privateData(Values command, String prefix) {
    return Arrays.copyOf(
        command.getBytes(prefix + "private_data"), command.getInt(prefix + "private_data_len"));
  }

  private void add(int number, String verb, Struct struct, Command.Action<EventChannel> action) {
    table.put(number, new Command<>("rdma_" + verb, struct, action));
  }

  /** Adds a command on an identifier that has no response. */
  private void act(int number, String verb, Struct struct, BiConsumer<Identifier, Values> action) {
    add(
        number,
        verb,
        struct,
        (channel, command, _) -> {
          action.accept(channel.named(command), command);
          return Reply.of();
        });
  }
}
