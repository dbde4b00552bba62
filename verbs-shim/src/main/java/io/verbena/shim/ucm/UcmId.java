package io.verbena.shim.ucm;

import static io.verbena.linux.Errno.EHOSTUNREACH;
import static io.verbena.linux.Errno.EINVAL;
import static io.verbena.linux.Errno.ENODEV;
import static io.verbena.linux.Errno.ETIMEDOUT;
import static java.util.Objects.requireNonNull;

import io.verbena.cm.CmAddresses;
import io.verbena.cm.CmId;
import io.verbena.cm.CmPathParameters;
import io.verbena.cm.CmTransport;
import io.verbena.cm.ResolvedPath;
import io.verbena.cm.SidrService;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.StructValue;
import io.verbena.resource.DeviceLimits;
import io.verbena.shim.abi.UcmAbi;
import io.verbena.shim.adapter.LinkLayer;
import io.verbena.shim.program.ClientProcess;
import io.verbena.shim.program.LibraryReply;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Limit;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.RejectedException;
import io.verbena.verbs.VerbsException;
import java.net.ConnectException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** An rdma_cm_id: bound, then listening, or resolved and then connected. */
final class UcmId {
  static final int UDP_QKEY = 0x01234567;

  private static final int PS_TCP = 0x106;
  private static final int PS_UDP = 0x111;
  private static final int PS_IB = 0x13F;
  private static final int XRC_SEND = 9;
  private static final int XRC_RECV = 10;
  private static final int CONSUMER_REJECT = 28;
  private static final byte[] NO_DATA = {};

  private enum State {
    NEW,
    BOUND,
    LISTENING,
    ADDRESS_RESOLVED,
    RESOLVING_ROUTE,
    ROUTE_RESOLVED,
    CONNECTING
  }

  /** rdma_destroy_id waits until the program has acknowledged this many events. */
  int eventsReported;

  /** The identifier's events in its channel are bounded, since each state adds only a few. */
  final Set<UcmEvent> unread = new LinkedHashSet<>();

  final int number;
  final ClientProcess creator;
  final AddressResolver resolver;
  final UcmOptions options = new UcmOptions();

  private final UcmService cm;
  private final int space;
  private final int queuePairType;
  private final boolean datagram;

  private final Set<Integer> memberships = new HashSet<>();
  private State state = State.NEW;
  private IpEndpoint local = IpEndpoint.anyLike(new Gid(0, 0));
  private boolean holdsPort;
  private @Nullable UcmId listener;
  private int connections;
  private @Nullable IpEndpoint remote;
  private @Nullable ResolvedPath resolved;
  private Runnable cancelSearch = () -> {};
  private @Nullable UcmExchange exchange;

  /** The channel is null for a request that is still unread, and after rdma_destroy_id. */
  private @Nullable UcmEventChannel channel;

  /** The program chooses this ID. A request has none, and so no events, until it is accepted. */
  private long uid;

  private UcmId(
      UcmService cm,
      AddressResolver resolver,
      int number,
      ClientProcess creator,
      int space,
      int queuePairType) {
    this.resolver = resolver;
    this.cm = cm;
    this.number = number;
    this.creator = creator;
    this.space = space;
    this.queuePairType = queuePairType;
    this.datagram = space == PS_UDP;
  }

  static UcmId create(
      UcmService cm,
      AddressResolver resolver,
      int number,
      StructValue command,
      ClientProcess creator) {
    int space = command.getInt("ps");

    if (space != PS_TCP && space != PS_UDP && space != PS_IB) {
      throw new ErrnoException(
          EINVAL, "The port space is 0x%x. Use RDMA_PS_TCP, RDMA_PS_UDP or RDMA_PS_IB.", space);
    }
    UcmId id = new UcmId(cm, resolver, number, creator, space, command.getInt("qp_type"));
    id.uid = command.get("uid");
    return id;
  }

  private UcmPortSpace<?> ports() {
    if (datagram) {
      return cm.datagrams;
    }
    return space == PS_IB ? cm.xrc : cm.streams;
  }

  CmTransport transport() {
    return space == PS_IB ? CmTransport.XRC : CmTransport.RC;
  }

  /** Only a use is refused, since librdmacm makes an RC identifier there to test for AF_IB. */
  private void requireXrcInIbSpace(int end) {
    if (space == PS_IB && queuePairType != end) {
      throw new ErrnoException(
          EINVAL,
          "In RDMA_PS_IB, an XRC_SEND identifier connects and an XRC_RECV one listens, and qp_type is %d. Use RDMA_PS_TCP for RC, and RDMA_PS_UDP for UD.",
          queuePairType);
    }
  }

  private void require(String needed, State... states) {
    if (!List.of(states).contains(state)) {
      throw new ErrnoException(
          EINVAL,
          "The identifier is %s, and has to be %s.",
          state.name().toLowerCase(Locale.ROOT).replace('_', ' '),
          needed);
    }
  }

  /**
   * libfabric finds the interfaces that have a device by binding port 0 of each address, so that
   * refusal is not explained.
   */
  void bindAddress(IpEndpoint end) {
    try {
      bind(end);
    } catch (ErrnoException e) {
      throw end.port() == 0 && e.errno() == ENODEV ? ErrnoException.quietly(ENODEV) : e;
    }
  }

  private void bind(IpEndpoint end) {
    require("unbound", State.NEW);
    resolver.checkLocal(end);
    local = ports().bind(this, end);
    holdsPort = true;
    state = State.BOUND;
  }

  void listen() {
    requireXrcInIbSpace(XRC_RECV);
    if (state == State.NEW) {
      bind(IpEndpoint.anyLike(Gid.ofIpv4(0)));
    }
    require("bound", State.BOUND);
    ports().listen(this);
    state = State.LISTENING;
    ports().stopLingering(local.port());
  }

  void resolveAddress(@Nullable IpEndpoint source, IpEndpoint wanted) {
    IpEndpoint destination =
        wanted.isAny()
            ? new IpEndpoint(IpEndpoint.loopbackLike(wanted.ip()), wanted.port())
            : wanted;
    if (state == State.NEW) {
      bind(source == null ? IpEndpoint.anyLike(destination.ip()) : source);
    }
    require("new or bound", State.BOUND);
    requireRead(UcmEvent.Type.ADDR_ERROR);
    try {
      resolved = resolver.resolve(local, destination);
      local = new IpEndpoint(resolved.local(), local.port());
      remote = destination;

      state = State.ADDRESS_RESOLVED;
      report(UcmEvent.Type.ADDR_RESOLVED, 0, UcmAbi.CONN_PARAM.create());
    } catch (ErrnoException e) {
      fail(UcmEvent.Type.ADDR_ERROR, -e.errno(), NO_DATA, e.getMessage());
    }
  }

  private void requireRead(UcmEvent.Type failure) {
    if (unread.stream().anyMatch(event -> event.type() == failure)) {
      throw new ErrnoException(
          EINVAL, "The last attempt failed. Read its %s event first.", failure);
    }
  }

  void resolveRoute(StructValue command) {
    require("resolved by rdma_resolve_addr", State.ADDRESS_RESOLVED);
    requireRead(UcmEvent.Type.ROUTE_ERROR);
    state = State.RESOLVING_ROUTE;
    cancelSearch =
        resolver.findRoute(
            resolved(),
            Duration.ofMillis(Math.max(1, command.get("timeout_ms"))),
            found -> {
              resolved = found;
              state = State.ROUTE_RESOLVED;
              report(UcmEvent.Type.ROUTE_RESOLVED, 0, UcmAbi.CONN_PARAM.create());
            },
            why -> {
              state = State.ADDRESS_RESOLVED;
              fail(UcmEvent.Type.ROUTE_ERROR, -EHOSTUNREACH, NO_DATA, why);
            });
  }

  void connect(StructValue command) {
    requireXrcInIbSpace(XRC_SEND);
    require("resolved by rdma_resolve_route", State.ROUTE_RESOLVED);
    if (path().destination().isMulticast()) {
      throw new ErrnoException(
          EINVAL, "%s is a group. Use rdma_join_multicast.", requireNonNull(remote));
    }
    exchange =
        datagram
            ? new UcmSidrRequest(cm, this, command)
            : UcmConnection.request(
                cm, this, command, options.ackTimeout.orElse(UcmOptions.DEFAULT_ACK_TIMEOUT));
    state = State.CONNECTING;
  }

  void accept(StructValue command) {
    exchange().accept(command);
    if (command.get("conn_param.valid") != 0) {
      uid = command.get("uid");
    }
  }

  void onRequest(CmId request) {
    CmPathParameters path = request.pathParams();
    UcmId child = spawn(request.addresses(), path.path(), path.pkeyIndex(), path.mtu());
    if (child == null) {
      request.disconnect();
      return;
    }
    UcmConnection connection = new UcmConnection(cm, child, request, true);
    offer(child, connection, connection.parameters());
  }

  void onLookup(SidrService.Request request) {
    Mtu mtu = resolver.requireLinkOf(request.path()).activeMtu();
    UcmId child = spawn(request.addresses(), request.path(), request.pkeyIndex(), mtu);
    if (child == null) {
      request.reject(NO_DATA);
    } else {
      offer(
          child,
          new UcmSidrReply(request),
          UcmEvent.withPrivateData(UcmAbi.UD_PARAM, request.privateData()));
    }
  }

  /** Makes the identifier for a request, or returns null if there are too many. */
  private @Nullable UcmId spawn(CmAddresses ends, AddressVector back, int pkeyIndex, Mtu mtu) {
    // A request that its peer withdrew no longer counts in the engine's backlog, and still waits.
    if (unread.size() >= DeviceLimits.of(Limit.LISTENER_BACKLOG)) {
      return null;
    }
    UcmId child;
    try {
      child =
          cm.identifiers.get(
              cm.identifiers.add(
                  creator.heap(),
                  own -> new UcmId(cm, resolver, own, creator, space, queuePairType)));
    } catch (VerbsException | ErrnoException e) {
      requireNonNull(channel).notes().add(String.valueOf(e.getMessage()));
      return null;
    }
    child.local = new IpEndpoint(ends.local(), ends.localPort());
    child.remote = new IpEndpoint(ends.remote(), ends.remotePort());
    child.resolved = new ResolvedPath(ends.local(), ends.remote(), back, pkeyIndex, mtu, NO_DATA);
    child.options.trafficClass = back.trafficClass();
    child.state = State.CONNECTING;
    child.listener = this;
    connections++;
    return child;
  }

  private void offer(UcmId child, UcmExchange request, StructValue parameters) {
    child.exchange = request;
    requireNonNull(channel)
        .add(
            new UcmEvent(
                UcmEvent.Type.CONNECT_REQUEST, this, child, uid, 0, parameters, null, null));
  }

  void report(UcmEvent.Type type, int status, StructValue parameters) {
    report(type, status, parameters, null);
  }

  private void report(
      UcmEvent.Type type, int status, StructValue parameters, @Nullable String why) {
    if (channel != null && uid != 0) {
      channel.add(new UcmEvent(type, this, this, uid, status, parameters, null, why));
    }
  }

  /** Reports that a connection or a look-up failed. A refusal has its own type of event. */
  void failToConnect(UcmEvent.Type refusal, ConnectException cause) {
    if (cause instanceof RejectedException rejected) {
      fail(
          refusal,
          rejected.reason(),
          rejected.privateData(),
          isAnswer(rejected) ? null : cause.getMessage());
    } else {
      fail(UcmEvent.Type.UNREACHABLE, -ETIMEDOUT, NO_DATA, cause.getMessage());
    }
  }

  /**
   * A program that refuses with private data has given its own reason, which its peer can judge.
   * libfabric settles in this way which of two crossing requests goes on.
   */
  private static boolean isAnswer(RejectedException refusal) {
    byte[] data = refusal.privateData();
    return refusal.reason() == CONSUMER_REJECT && !Arrays.equals(data, new byte[data.length]);
  }

  /** Reports an event, with its cause for standard error. */
  private void fail(UcmEvent.Type type, int status, byte[] privateData, @Nullable String cause) {

    report(
        type,
        status,
        UcmEvent.withPrivateData(datagram ? UcmAbi.UD_PARAM : UcmAbi.CONN_PARAM, privateData),
        cause);
  }

  /** A listener with no address of its own is on every device. */
  boolean isOn(LinkLayer link) {
    AddressVector path = resolved == null ? resolver.ownPath(local) : resolved.path();
    return path == null ? isListening() : link.equals(resolver.linkOf(path));
  }

  LibraryReply join(StructValue command) {
    Gid group = IpEndpoint.require(command, "addr").ip();
    AddressVector from = resolved == null ? resolver.ownPath(local) : resolved.path();
    if (!datagram || !group.isMulticast() || from == null) {
      throw new ErrnoException(
          EINVAL,
          "It needs an IP multicast address, and an RDMA_PS_UDP identifier that is bound to an address or resolved.");
    }
    int handle =
        cm.memberships.add(
            creator.heap(),
            _ ->
                new UcmMulticastJoin(this, command.get("uid"))
                    .join(from, group, options.trafficClass));
    memberships.add(handle);
    return LibraryReply.of(UcmAbi.CREATE_ID_RESP.create().set("id", handle));
  }

  StructValue datagramParameters(
      AddressVector to, int queuePairNumber, int qkey, byte[] privateData) {
    return UcmEvent.withPrivateData(UcmAbi.UD_PARAM, privateData)
        .set("ah_attr", resolver.requireLinkOf(to).describe(to))
        .set("qp_num", queuePairNumber)
        .set("qkey", qkey);
  }

  void leave(int membership) {
    memberships.remove(membership);
    cm.memberships.get(membership).leave();
    cm.memberships.remove(membership);
  }

  UcmQueries describe() {
    return new UcmQueries(
        cm.device.port(),
        resolver,
        datagram,
        state == State.NEW ? null : local,
        remote,
        resolved,
        options.trafficClass,
        state == State.ROUTE_RESOLVED || state == State.CONNECTING,
        exchange,
        options.ackTimeout);
  }

  LibraryReply setOption(StructValue command, ClientProcess program) {
    options.set(command, program);
    return LibraryReply.of();
  }

  UcmExchange exchange() {
    if (exchange == null) {
      throw new ErrnoException(EINVAL, "The identifier is not connected.");
    }
    return exchange;
  }

  long uid() {
    return uid;
  }

  ResolvedPath resolved() {
    return requireNonNull(resolved);
  }

  AddressVector path() {
    return resolved().path().withTrafficClass(options.trafficClass);
  }

  CmAddresses ends() {
    IpEndpoint far = requireNonNull(remote);
    return new CmAddresses(local.ip(), local.port(), far.ip(), far.port());
  }

  IpEndpoint local() {
    return local;
  }

  /** Whether any identifier that this listener has made is still there. */
  boolean hasConnections() {
    return connections > 0;
  }

  boolean isListening() {
    return state == State.LISTENING;
  }

  @Nullable UcmEventChannel channel() {
    return channel;
  }

  void moveTo(UcmEventChannel to) {
    channel = to;
  }

  void close() {
    channel = null;
    cancelSearch.run();
    if (listener != null) {
      listener.connections--;
    }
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
