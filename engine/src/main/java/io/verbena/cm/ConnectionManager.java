package io.verbena.cm;

import static java.util.Objects.requireNonNull;

import io.verbena.link.IbPort;
import io.verbena.link.LocalPort;
import io.verbena.link.MtuCode;
import io.verbena.link.Route;
import io.verbena.mad.AssembledMad;
import io.verbena.mad.MadAddress;
import io.verbena.mad.MadService;
import io.verbena.packet.mad.CmFields;
import io.verbena.packet.mad.CmMessage;
import io.verbena.packet.mad.IpCmHeader;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.RejectReason;
import io.verbena.resource.DeviceLimits;
import io.verbena.timer.Timers;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Limit;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePairType;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** A device's listeners and connections: checks each message, and finds whom it is for. */
public final class ConnectionManager implements MadService.Server {
  /** How long a program has to answer a request. */
  static final long ANSWER_WITHIN_NANOS = TimeUnit.MINUTES.toNanos(1);

  /** The most requests that are remembered after their end, to answer the peer's repeats. */
  static final int MAX_IN_TIME_WAIT = 1 << 14;

  /** A peer's name for something of its own. */
  private record Remote(Route.FarEnd peer, long guid, int number) {
    Remote(Route route, long guid, int number) {
      this(route.farEnd(), guid, number);
    }
  }

  final Timers timers;
  final MadService mads;
  final LocalPort port;
  final RandomGenerator random;
  final long guid;

  private final Runnable onEnded;
  private final CmPortSpace<CmId> ports;
  private final CmPortSpace<CmId> xrcPorts;
  private final SidrService sidr;
  private final PathResolver paths;
  private final Map<Integer, CmId> ids = new LinkedHashMap<>();
  private final Map<Remote, CmId> byRequest = new HashMap<>();
  private final Map<Remote, CmId> byQueuePair = new HashMap<>();
  private final Set<CmId> unanswered = new LinkedHashSet<>();
  private final LinkedHashSet<CmId> inTimeWait = new LinkedHashSet<>();

  /** Makes a manager that runs {@code onEnded} whenever a connection is over. */
  public ConnectionManager(
      Timers timers, MadService mads, LocalPort port, RandomGenerator random, Runnable onEnded) {
    this.timers = timers;
    this.mads = mads;
    this.port = port;
    this.random = random;
    this.onEnded = onEnded;
    // On Ethernet, an EUI-64 with the "locally administered" bit.
    this.guid = port instanceof IbPort ib ? ib.guid() : random.nextLong() >>> 8 | 0x02L << 56;
    this.paths = new PathResolver(timers, mads, port);
    this.ports = new CmPortSpace<>(random, port.share(), IpCmHeader.REQ, CmId::disconnect);
    this.xrcPorts = new CmPortSpace<>(random, port.share(), IpCmHeader.XRC_REQ, CmId::disconnect);
    this.sidr = new SidrService(this);
    mads.register(
        List.of(
            new MadService.Topic(
                CmMessage.MGMT_CLASS, CmMessage.CLASS_VERSION, 0, Mad.METHOD_SEND)),
        this);
  }

  public CmPortSpace<CmId> ports() {
    return ports;
  }

  public CmPortSpace<CmId> xrcPorts() {
    return xrcPorts;
  }

  public SidrService sidr() {
    return sidr;
  }

  public PathResolver paths() {
    return paths;
  }

  public CmId connect(
      CmQueuePair qp,
      ResolvedPath resolved,
      int remotePort,
      ConnectOptions options,
      Runnable changed) {
    Mtu mtu = Collections.min(List.of(options.maxPathMtu(), resolved.mtu()));
    CmPathParameters pathParams =
        new CmPathParameters(
            resolved.path(), resolved.pkeyIndex(), mtu, options.ackTimeout(), options.retryCount());
    CmTransport transport = qp.type() == QueuePairType.XRC_SEND ? CmTransport.XRC : CmTransport.RC;
    CmId id =
        new CmId(this, transport, pathParams, resolved.addresses(ports.freePort(), remotePort));
    id.connect(qp, options, changed);
    return id;
  }

  /** Connects for a program that moves its queue pair by itself, as librdmacm does. */
  public CmId connect(
      CmTransport transport,
      CmPathParameters pathParams,
      CmAddresses addresses,
      CmUserParameters proposal,
      long nanos,
      Object owner) {
    CmId id = new CmId(this, transport, pathParams, addresses);
    id.setOwner(owner);
    id.sendReq(proposal, Timers.after(timers.now(), nanos));
    return id;
  }

  MadAddress addressOf(AddressVector path, int pkeyIndex) {
    return new MadAddress(port.route(path), Mad.GSI_QP, port.pkeys().get(pkeyIndex));
  }

  long deadline(ConnectOptions options) {
    return Timers.after(timers.now(), TimeUnit.NANOSECONDS.convert(options.timeout()));
  }

  /** Closes every listener and ends every connection. Returns those not yet confirmed as ended. */
  public List<CmId> shutDown() {
    ports.closeAll();
    xrcPorts.closeAll();
    sidr.shutDown();
    List<CmId> all = List.copyOf(ids.values());
    all.forEach(CmId::disconnect);
    return all.stream().filter(id -> !id.hasEnded()).toList();
  }

  @Override
  public boolean serve(AssembledMad received, MadAddress from) {
    Mad mad = received.header();
    CmMessage message = CmMessage.of(mad);
    if (message == null) {
      return false;
    }
    switch (message) {
      case REQ -> onReq(mad, from);
      case SIDR_REQ -> sidr.onRequest(mad, from);
      case SIDR_REP -> {
        return sidr.onReply(mad, from);
      }
      default -> {
        return onConnectionMessage(message, mad, from);
      }
    }
    return true;
  }

  private boolean onConnectionMessage(CmMessage message, Mad mad, MadAddress from) {
    CmId id = ids.get(mad.get(CmFields.REMOTE_COMM_ID));
    if (id == null && message == CmMessage.REJ) {
      // A peer that gives up before our REP does not know our ID. It names its GUID instead.
      long peerGuid = ByteBuffer.wrap(mad.getBytes(CmFields.Rej.INFO)).getLong();
      id = byRequest.get(new Remote(from.route(), peerGuid, mad.get(CmFields.LOCAL_COMM_ID)));
    }
    if (id != null && id.route().hasAddressesOf(from.route())) {
      return id.receive(message, mad);
    }
    if (message == CmMessage.DREQ) {
      mads.send(from, CmMessageCodec.answer(CmMessage.DREP, mad));
    } else if (message == CmMessage.REP) {
      Mad rej = CmMessageCodec.answer(CmMessage.REJ, mad);
      mads.send(
          from, CmMessageCodec.withReason(rej, CmFields.ANSWERS_REP, RejectReason.INVALID_COMM_ID));
    }
    return false;
  }

  private void onReq(Mad req, MadAddress from) {
    Route back = from.route();
    CmEndParameters offer = CmMessageCodec.offerOfReq(req);
    CmId known = byRequest.get(new Remote(back, offer.guid(), offer.commId()));
    if (known != null) {
      known.onRepeatedReq();
      return;
    }
    CmTransport transport = CmTransport.ofService(req);
    CmListener<CmId> listener =
        (transport == CmTransport.XRC ? xrcPorts : ports).get(transport.portOf(req));
    Mtu mtu = MtuCode.decode(req.get(CmFields.Req.PATH_MTU));
    Mtu ours = port.pathMtuOf(back);
    RejectReason reason = rejectReason(req, back, offer);
    if (listener == null) {
      reject(from, req, RejectReason.INVALID_SERVICE_ID);
    } else if (reason != null || listener.isFull()) {
      reject(from, req, reason == null ? RejectReason.NO_RESOURCES : reason);
    } else if (mtu == null || mtu.bytes() > ours.bytes()) {
      reject(from, req, RejectReason.INVALID_PATH_MTU, (byte) (MtuCode.of(ours) << 4));
    } else {
      AddressVector path = CmMessageCodec.pathOf(req, back);
      int pkeyIndex = port.pkeys().indexOf(from.pkey());
      CmPathParameters pathParams =
          new CmPathParameters(
              path,
              pkeyIndex,
              mtu,
              req.get(CmFields.Req.PRIMARY.ackTimeout()),
              req.get(CmFields.Req.RETRY_COUNT));
      CmAddresses addresses = transport.endsOf(req, back);
      queueRequest(listener, new CmId(this, transport, pathParams, addresses), req);
    }
  }

  private @Nullable RejectReason rejectReason(Mad req, Route back, CmEndParameters offer) {
    if (!CmTransport.ofService(req).isAskedBy(req)) {
      return RejectReason.INVALID_TRANSPORT;
    }
    if (req.get(IpCmHeader.REQ.version) != 0) {
      return RejectReason.UNSUPPORTED;
    }
    if (!namesItsOwnEnds(req, back)) {
      return RejectReason.INVALID_GID;
    }
    // A queue pair has one connection. So the peer has lost the old one, and both have to go.
    CmId stale = byQueuePair.remove(new Remote(back, offer.guid(), offer.user().queuePairNumber()));
    if (stale != null) {
      stale.disconnect();
      return RejectReason.STALE_CONNECTION;
    }
    return unanswered.size() >= DeviceLimits.of(Limit.PENDING_CONNECTION_REQUESTS)
        ? RejectReason.NO_RESOURCES
        : null;
  }

  /** A request must not point the connection at a third party. */
  private boolean namesItsOwnEnds(Mad req, Route back) {
    CmFields.PathFields path = CmFields.Req.PRIMARY;
    boolean fromSender =
        back.lid() == 0
            ? Gid.of(req.getBytes(path.localGid())).equals(back.destination())
            : req.get(path.localLid()) == back.lid();
    return fromSender && Gid.of(req.getBytes(path.remoteGid())).equals(back.source());
  }

  private void queueRequest(CmListener<CmId> listener, CmId id, Mad req) {
    id.requested(
        req,
        () -> {
          unanswered.remove(id);
          listener.remove(id);
        });
    CmEndParameters offer = requireNonNull(id.theirs());
    byRequest.put(new Remote(id.route(), offer.guid(), offer.commId()), id);
    byQueuePair.put(new Remote(id.route(), offer.guid(), offer.user().queuePairNumber()), id);
    unanswered.add(id);
    listener.add(id);
  }

  private void reject(MadAddress to, Mad req, RejectReason reason, byte... info) {
    Mad rej = CmMessageCodec.answer(CmMessage.REJ, req);
    mads.send(to, CmMessageCodec.withReason(rej, CmFields.ANSWERS_REQ, reason, info));
  }

  /** Gives an end an ID that is unpredictable, not 0, and not in use or in time-wait. */
  int register(CmId id) {
    int number;
    do {
      number = port.share().mark(random.nextInt());
    } while (number == 0 || ids.putIfAbsent(number, id) != null);
    return number;
  }

  /** A peer can make and withdraw requests as fast as it likes, so time-wait is bounded too. */
  void ended(CmId id) {
    CmEndParameters theirs = id.theirs();
    if (theirs != null) {
      byQueuePair.remove(
          new Remote(id.route(), theirs.guid(), theirs.user().queuePairNumber()), id);
    }
    inTimeWait.add(id);
    if (inTimeWait.size() > MAX_IN_TIME_WAIT) {
      inTimeWait.getFirst().endTimeWait();
    }
    onEnded.run();
  }

  void forget(CmId id) {
    ids.remove(id.localId());
    inTimeWait.remove(id);
    CmEndParameters theirs = id.theirs();
    if (theirs != null) {
      byRequest.remove(new Remote(id.route(), theirs.guid(), theirs.commId()), id);
    }
  }

  /** What {@link CmId#setOwner} was told, by a local communication ID. */
  public @Nullable Object ownerOf(int localId) {
    CmId id = ids.get(localId);
    return id == null ? null : id.owner;
  }
}
