package io.verbena.mad;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.Rmpp;
import io.verbena.packet.mad.SmpFields;
import io.verbena.timer.Timers;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One message on its way, and if it is a request the wait for its response. Its outcome may be read
 * from outside the engine.
 */
public final class MadTransaction implements MadService.Server {
  /** How long to wait for each try, and how many more to make. */
  public record RetryPolicy(long timeoutNanos, int retries) {}

  private final MadService service;
  private final MadAddress to;
  private final AssembledMad message;
  private final RetryPolicy retryPolicy;
  private final boolean awaitsResponse;
  private final Consumer<MadTransaction> onEnd;
  private final Timers.Timer timer;
  private boolean keepsTransactionId;
  private final List<Long> transactionIds = new ArrayList<>(1);

  private @Nullable RmppSender transfer;
  private int tries;
  private volatile boolean ended;
  private @Nullable AssembledMad response;
  private @Nullable String failure;
  private @Nullable MadAddress responder;

  /**
   * Makes a transaction whose {@code onEnd} runs once, inside the engine, unless it is cancelled.
   */
  public MadTransaction(
      MadService service,
      MadAddress to,
      AssembledMad message,
      RetryPolicy retryPolicy,
      boolean awaitsResponse,
      Consumer<MadTransaction> onEnd) {
    this.service = service;
    this.to = to;
    this.message = message;
    this.retryPolicy = retryPolicy;
    this.awaitsResponse = awaitsResponse;
    this.onEnd = onEnd;
    this.timer = service.timers.create(this::onTimeout);
  }

  /**
   * Starts sending. A response keeps the transaction ID that it has; anything else gets a new one.
   */
  public MadTransaction start() {
    sendOnce();
    return this;
  }

  /** As {@link #start}, but a request too keeps its transaction ID, which must not be in use. */
  MadTransaction startAsIs() {
    keepsTransactionId = true;
    if (awaitsResponse) {
      transactionIds.add(service.open(this, message.header().getLong(Mad.TRANSACTION_ID)));
    }
    return start();
  }

  private void sendOnce() {
    // A receiver takes a finished RMPP transfer that comes again for strays, so each has a new ID.
    if (!keepsTransactionId && !message.header().isResponse() && (tries == 0 || message.rmpp())) {
      transactionIds.add(service.open(this));
      message.header().set(Mad.TRANSACTION_ID, transactionIds.getLast());
    }
    tries++;
    if (message.rmpp()) {
      transfer = new RmppSender(service, to, message, retryPolicy, this::onSent);
      transfer.start();
    } else {
      service.send(to, message.toMad());
      onSent(null);
    }
  }

  private void onSent(@Nullable String error) {
    if (error != null || !awaitsResponse) {
      end(null, error);
      return;
    }
    if (message.rmpp()) {
      // A double-sided transfer: this hands the turn to the responder, with a window of one.
      Mad turn = RmppTransferKey.control(message.header(), false, Rmpp.ACK, 0);
      service.send(to, turn.set(Rmpp.LENGTH_OR_WINDOW, 1));
    }
    timer.startIn(retryPolicy.timeoutNanos);
  }

  private void onTimeout() {
    if (tries <= retryPolicy.retries) {
      sendOnce();
    } else {
      end(
          null,
          "%s did not respond to %d tries of %d ms.%s"
              .formatted(
                  to.route(),
                  tries,
                  TimeUnit.NANOSECONDS.toMillis(retryPolicy.timeoutNanos),
                  to.route().sendErrorNote()));
    }
  }

  boolean isAnsweredBy(Mad mad, MadAddress from) {
    // A directed route may begin or end by LID, so its response comes from anywhere.
    return awaitsResponse
        && (from.route().hasDestinationOf(to.route())
            || (to.route().lid() != 0 && mad.get(Mad.MGMT_CLASS) == SmpFields.DIRECTED_ROUTE))
        && mad.get(Mad.MGMT_CLASS) == message.header().get(Mad.MGMT_CLASS);
  }

  /** The response has begun, so the request got through, and the pace is now the responder's. */
  void onResponseSegment() {
    stopTransfer();
    timer.startIn(Math.max(retryPolicy.timeoutNanos, RmppReassembler.IDLE_TIMEOUT_NANOS));
  }

  @Override
  public boolean serve(AssembledMad received, MadAddress from) {
    responder = from;
    end(received, null);
    return true;
  }

  private void end(@Nullable AssembledMad received, @Nullable String error) {
    if (!ended) {
      response = received;
      failure = error;
      cancel();
      onEnd.accept(this);
    }
  }

  /** Ends the exchange with neither a response nor a failure. */
  public void cancel() {
    stopTransfer();
    timer.release();
    transactionIds.forEach(service::close);
    transactionIds.clear();
    ended = true;
  }

  private void stopTransfer() {
    if (transfer != null) {
      transfer.stop();
      transfer = null;
    }
  }

  public boolean hasEnded() {
    return ended;
  }

  public @Nullable AssembledMad response() {
    return response;
  }

  @Nullable MadAddress responder() {
    return responder;
  }

  public @Nullable String failure() {
    return failure;
  }
}
