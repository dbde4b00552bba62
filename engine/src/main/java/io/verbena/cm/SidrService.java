package io.verbena.cm;

import io.verbena.link.Route;
import io.verbena.mad.MadAddress;
import io.verbena.packet.mad.CmFields;
import io.verbena.packet.mad.CmMessage;
import io.verbena.packet.mad.IpCmHeader;
import io.verbena.packet.mad.Mad;
import io.verbena.resource.DeviceLimits;
import io.verbena.spi.VerbsErrors;
import io.verbena.timer.Timers;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.DatagramService;
import io.verbena.verbs.Limit;
import io.verbena.verbs.RejectedException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Service ID resolution (SIDR): finds the UD queue pair behind an address and a port. */
public final class SidrService {
  // The statuses of a SIDR_REP.
  private static final int FOUND = 0;
  private static final int NO_SUCH_SERVICE = 1;
  private static final int REJECTED = 2;
  private static final int NO_ROOM = 3;

  private record Key(Route.FarEnd peer, int requestId) {
    Key(MadAddress peer, int requestId) {
      this(peer.route().farEnd(), requestId);
    }
  }

  @SuppressWarnings("ArrayRecordComponent")
  private record Found(AddressVector path, int queuePairNumber, int qkey, byte[] privateData)
      implements DatagramService {}

  /** A look-up of ours. Its outcome may be read from outside the engine. */
  public final class Query {
    private final Key key;
    private final AddressVector path;
    private final String name;
    private final Runnable changed;
    private final CmRetransmitter retransmitter;
    private volatile @Nullable DatagramService found;
    private volatile @Nullable ConnectException failure;

    private Query(
        Key key, MadAddress to, AddressVector path, CmAddresses addresses, Runnable changed) {
      this.key = key;
      this.path = path;
      this.name = addresses.remoteName();
      this.changed = changed;
      this.retransmitter = new CmRetransmitter(manager.timers, mad -> manager.mads.send(to, mad));
    }

    private void onReply(Mad reply) {
      int status = reply.get(CmFields.SidrRep.STATUS);
      byte[] data = reply.getBytes(CmFields.SidrRep.PRIVATE_DATA);
      if (status == FOUND) {
        found =
            new Found(
                path, reply.get(CmFields.SidrRep.QPN), reply.get(CmFields.SidrRep.QKEY), data);
      } else {
        String why = status == NO_SUCH_SERVICE ? "nothing listens on that port" : "it said no";
        failure =
            new RejectedException(
                "%s refused the look-up: %s (SIDR status %d).".formatted(name, why, status),
                status,
                data);
      }
      end();
    }

    /** Stops asking. */
    public void giveUp(String why) {
      failure = new ConnectException("No answer to the look-up of " + name + ": " + why);
      end();
    }

    private void end() {
      retransmitter.stop();
      queries.remove(key);
      changed.run();
    }

    public @Nullable DatagramService found() {
      return found;
    }

    public @Nullable ConnectException failure() {
      return failure;
    }
  }

  /** A peer's look-up. Its answer is kept for a time-wait, in case the peer asks again. */
  public final class Request {
    private final Mad request;
    private final MadAddress from;
    private final CmListener<Request> listener;
    private final Timers.Timer timer = manager.timers.create(this::onTimer);
    private @Nullable Mad answer;

    private Request(Mad request, MadAddress from, CmListener<Request> listener) {
      this.request = request;
      this.from = from;
      this.listener = listener;
    }

    public CmAddresses addresses() {
      return CmAddresses.ofRequest(request, IpCmHeader.SIDR_REQ, from.route(), listener.port());
    }

    public AddressVector path() {
      return from.route().toPath();
    }

    public int pkeyIndex() {
      return manager.port.pkeys().indexOf(from.pkey());
    }

    public InetSocketAddress remoteAddress() {
      return addresses().remoteAddress();
    }

    public byte[] privateData() {
      return request.getBytes(IpCmHeader.SIDR_REQ.privateData);
    }

    public void accept(int queuePairNumber, int qkey, byte[] privateData) {
      answer(
          reply(request, FOUND)
              .set(CmFields.SidrRep.QPN, queuePairNumber)
              .set(CmFields.SidrRep.QKEY, qkey),
          privateData);
    }

    public void reject(byte[] privateData) {
      answer(reply(request, REJECTED), privateData);
    }

    /** Says that nothing listens at the address that the request names. */
    public void rejectUnknownService() {
      answer(reply(request, NO_SUCH_SERVICE), new byte[0]);
    }

    public boolean isAnswered() {
      return answer != null;
    }

    private void answer(Mad reply, byte[] privateData) {
      CmMessageCodec.checkFits(privateData, CmFields.SidrRep.PRIVATE_DATA);
      if (answer != null) {
        throw VerbsErrors.invalid(
            "The look-up from " + remoteAddress() + " has been answered already, or has expired.");
      }
      answer = reply.set(CmFields.SidrRep.PRIVATE_DATA, privateData);
      manager.mads.send(from, answer);
      listener.remove(this);
      unanswered--;
      timer.startIn(CmId.TIME_WAIT_NANOS);
    }

    private void onTimer() {
      if (answer == null) {
        reject(new byte[0]);
      } else {
        requests.remove(new Key(from, request.get(CmFields.SidrReq.REQUEST_ID)));
      }
    }
  }

  private final ConnectionManager manager;
  private final CmPortSpace<Request> ports;
  private final Map<Key, Query> queries = new LinkedHashMap<>();
  private final Map<Key, Request> requests = new HashMap<>();
  private int unanswered;

  SidrService(ConnectionManager manager) {
    this.manager = manager;
    this.ports =
        new CmPortSpace<>(
            manager.random,
            manager.port.share(),
            IpCmHeader.SIDR_REQ,
            request -> request.reject(new byte[0]));
  }

  public CmPortSpace<Request> ports() {
    return ports;
  }

  public Query ask(ResolvedPath resolved, int port, ConnectOptions options, Runnable changed) {
    CmAddresses addresses = resolved.addresses(ports.freePort(), port);
    return ask(
        resolved.path(),
        resolved.pkeyIndex(),
        addresses,
        options.privateData(),
        manager.deadline(options),
        changed);
  }

  public Query ask(
      AddressVector path,
      int pkeyIndex,
      CmAddresses addresses,
      byte[] privateData,
      long deadline,
      Runnable changed) {
    CmMessageCodec.checkFits(privateData, IpCmHeader.SIDR_REQ.privateData);
    MadAddress to = manager.addressOf(path, pkeyIndex);
    Key key;
    do {
      key = new Key(to, manager.port.share().mark(manager.random.nextInt()));
    } while (queries.containsKey(key));
    Mad request =
        CmMessage.SIDR_REQ
            .create(manager.random.nextLong())
            .set(CmFields.SidrReq.REQUEST_ID, key.requestId)
            .set(CmFields.SidrReq.PKEY, to.pkey())
            .set(
                CmFields.SidrReq.SERVICE_ID, IpCmHeader.SIDR_REQ.serviceId(addresses.remotePort()));
    addresses.writeTo(request, IpCmHeader.SIDR_REQ, privateData);
    Query query = new Query(key, to, path, addresses, changed);
    queries.put(key, query);
    query.retransmitter.start(
        request, deadline, () -> query.giveUp(CmMessageCodec.explainSilence(to.route())));
    return query;
  }

  boolean onReply(Mad reply, MadAddress from) {
    Query query = queries.get(new Key(from, reply.get(CmFields.SidrRep.REQUEST_ID)));
    if (query != null) {
      query.onReply(reply);
    }
    return query != null;
  }

  void onRequest(Mad mad, MadAddress from) {
    Key key = new Key(from, mad.get(CmFields.SidrReq.REQUEST_ID));
    Request known = requests.get(key);
    CmListener<Request> listener =
        ports.get(IpCmHeader.SIDR_REQ.port(mad.getLong(CmFields.SidrReq.SERVICE_ID)));
    if (known != null) {
      if (known.answer != null) {
        manager.mads.send(from, known.answer);
      }
    } else if (listener == null) {
      manager.mads.send(from, reply(mad, NO_SUCH_SERVICE));
    } else if (listener.isFull()
        || unanswered >= DeviceLimits.of(Limit.PENDING_CONNECTION_REQUESTS)
        || requests.size() >= ConnectionManager.MAX_IN_TIME_WAIT) {
      manager.mads.send(from, reply(mad, NO_ROOM));
    } else {
      Request request = new Request(mad, from, listener);
      request.timer.startIn(ConnectionManager.ANSWER_WITHIN_NANOS);
      requests.put(key, request);
      unanswered++;
      listener.add(request);
    }
  }

  private static Mad reply(Mad request, int status) {
    return CmMessage.SIDR_REP
        .create(request.getLong(Mad.TRANSACTION_ID))
        .set(CmFields.SidrRep.REQUEST_ID, request.get(CmFields.SidrReq.REQUEST_ID))
        .set(CmFields.SidrRep.STATUS, status)
        .set(CmFields.SidrRep.SERVICE_ID, request.getLong(CmFields.SidrReq.SERVICE_ID));
  }

  void shutDown() {
    ports.closeAll();
    List.copyOf(queries.values()).forEach(query -> query.giveUp("the device is closed."));
  }
}
