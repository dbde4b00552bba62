package io.verbena.shim.ucm;

import static io.verbena.shim.os.Errno.EHOSTUNREACH;
import static io.verbena.shim.os.Errno.EINVAL;
import static java.util.Objects.requireNonNull;

import io.verbena.cm.CmId;
import io.verbena.cm.Ends;
import io.verbena.cm.Lookups;
import io.verbena.cm.Way;
import io.verbena.engine.Limits;
import io.verbena.shim.abi.Ucm;
import io.verbena.shim.abi.Values;
import io.verbena.shim.os.Refused;
import io.verbena.shim.program.Program;
import io.verbena.shim.program.Reply;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Limit;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.VerbsException;
import java.net.NoRouteToHostException;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** An rdma_cm_id: bound, then listening, or resolved and then connected. */
final class Identifier {
  static final int UDP_QKEY = 0x01234567;

  private static final int PS_TCP = 0x106;
  private static final int PS_UDP = 0x111;
  private static final int PS_IB = 0x13F;

  private enum State {
    NEW,
    BOUND,
    LISTENING,
    ADDRESS_RESOLVED,
    RESOLVING_ROUTE,
    ROUTE_RESOLVED,
    CONNECTING
  }

  /** librdmacm waits, on destroying it, until the program has acknowledged so many. */
  int eventsReported;

  /** Its share of its channel's events. Each state adds only a few, so they are bounded. */
  final Set<Event> unread = new LinkedHashSet<>();

  private final RdmaCm cm;
  private final int number;
  private final int pid;
  private final boolean datagram;
  private final Options options = new Options();
  private final Set<Integer> memberships = new HashSet<>();
  private State state = State.NEW;
  private IpEnd local = IpEnd.anyLike(new Gid(0, 0));
  private boolean holdsPort;
  private @Nullable IpEnd remote;
  private @Nullable Way way;
  private Runnable cancelSearch = () -> {};
  private @Nullable Exchange exchange;

  /** Null for a request that the program has not yet read, and once it is destroyed. */
  private @Nullable EventChannel channel;

  /** The program's own name for it. A request has none, and so no events, until it is accepted. */
  private long uid;

  private Identifier(RdmaCm cm, int number, int pid, boolean datagram) {
    this.cm = cm;
    this.number = number;
    this.pid = pid;
    this.datagram = datagram;
  }

  static Identifier create(RdmaCm cm, int number, Values command, int pid) {
    int space = command.getInt("ps");
    if (space == PS_IB) {
      throw Refused.quietly(EINVAL); // librdmacm's own test for AF_IB.
    }
    if (space != PS_TCP && space != PS_UDP) {
      throw new Refused(EINVAL, "The port space is 0x%x. Use RDMA_PS_TCP or RDMA_PS_UDP.", space);
    }
    Identifier id = new Identifier(cm, number, pid, space == PS_UDP);
    id.uid = command.get("uid");
    return id;
  }

  private Ports<?> ports() {
    return datagram ? cm.datagrams : cm.streams;
  }

  private void require(String needed, State... states) {
    if (!List.of(states).contains(state)) {
      throw new Refused(
          EINVAL,
          "The identifier is %s, and has to be %s.",
          state.name().toLowerCase(Locale.ROOT).replace('_', ' '),
          needed);
    }
  }

  void bind(IpEnd end) {
    require("unbound", State.NEW);
    cm.resolver.checkLocal(end);
    local = ports().bind(this, end);
    holdsPort = true;
    state = State.BOUND;
  }

  void listen() {
    if (state == State.NEW) {
      bind(IpEnd.anyLike(Gid.ofIpv4(0)));
    }
    require("bound", State.BOUND);
    ports().listen(this);
    state = State.LISTENING;
    ports().stopLingering(local.port());
  }

  void resolveAddress(@Nullable IpEnd source, IpEnd wanted) {
    IpEnd destination =
        wanted.isAny() ? new IpEnd(IpEnd.loopbackLike(wanted.ip()), wanted.port()) : wanted;
    if (state == State.NEW) {
      bind(source == null ? IpEnd.anyLike(destination.ip()) : source);
    }
    require("new or bound", State.BOUND);
    requireRead(Event.Type.ADDR_ERROR);
    try {
      way = cm.resolver.resolve(local, destination.ip());
      local = new IpEnd(way.local(), local.port());
      remote = destination;

      state = State.ADDRESS_RESOLVED;
      report(Event.Type.ADDR_RESOLVED, 0, Ucm.CONN_PARAM.create());
    } catch (Refused e) {
      fail(Event.Type.ADDR_ERROR, -e.errno(), Ucm.CONN_PARAM.create(), e);
    }
  }

  private void requireRead(Event.Type failure) {
    if (unread.stream().anyMatch(event -> event.type() == failure)) {
      throw new Refused(EINVAL, "The last attempt failed. Read its %s event first.", failure);
    }
  }

  void resolveRoute(Values command) {
    require("resolved by rdma_resolve_addr", State.ADDRESS_RESOLVED);
    requireRead(Event.Type.ROUTE_ERROR);
    state = State.RESOLVING_ROUTE;
    cancelSearch =
        cm.resolver.findRoute(
            way(),
            Duration.ofMillis(Math.max(1, command.get("timeout_ms"))),
            found -> {
              way = found;
              state = State.ROUTE_RESOLVED;
              report(Event.Type.ROUTE_RESOLVED, 0, Ucm.CONN_PARAM.create());
            },
            why -> {
              state = State.ADDRESS_RESOLVED;
              fail(
                  Event.Type.ROUTE_ERROR,
                  -EHOSTUNREACH,
                  Ucm.CONN_PARAM.create(),
                  new NoRouteToHostException(why));
            });
  }

  void connect(Values command) {
    require("resolved by rdma_resolve_route", State.ROUTE_RESOLVED);
    if (path().destination().isMulticast()) {
      throw new Refused(EINVAL, "%s is a group. Use rdma_join_multicast.", requireNonNull(remote));
    }
    exchange =
        datagram
            ? new Lookup(cm, this, command)
            : Connection.request(
                cm, this, command, options.ackTimeout.orElse(Options.DEFAULT_ACK_TIMEOUT));
    state = State.CONNECTING;
  }

  void accept(Values command) {
    exchange().accept(command);
    if (command.get("conn_param.valid") != 0) {
      uid = command.get("uid");
    }
  }

  void onRequest(CmId request) {
    Identifier child =
        spawn(
            request.ends(),
            request.terms().path(),
            request.terms().pkeyIndex(),
            request.terms().mtu());
    if (child == null) {
      request.disconnect();
      return;
    }
    Connection connection = new Connection(cm, child, request);
    offer(child, connection, connection.parameters());
  }

  void onLookup(Lookups.Request request) {
    Identifier child =
        spawn(
            request.ends(),
            request.path(),
            request.pkeyIndex(),
            cm.adapter.host().port().activeMtu());
    if (child == null) {
      request.reject(new byte[0]);
    } else {
      offer(
          child,
          new LookupAnswer(request),
          Event.withPrivateData(Ucm.UD_PARAM, request.privateData()));
    }
  }

  /** Null if there are too many. */
  private @Nullable Identifier spawn(Ends ends, AddressVector back, int pkeyIndex, Mtu mtu) {
    // A request that its peer withdrew no longer counts in the engine's backlog, and still waits.
    if (unread.size() >= Limits.of(Limit.LISTENER_BACKLOG)) {
      return null;
    }
    Identifier child;
    try {
      child = cm.identifiers.get(cm.identifiers.add(own -> new Identifier(cm, own, pid, datagram)));
    } catch (VerbsException e) {
      requireNonNull(channel).notes().add(String.valueOf(e.getMessage()));
      return null;
    }
    child.local = new IpEnd(ends.local(), ends.localPort());
    child.remote = new IpEnd(ends.remote(), ends.remotePort());
    child.way = new Way(ends.local(), ends.remote(), back, pkeyIndex, mtu, new byte[0]);
    child.options.trafficClass = back.trafficClass();
    child.state = State.CONNECTING;
    return child;
  }

  private void offer(Identifier child, Exchange request, Values parameters) {
    child.exchange = request;
    requireNonNull(channel)
        .add(new Event(Event.Type.CONNECT_REQUEST, this, child, uid, 0, parameters, null));
  }

  void report(Event.Type type, int status, Values parameters) {
    if (channel != null && uid != 0) {
      channel.add(new Event(type, this, this, uid, status, parameters, null));
    }
  }

  /** Reports an event, with its cause for standard error. */
  void fail(Event.Type type, int status, Values parameters, Exception cause) {
    if (channel != null) {
      channel.notes().add(String.valueOf(cause.getMessage()));
    }
    report(type, status, parameters);
  }

  Reply join(Values command) {
    Gid group = IpEnd.require(command, "addr").ip();
    if (!datagram || !group.isMulticast() || state == State.NEW || local.isAny()) {
      throw new Refused(
          EINVAL,
          "It needs an IP multicast address, and an RDMA_PS_UDP identifier that is bound to an address or resolved.");
    }
    int handle =
        cm.memberships.add(
            _ -> new Membership(cm, this, command.get("uid")).join(group, options.trafficClass));
    memberships.add(handle);
    return Reply.of(Ucm.CREATE_ID_RESP.create().set("id", handle));
  }

  void leave(int membership) {
    memberships.remove(membership);
    cm.memberships.get(membership).leave();
    cm.memberships.remove(membership);
  }

  Description describe() {
    return new Description(
        cm.adapter,
        cm.resolver,
        datagram,
        state == State.NEW ? null : local,
        remote,
        way,
        options.trafficClass,
        state == State.ROUTE_RESOLVED || state == State.CONNECTING,
        exchange,
        options.ackTimeout);
  }

  Reply setOption(Values command, Program program) {
    options.set(command, program);
    return Reply.of();
  }

  Exchange exchange() {
    if (exchange == null) {
      throw new Refused(EINVAL, "The identifier is not connected.");
    }
    return exchange;
  }

  Way way() {
    return requireNonNull(way);
  }

  AddressVector path() {
    return way().path().withTrafficClass(options.trafficClass);
  }

  Ends ends() {
    IpEnd far = requireNonNull(remote);
    return new Ends(local.ip(), local.port(), far.ip(), far.port());
  }

  int number() {
    return number;
  }

  int pid() {
    return pid;
  }

  IpEnd local() {
    return local;
  }

  boolean isListening() {
    return state == State.LISTENING;
  }

  boolean reusesAddress() {
    return options.reuseAddress;
  }

  boolean isFamilyOnly() {
    return options.familyOnly;
  }

  @Nullable EventChannel channel() {
    return channel;
  }

  void moveTo(EventChannel to) {
    channel = to;
  }

  void close() {
    channel = null;
    cancelSearch.run();
    if (exchange != null) {
      exchange.close();
    }
    if (holdsPort) {
      ports().unbind(this);
    }
    List.copyOf(memberships).forEach(this::leave);
    cm.identifiers.remove(number);
  }
}
