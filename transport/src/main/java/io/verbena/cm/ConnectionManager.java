package io.verbena.cm;

import static java.util.Objects.requireNonNull;

import io.verbena.engine.Engine;
import io.verbena.engine.Limits;
import io.verbena.engine.Refusal;
import io.verbena.engine.Timers;
import io.verbena.link.Arrival;
import io.verbena.link.LocalPort;
import io.verbena.link.Route;
import io.verbena.mad.Gsi;
import io.verbena.packet.mad.Cm;
import io.verbena.packet.mad.CmMessage;
import io.verbena.packet.mad.IpCm;
import io.verbena.packet.mad.Mad;
import io.verbena.qp.QpContext;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Limit;
import io.verbena.verbs.Mtu;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A device's listeners and connections: checks each message, and finds whom it is for. */
public final class ConnectionManager implements Gsi.Agent {
  private static final int FIRST_EPHEMERAL_PORT = 32768;

  /** A peer's name for something of its own. */
  private record Remote(Gid address, int udpPort, long guid, int number) {
    static Remote request(Route route, Offer offer) {
      return new Remote(route.destination(), route.udpPort(), offer.guid(), offer.commId());
    }

    static Remote queuePair(Route route, Offer offer) {
      return new Remote(
          route.destination(), route.udpPort(), offer.guid(), offer.queuePairNumber());
    }
  }

  private final Engine engine;
  private final Gsi gsi;
  private final LocalPort port;
  private final RandomGenerator random;
  private final Runnable onEnded;
  private final long guid;
  private final Map<Integer, CmListener> listeners = new HashMap<>();
  private final Map<Integer, CmId> ids = new LinkedHashMap<>();
  private final Map<Remote, CmId> byRequest = new HashMap<>();
  private final Map<Remote, CmId> byQueuePair = new HashMap<>();
  private final Set<CmId> unanswered = new LinkedHashSet<>();

  /** Makes a manager that runs {@code onEnded} whenever a connection is over. */
  public ConnectionManager(
      Engine engine, Gsi gsi, LocalPort port, RandomGenerator random, Runnable onEnded) {
    this.engine = engine;
    this.gsi = gsi;
    this.port = port;
    this.random = random;
    this.onEnded = onEnded;
    // An EUI-64 with the "locally administered" bit.
    this.guid = random.nextLong() >>> 8 | 0x02L << 56;
  }

  /** Starts listening, or returns null if the port is taken. Port 0 picks a free one. */
  public @Nullable CmListener listen(int number, Runnable changed) {
    int chosen = number == 0 ? freePort() : Refusal.checkRange("port", number, 0, 65535);
    if (listeners.containsKey(chosen)) {
      return null;
    }
    CmListener listener = new CmListener(chosen, changed);
    listeners.put(chosen, listener);
    return listener;
  }

  public void close(CmListener listener) {
    listeners.remove(listener.port(), listener);
    listener.close();
  }

  private int freePort() {
    int start = random.nextInt(FIRST_EPHEMERAL_PORT);
    return IntStream.range(0, FIRST_EPHEMERAL_PORT)
        .map(step -> FIRST_EPHEMERAL_PORT + (start + step) % FIRST_EPHEMERAL_PORT)
        .filter(candidate -> !listeners.containsKey(candidate))
        .findFirst()
        .orElseThrow(() -> Refusal.exhausted("Every port from 32768 up has a listener."));
  }

  public CmId connect(
      QpContext qp, Gid address, int remotePort, ConnectOptions options, Runnable changed) {
    AddressVector path =
        AddressVector.to(address)
            .withUdpPort(options.udpPort())
            .withTrafficClass(options.trafficClass())
            .withHopLimit(options.hopLimit());
    int source = port.route(path).gidIndex();
    Mtu mtu = Collections.min(List.of(options.maxPathMtu(), port.gids().get(source).activeMtu()));
    Terms terms =
        new Terms(path.withSourceGidIndex(source), mtu, options.ackTimeout(), options.retryCount());
    CmId id = new CmId(this, terms, freePort(), remotePort);
    id.connect(qp, options, changed);
    return id;
  }

  /** Closes every listener and ends every connection. Returns those not yet confirmed as ended. */
  public List<CmId> shutDown() {
    List.copyOf(listeners.values()).forEach(this::close);
    List<CmId> all = List.copyOf(ids.values());
    all.forEach(CmId::disconnect);
    return all.stream().filter(id -> !id.hasEnded()).toList();
  }

  @Override
  public boolean receive(Mad mad, Arrival from) {
    CmMessage message = CmMessage.of(mad);
    if (message == null || message == CmMessage.SIDR_REQ || message == CmMessage.SIDR_REP) {
      return false;
    }
    if (message == CmMessage.REQ) {
      onReq(mad, from);
      return true;
    }
    CmId id = ids.get(mad.get(Cm.REMOTE_COMM_ID));
    if (id == null && message == CmMessage.REJ) {
      id = withdrawn(mad, from);
    }
    if (id != null && id.route().isReturnPathOf(from)) {
      return id.receive(message, mad);
    }
    Route back = port.route(Messages.returnPathOfStray(from));
    if (message == CmMessage.DREQ) {
      send(back, Messages.answer(CmMessage.DREP, mad));
    } else if (message == CmMessage.REP) {
      Mad rej = Messages.answer(CmMessage.REJ, mad);
      send(back, Messages.because(rej, Cm.ANSWERS_REP, RejectReason.INVALID_COMM_ID));
    }
    return false;
  }

  /** A peer that gives up before our REP does not know our ID. It names its GUID instead. */
  private @Nullable CmId withdrawn(Mad rej, Arrival from) {
    long peerGuid = ByteBuffer.wrap(rej.getBytes(Cm.Rej.INFO)).getLong();
    int peerId = rej.get(Cm.LOCAL_COMM_ID);
    CmId id = byRequest.get(new Remote(from.source(), from.sourcePort(), peerGuid, peerId));
    return id != null
        ? id
        : byRequest.get(new Remote(from.source(), DeviceOptions.ROCE_V2_PORT, peerGuid, peerId));
  }

  private void onReq(Mad req, Arrival from) {
    AddressVector path = Messages.returnPathOfReq(req, from);
    Route back = port.route(path);
    Offer offer = Messages.offerOfReq(req);
    CmId known = byRequest.get(Remote.request(back, offer));
    if (known != null) {
      known.onRepeatedReq();
      return;
    }
    CmListener listener = listeners.get(IpCm.port(req.getLong(Cm.Req.SERVICE_ID)));
    Mtu mtu = Messages.mtuOf(req.get(Cm.Req.PATH_MTU));
    Mtu ours = port.gids().get(from.gidIndex()).activeMtu();
    RejectReason objection = objection(req, back, offer);
    if (listener == null) {
      reject(back, req, RejectReason.INVALID_SERVICE_ID);
    } else if (objection != null) {
      reject(back, req, objection);
    } else if (mtu == null || mtu.bytes() > ours.bytes()) {
      reject(back, req, RejectReason.INVALID_PATH_MTU, (byte) (Messages.codeOf(ours) << 4));
    } else {
      Terms terms =
          new Terms(path, mtu, req.get(Cm.Req.PRIMARY.ackTimeout()), req.get(Cm.Req.RETRY_COUNT));
      admit(listener, new CmId(this, terms, listener.port(), req.get(IpCm.SOURCE_PORT)), req);
    }
  }

  private @Nullable RejectReason objection(Mad req, Route back, Offer offer) {
    if (req.get(Cm.Req.TRANSPORT_SERVICE) != 0) {
      return RejectReason.INVALID_TRANSPORT;
    }
    if (req.get(IpCm.VERSION) != 0) {
      return RejectReason.UNSUPPORTED;
    }
    if (!Gid.of(req.getBytes(Cm.Req.PRIMARY.localGid())).equals(back.destination())
        || !Gid.of(req.getBytes(Cm.Req.PRIMARY.remoteGid())).equals(back.source())) {
      return RejectReason.INVALID_GID;
    }
    // A queue pair has one connection. So the peer has lost the old one, and both have to go.
    CmId stale = byQueuePair.get(Remote.queuePair(back, offer));
    if (stale != null) {
      stale.disconnect();
      ended(stale);
      return RejectReason.STALE_CONNECTION;
    }
    return unanswered.size() >= Limits.of(Limit.PENDING_CONNECTION_REQUESTS)
        ? RejectReason.NO_RESOURCES
        : null;
  }

  private void admit(CmListener listener, CmId id, Mad req) {
    id.requested(
        req,
        () -> {
          unanswered.remove(id);
          listener.remove(id);
        });
    Offer offer = requireNonNull(id.theirs());
    byRequest.put(Remote.request(id.route(), offer), id);
    byQueuePair.put(Remote.queuePair(id.route(), offer), id);
    unanswered.add(id);
    listener.add(id);
  }

  private void reject(Route back, Mad req, RejectReason reason, byte... info) {
    send(back, Messages.because(Messages.answer(CmMessage.REJ, req), Cm.ANSWERS_REQ, reason, info));
  }

  /** Gives an end an ID that is unpredictable, not 0, and not in use or in time-wait. */
  int register(CmId id) {
    int number;
    do {
      number = random.nextInt();
    } while (number == 0 || ids.putIfAbsent(number, id) != null);
    return number;
  }

  void ended(CmId id) {
    Offer theirs = id.theirs();
    if (theirs != null) {
      byQueuePair.remove(Remote.queuePair(id.route(), theirs), id);
    }
    onEnded.run();
  }

  void forget(CmId id) {
    ids.remove(id.localId());
    Offer theirs = id.theirs();
    if (theirs != null) {
      byRequest.remove(Remote.request(id.route(), theirs), id);
    }
  }

  void send(Route route, Mad mad) {
    gsi.send(route, mad);
  }

  Timers timers() {
    return engine.timers();
  }

  LocalPort port() {
    return port;
  }

  RandomGenerator random() {
    return random;
  }

  long guid() {
    return guid;
  }
}
