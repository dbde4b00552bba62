package io.verbena.netty;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.verbena.verbs.Access;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Device;
import io.verbena.verbs.Endpoint;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.RejectedException;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketException;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** One end of a byte stream on an RC queue pair. It knows no pipeline. */
final class RdmaStream extends PolledQueuePair {
  private static final long TICK_SECONDS = 1;

  /** After this long with no sign of life, the peer is asked for one. */
  private static final long PROBE_SECONDS = 5;

  /**
   * An event loop with very many streams waits longer, so that it sends no more probes than this.
   */
  private static final int PROBES_PER_SECOND = 50;

  /** While writes are held back, so many full messages are posted all the same. */
  private static final int MOST_HELD_MESSAGES = 4;

  private static final long STALE_NANOS = 1_000_000;

  /** Connects or accepts. */
  interface Handshake {
    Endpoint run(QueuePair queuePair, ConnectOptions options) throws IOException;
  }

  final StreamReceiver receiver;
  final StreamSender sender;
  final Set<SharedBuffer> shared = ConcurrentHashMap.newKeySet(0);

  private @Nullable Endpoint endpoint;
  private boolean holdingBack;
  private boolean heard;
  private boolean ticking;
  private boolean closing;

  private RdmaStream(Device device) {
    super(device, QueuePairType.RC, StreamProtocol.SLOTS);
    receiver = new StreamReceiver(resources, queuePair);
    sender = new StreamSender(resources.pool(), sends, receiver);
  }

  /** Makes a stream. It blocks, so it is for {@link Device#callAsync}. */
  static RdmaStream open(Device device, ConnectOptions options, Handshake handshake)
      throws IOException {
    RdmaStream stream = new RdmaStream(device);
    try {
      stream.queuePair.modify(
          QueuePairState.INIT,
          Attribute.PKEY_INDEX.is(0),
          Attribute.PORT.is(1),
          Attribute.ACCESS_FLAGS.is(
              EnumSet.of(Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC)));
      stream.receiver.postFirstSlots();
      stream.endpoint =
          handshake.run(stream.queuePair, options.privateData(StreamProtocol.hello()));
      checkHello(stream.endpoint.privateData());
      return stream;
    } catch (IOException | RuntimeException | Error e) {
      stream.close();
      if (e instanceof RejectedException rejected
          && StreamProtocol.isHello(rejected.privateData())) {
        checkHello(rejected.privateData());
      }
      throw e;
    }
  }

  private static void checkHello(byte[] hello) throws ConnectException {
    String objection = StreamProtocol.objectionTo(hello);
    if (objection != null) {
      throw new ConnectException("Cannot open a stream: " + objection);
    }
  }

  Endpoint endpoint() {
    return requireNonNull(endpoint);
  }

  @Override
  void attach(EventLoop loop, @Nullable Owner channel) {
    super.attach(loop, channel);
    setTimer();
  }

  @Override
  void onReceive(WorkCompletion completion) throws IOException {
    int header = completion.hasImmediate() ? completion.immediate() : StreamProtocol.IMPLIED_HEADER;
    if (completion.kind() != WorkCompletion.Kind.RECEIVE) {
      throw StreamProtocol.violation("it sent a WRITE with immediate");
    }
    if (!StreamProtocol.isWellFormed(header)) {
      throw StreamProtocol.violation("a message has the header 0x%08x".formatted(header));
    }
    heard = true;
    sender.onHeader(header);
    receiver.onMessage(header, (int) completion.length());
  }

  @Override
  IOException explain(WorkCompletion failed) {
    // Linux rxe reports a message that is too long by the second status.
    if (failed.id() == RECEIVE
        && (failed.status() == CompletionStatus.LOCAL_LENGTH_ERROR
            || failed.status() == CompletionStatus.LOCAL_QP_OPERATION_ERROR)) {
      return StreamProtocol.violation("a message was longer than its slot");
    }
    return failed.status() == CompletionStatus.FLUSHED
        ? new SocketException("Connection reset: " + failed.explanation())
        : super.explain(failed);
  }

  /**
   * Sends what has been written. The first flush of a turn leaves at once. Later ones share
   * messages and system calls, and leave when the turn ends.
   */
  void flush() {
    if (!holdingBack) {
      sender.seal();
      holdingBack = post();
    } else if (sends.unposted() >= MOST_HELD_MESSAGES) {
      post();
    }
    wake();
  }

  @Override
  void afterTurn() {
    holdingBack = false;
    sender.seal();
    sender.sendControl();
    post();
    if (sender.isBulk() && !ticking && !closing) {
      setTimer();
    }
  }

  private void setTimer() {
    ticking = sender.isBulk();
    after(
        ticking ? TICK_SECONDS : Math.max(PROBE_SECONDS, neighbours() / PROBES_PER_SECOND),
        this::onTimer);
  }

  private void onTimer() {
    if (failure() != null) {
      receiver.markStalled(); // A channel that does not read keeps its slots until it closes.
      return;
    }
    if (heard) {
      receiver.markActive();
    } else if (!ticking && !receiver.markStalled()) {
      fail(
          StreamProtocol.violation(
              "it has stalled without giving back its large slots, as too many others have"));
      return;
    }
    if (ticking) {
      sender.onTick();
      wake();
    } else if (!heard && sends.size() == 0) {
      // An empty WRITE needs no key and no slot, but it needs an ACK.
      sends.add(new SendRequest().write(0, 0), _ -> {});
      post();
    }
    heard = false;
    setTimer();
  }

  /** Starts a one-sided operation, behind all bytes that have been taken. */
  void submit(SendRequest request, PostedSends.Callback callback) {
    sender.seal();
    sends.addOneSided(request, callback);
    flush();
  }

  /**
   * Ends the stream once the peer has what was written. Without a FIN the peer sees a reset. The
   * future completes when the peer can reach no shared buffer any more.
   */
  CompletableFuture<Void> end(boolean withFin) {
    if (!closing) {
      closing = true;
      receiver.discard();
      if (failure() == null) {
        sender.seal();
        if (withFin) {
          sender.finish();
        }
        post();
      }
    }
    return linger();
  }

  @Override
  void release() {
    receiver.release();
    sender.release();
    List.copyOf(shared).forEach(SharedBuffer::revoke);
  }

  /**
   * Whether the loop has been kept from polling for so long that the connection may have ended
   * unseen.
   */
  boolean isStale() {
    return (isPolled || notified) && resources.device().clockNanos() - lastPoll > STALE_NANOS;
  }
}
