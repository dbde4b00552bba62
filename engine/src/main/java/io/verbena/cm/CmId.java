package io.verbena.cm;

import static java.util.Objects.requireNonNull;

import io.verbena.link.MtuCode;
import io.verbena.link.Route;
import io.verbena.mad.MadAddress;
import io.verbena.packet.header.Psn;
import io.verbena.packet.mad.CmFields;
import io.verbena.packet.mad.CmMessage;
import io.verbena.packet.mad.IpCmHeader;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.RejectReason;
import io.verbena.resource.DeviceLimits;
import io.verbena.spi.VerbsErrors;
import io.verbena.timer.Timers;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Limit;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.RejectedException;
import java.net.ConnectException;
import java.nio.ByteBuffer;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One end of one connection, from its REQ to the end of its time-wait. Methods that only read may
 * be called from outside the engine.
 */
public final class CmId {
  private enum State {
    NEW,
    REQ_SENT,
    REQ_RECEIVED,
    REP_SENT,
    REP_RECEIVED,
    ESTABLISHED,
    DREQ_SENT,
    TIME_WAIT
  }

  /** How long an ended connection answers the peer's repeats, and its numbers stay unused. */
  public static final long TIME_WAIT_NANOS = TimeUnit.SECONDS.toNanos(5);

  private static final long DREQ_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(4);

  private final ConnectionManager manager;
  private final CmTransport transport;
  private final MadAddress peer;

  private final CmAddresses addresses;
  private final int startingPsn;
  private final CmRetransmitter retransmitter;

  private volatile State state = State.NEW;
  private volatile boolean wasEstablished;
  private volatile boolean peerDisconnected;
  private volatile @Nullable ConnectException failure;
  private volatile CmPathParameters pathParams;
  private volatile @Nullable CmEndParameters theirs;
  private @Nullable CmEndParameters ours;

  /** Null if the program moves its queue pair by itself. */
  private @Nullable CmQueuePair qp;

  private Runnable answered = () -> {};
  private OptionalInt logWindow = OptionalInt.empty();
  private Runnable changed = () -> {};
  private int localId;
  @Nullable Object owner;
  private long transaction;
  private boolean peerAskedForTime;

  /** What a repeat of the peer's REQ or REP is answered with. */
  private @Nullable Mad answer;

  CmId(
      ConnectionManager manager,
      CmTransport transport,
      CmPathParameters pathParams,
      CmAddresses addresses) {
    this.transport = transport;
    this.manager = manager;
    this.pathParams = pathParams;
    this.peer = manager.addressOf(pathParams.path(), pathParams.pkeyIndex());

    this.addresses = addresses;
    this.startingPsn = manager.random.nextInt() & Psn.MASK;
    this.retransmitter = new CmRetransmitter(manager.timers, this::send);
  }

  void connect(CmQueuePair qp, ConnectOptions options, Runnable changed) {
    bind(qp, options, changed, IpCmHeader.REQ.privateData);
    int reads = options.readsAndAtomics();
    sendReq(proposal(qp, reads, reads, options), manager.deadline(options));
  }

  /** Names what to run, inside the engine, after each change. */
  public void watch(Runnable onChange) {
    changed = onChange;
  }

  void sendReq(CmUserParameters proposal, long deadline) {
    CmMessageCodec.checkFits(proposal.privateData(), IpCmHeader.REQ.privateData);
    localId = manager.register(this);
    transaction = manager.random.nextLong();
    CmEndParameters offer = offer(proposal);
    state = State.REQ_SENT;

    retransmitter.start(
        CmMessageCodec.req(
            transport, transaction, offer, pathParams, peer, addresses, manager.port),
        deadline,
        this::onNoReply);
  }

  void requested(Mad req, Runnable answered) {
    localId = manager.register(this);
    transaction = req.getLong(Mad.TRANSACTION_ID);
    theirs = CmMessageCodec.offerOfReq(req);
    this.answered = answered;
    answer = mra(CmFields.ANSWERS_REQ);
    state = State.REQ_RECEIVED;
    retransmitter.start(
        null, answerDeadline(), () -> abort("its request was not answered within a minute."));
  }

  /** Answers the peer's REQ with a REP. If the peer has given up, {@link #failure} says so. */
  public void accept(CmQueuePair qp, ConnectOptions options, Runnable changed) {
    if (failure != null) {
      return;
    }
    requireUnanswered();
    bind(qp, options, changed, CmFields.Rep.PRIVATE_DATA);
    CmEndParameters req = requireNonNull(theirs);
    CmUserParameters proposal =
        proposal(
            qp,
            Math.min(options.readsAndAtomics(), req.user().initiatorDepth()),
            Math.min(options.readsAndAtomics(), req.user().responderResources()),
            options);
    CmQpAttributes.toRts(qp, pathParams, offer(proposal), req, logWindow);
    accept(proposal, manager.deadline(options));
  }

  /** Sends the REP for a queue pair that is ready. */
  public void accept(CmUserParameters proposal, long deadline) {
    requireUnanswered();
    CmMessageCodec.checkFits(proposal.privateData(), CmFields.Rep.PRIVATE_DATA);
    answer = CmMessageCodec.rep(transport, transaction, offer(proposal), remoteId());
    state = State.REP_SENT;
    answered.run();
    retransmitter.start(answer, deadline, () -> abort("it did not confirm in time."));
  }

  /** Answers the peer's REP with an RTU, once the queue pair is ready. */
  public void confirm() {
    answer = message(CmMessage.RTU);
    send(answer);
    establish();
    if (peerDisconnected) {
      end(this + " disconnected.");
    }
  }

  /** Says that nothing listens at the address that the request names. */
  public void rejectUnknownService() {
    refuse(rej(CmFields.ANSWERS_REQ, RejectReason.INVALID_SERVICE_ID));
    end("");
  }

  public void reject(byte[] privateData) {
    CmMessageCodec.checkFits(privateData, CmFields.Rej.PRIVATE_DATA);
    if (failure == null) {
      if (!awaitsConfirmation()) {
        requireUnanswered();
      }
      int rejected = awaitsConfirmation() ? CmFields.ANSWERS_REP : CmFields.ANSWERS_REQ;
      refuse(rej(rejected, RejectReason.CONSUMER).set(CmFields.Rej.PRIVATE_DATA, privateData));
      end("the request was rejected.");
    }
  }

  /** Ends the connection from whatever state it is in, and tells the peer. */
  public void disconnect() {
    switch (state) {
      case REQ_RECEIVED -> {
        refuse(rej(CmFields.ANSWERS_REQ, RejectReason.CONSUMER));
        fail(new ConnectException(this + " was refused: the listener was closed."));
      }
      case REP_RECEIVED -> reject(new byte[0]);
      case REQ_SENT, REP_SENT -> abort("this end stopped waiting.");
      case ESTABLISHED -> {
        transaction = manager.random.nextLong();
        Mad dreq =
            message(CmMessage.DREQ)
                .set(CmFields.Dreq.REMOTE_QPN, requireNonNull(theirs).user().queuePairNumber());
        state = State.DREQ_SENT;
        // The queue pair goes first, so that an ACK that it owes leaves before the DREQ.
        releaseQp("the program disconnected from " + this + ".");
        retransmitter.start(dreq, manager.timers.now() + DREQ_TIMEOUT_NANOS, () -> end(""));
        changed.run();
      }
      case NEW, DREQ_SENT, TIME_WAIT -> {}
    }
  }

  /** A request on the queue pair does as well as the RTU, which may have been lost. */
  public void onPeerHeard() {
    if (state == State.REP_SENT) {
      establish();
    }
  }

  void onRepeatedReq() {
    if (answer != null && !wasEstablished) {
      send(answer);
    }
  }

  /** Takes a message that names this end. Returns whether it meant anything. */
  boolean receive(CmMessage message, Mad mad) {
    if (theirs != null && mad.get(CmFields.LOCAL_COMM_ID) != remoteId()) {
      return false;
    }
    switch (message) {
      case REP -> onRep(mad);
      case RTU -> onPeerHeard();
      case MRA -> onMra(mad);
      case REJ -> onRej(mad);
      case DREQ -> onDreq(mad);
      case DREP -> {
        if (state == State.DREQ_SENT) {
          end("");
        }
      }
      default -> {
        return false;
      }
    }
    return true;
  }

  private void onRep(Mad rep) {
    if (state != State.REQ_SENT) {
      if (answer != null && CmMessage.of(answer) != CmMessage.REP) {
        send(answer);
      }
      return;
    }
    theirs = CmMessageCodec.offerOfRep(transport, rep);
    CmQueuePair own = qp;
    if (own == null) {
      answer = mra(CmFields.ANSWERS_REP);
      state = State.REP_RECEIVED;
      retransmitter.start(
          null, answerDeadline(), () -> abort("its reply was not answered within a minute."));
      changed.run();
    } else if (own.state() != QueuePairState.INIT) {
      abort(own + " left INIT while it was being connected.");
    } else {
      CmQpAttributes.toRts(own, pathParams, requireNonNull(ours), theirs, logWindow);
      confirm();
    }
  }

  private long answerDeadline() {
    return manager.timers.now() + ConnectionManager.ANSWER_WITHIN_NANOS;
  }

  private void onMra(Mad mra) {
    if (state == State.REQ_SENT || state == State.REP_SENT) {
      if (qp == null && !peerAskedForTime) {
        // Such a program chose no timeout, and expects Linux's.
        retransmitter.postpone(answerDeadline());
      }
      peerAskedForTime = true;
      // Not the whole service timeout: if the answer is lost, only our repeat brings it again.
      retransmitter.pause(
          Timers.nanosOfExponent(Math.min(18, mra.get(CmFields.Mra.SERVICE_TIMEOUT) + 16)));
    }
  }

  private void onRej(Mad rej) {
    int reason = rej.get(CmFields.Rej.REASON);
    if (state == State.REQ_SENT
        && reason == RejectReason.INVALID_PATH_MTU.code()
        && retryLower(rej)) {
      return;
    }
    if (state != State.TIME_WAIT) {
      peerDisconnected = true;
      fail(
          new RejectedException(
              "%s refused the connection: %s.".formatted(this, RejectReason.explain(reason)),
              reason,
              rej.getBytes(CmFields.Rej.PRIVATE_DATA)));
    }
  }

  /** The REJ names an MTU that the peer can use, in the top four bits of its information. */
  private boolean retryLower(Mad rej) {
    int current = MtuCode.of(pathParams.mtu());
    int named = rej.getBytes(CmFields.Rej.INFO)[0] >> 4 & 0xF;
    Mtu lower = MtuCode.decode(named > 0 && named < current ? named : current - 1);
    if (lower == null) {
      return false;
    }
    CmEndParameters offer = requireNonNull(ours);
    pathParams =
        new CmPathParameters(
            pathParams.path(),
            pathParams.pkeyIndex(),
            lower,
            pathParams.ackTimeout(),
            pathParams.retryCount());
    manager.forget(this);
    sendReq(offer.user(), retransmitter.deadline());
    return true;
  }

  private void onDreq(Mad dreq) {
    if (ours == null
        || theirs == null
        || dreq.get(CmFields.Dreq.REMOTE_QPN) != ours.user().queuePairNumber()) {
      return; // It is not for a queue pair that both ends have heard of.
    }
    send(CmMessageCodec.answer(CmMessage.DREP, dreq));
    if (state == State.REP_SENT || state == State.ESTABLISHED || state == State.DREQ_SENT) {
      wasEstablished = true;
      peerDisconnected = state != State.DREQ_SENT;
      end(this + " disconnected.");
    } else if (state == State.REP_RECEIVED) {
      peerDisconnected = true; // It will not say so again, so this waits for the confirmation.
    }
  }

  private void onNoReply() {
    abort(
        peerAskedForTime
            ? "it is listening, but its program did not accept in time."
            : CmMessageCodec.explainSilence(route()));
  }

  private void abort(String why) {
    byte[] guid = ByteBuffer.allocate(Long.BYTES).putLong(manager.guid).array();
    int rejected = state == State.REQ_RECEIVED ? CmFields.ANSWERS_REQ : CmFields.ANSWERS_OTHER;
    refuse(rej(rejected, RejectReason.TIMEOUT, guid));
    fail(new ConnectException("No connection with " + this + ": " + why));
  }

  private void refuse(Mad rej) {
    answer = rej;
    send(rej);
  }

  private void establish() {
    retransmitter.stop();
    state = State.ESTABLISHED;
    wasEstablished = true;
    changed.run();
  }

  private void fail(ConnectException why) {
    releaseQp(String.valueOf(why.getMessage()));
    failure = why;
    end("");
  }

  private void end(String why) {
    state = State.TIME_WAIT;
    releaseQp(why);
    retransmitter.start(null, manager.timers.now() + TIME_WAIT_NANOS, this::endTimeWait);
    manager.ended(this);
    answered.run();
    changed.run();
  }

  void endTimeWait() {
    retransmitter.stop();
    manager.forget(this);
  }

  private void releaseQp(String why) {
    CmQueuePair released = qp;
    qp = null;
    if (released != null) {
      released.fail(why);
    }
  }

  private void bind(
      CmQueuePair qp, ConnectOptions options, Runnable changed, MadField privateData) {
    transport.check(qp, state == State.REQ_RECEIVED);
    CmMessageCodec.checkFits(options.privateData(), privateData);
    VerbsErrors.checkRange(
        "readsAndAtomics", options.readsAndAtomics(), 0, DeviceLimits.of(Limit.READS_AND_ATOMICS));
    CmQpAttributes.toInit(qp);
    this.qp = qp;
    this.changed = changed;
    logWindow = options.logTxPsnWindow();
  }

  private void requireUnanswered() {
    if (state != State.REQ_RECEIVED) {
      throw VerbsErrors.invalid("The request of " + this + " has been answered already.");
    }
  }

  private static CmUserParameters proposal(
      CmQueuePair qp, int responderResources, int initiatorDepth, ConnectOptions options) {
    return new CmUserParameters(
        qp.number(),
        qp.hasSharedReceives() || qp.type() == QueuePairType.XRC_RECEIVE,
        qp.type() == QueuePairType.XRC_SEND ? 0 : responderResources,
        qp.type() == QueuePairType.XRC_RECEIVE ? 0 : initiatorDepth,
        options.rnrRetry(),
        options.privateData());
  }

  private CmEndParameters offer(CmUserParameters proposal) {
    ours = new CmEndParameters(localId, manager.guid, startingPsn, proposal);
    return ours;
  }

  private Mad mra(int answers) {
    return message(CmMessage.MRA)
        .set(CmFields.Mra.MESSAGE, answers)
        .set(CmFields.Mra.SERVICE_TIMEOUT, CmMessageCodec.SERVICE_TIMEOUT);
  }

  private Mad rej(int rejected, RejectReason reason, byte... info) {
    return CmMessageCodec.withReason(message(CmMessage.REJ), rejected, reason, info);
  }

  private Mad message(CmMessage message) {
    return CmMessageCodec.between(message, transaction, localId, remoteId());
  }

  private void send(Mad mad) {
    manager.mads.send(peer, mad);
  }

  int localId() {
    return localId;
  }

  private int remoteId() {
    CmEndParameters offer = theirs;
    return offer == null ? 0 : offer.commId();
  }

  Route route() {
    return peer.route();
  }

  public CmPathParameters pathParams() {
    return pathParams;
  }

  public CmAddresses addresses() {
    return addresses;
  }

  /** The PSN that this end expects first. */
  public int startingPsn() {
    return startingPsn;
  }

  /** Whether the peer's REP waits for {@link #confirm}. */
  public boolean awaitsConfirmation() {
    return state == State.REP_RECEIVED;
  }

  public @Nullable CmEndParameters theirs() {
    return theirs;
  }

  /** Whether the connection has ended, and is in time-wait. */
  public boolean hasEnded() {
    return state == State.TIME_WAIT;
  }

  public boolean isOpen() {
    return state == State.ESTABLISHED || state == State.REP_SENT;
  }

  /** Whether the connection was ever made. This stays true after a disconnect. */
  public boolean wasEstablished() {
    return wasEstablished;
  }

  public boolean peerDisconnected() {
    return peerDisconnected;
  }

  /** Why the connection was not made. */
  public @Nullable ConnectException failure() {
    return failure;
  }

  public byte[] peerPrivateData() {
    return requireNonNull(theirs).user().privateData().clone();
  }

  @Override
  public String toString() {
    return addresses.remoteName();
  }

  /** Names the program whose connection this is, for as long as its messages may come or go. */
  public void setOwner(Object program) {
    owner = program;
  }
}
