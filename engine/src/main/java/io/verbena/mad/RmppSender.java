package io.verbena.mad;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.Rmpp;
import io.verbena.timer.Timers;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Sends one message in segments, within the receiver's window, and goes back on a timeout. */
final class RmppSender {
  /** The most segments in flight, whatever window the receiver offers. */
  private static final int MAX_IN_FLIGHT = 256;

  /** What a payload length counts of a full segment: all after the RMPP header. */
  private static final int SEGMENT_PAYLOAD = Mad.LENGTH - Rmpp.END;

  private final MadService service;
  private final MadAddress to;
  private final Mad header;
  private final byte[] data;
  private final RmppTransferKey transfer;
  private final MadTransaction.RetryPolicy retryPolicy;
  private final Consumer<@Nullable String> onEnd;
  private final Timers.Timer timer;
  private final MadField dataField;
  private final int segments;

  // Segments count from 1.
  private int acked;
  private int sent;
  private long windowLast = 1;
  private int retries;

  /** Makes a sender that gives {@code onEnd} the reason for its failure, or null. */
  RmppSender(
      MadService service,
      MadAddress to,
      AssembledMad message,
      MadTransaction.RetryPolicy retryPolicy,
      Consumer<@Nullable String> onEnd) {
    this.service = service;
    this.to = to;
    this.header = message.header().copy();
    this.data = message.data();
    this.transfer = RmppTransferKey.of(header, to);
    this.retryPolicy = retryPolicy;
    this.onEnd = onEnd;
    this.timer = service.timers.create(this::onTimeout);
    this.dataField = AssembledMad.dataField(header);
    this.segments = Math.max(1, Math.ceilDiv(data.length, dataField.bytes()));
  }

  void start() {
    if (service.add(transfer, this)) {
      sendWindow();
    } else {
      onEnd.accept(null); // A repeated request, whose first response is still on its way.
    }
  }

  private void sendWindow() {
    while (sent < Math.min(Math.min(segments, windowLast), acked + MAX_IN_FLIGHT)) {
      service.send(to, segment(++sent));
    }
    timer.startIn(retryPolicy.timeoutNanos());
  }

  private Mad segment(int number) {
    int from = (number - 1) * dataField.bytes();
    int pad = segments * dataField.bytes() - data.length;
    int counted = number == 1 ? segments : number == segments ? 1 : 0;
    return RmppTransferKey.control(header, false, Rmpp.DATA, 0)
        .set(Rmpp.FIRST, number == 1 ? 1 : 0)
        .set(Rmpp.LAST, number == segments ? 1 : 0)
        .set(Rmpp.SEGMENT, number)
        .set(Rmpp.LENGTH_OR_WINDOW, counted == 0 ? 0 : (long) counted * SEGMENT_PAYLOAD - pad)
        .set(
            dataField,
            Arrays.copyOfRange(data, from, Math.min(data.length, from + dataField.bytes())));
  }

  void receive(Mad control) {
    int type = control.get(Rmpp.TYPE);
    long number = control.getLong(Rmpp.SEGMENT);
    long window = control.getLong(Rmpp.LENGTH_OR_WINDOW);
    if (type == Rmpp.STOP || type == Rmpp.ABORT) {
      int status = control.get(Rmpp.STATUS);
      String meaning =
          status == Rmpp.RESOURCES_EXHAUSTED
              ? ": it has no room, or no agent, for the message"
              : "";
      end("%s ended the RMPP transfer with status %d%s.".formatted(to.route(), status, meaning));
    } else if (type != Rmpp.ACK) {
      abort(Rmpp.BAD_TYPE, "sent an RMPP packet of the unknown type " + type);
    } else if (window < number) {
      abort(Rmpp.WINDOW_TOO_SMALL, "offered an RMPP window that ends before what it acknowledged");
    } else if (number == segments) {
      end(null); // Perhaps early: a receiver that has had this message before says so at once.
    } else if (number > Math.min(segments, windowLast)) {
      abort(Rmpp.SEGMENT_TOO_BIG, "acknowledged an RMPP segment that was never sent");
    } else if (number > acked || (number == acked && window > windowLast)) {
      retries = number > acked ? 0 : retries;
      acked = (int) number;
      sent = Math.max(sent, acked);
      windowLast = Math.max(windowLast, window);
      sendWindow();
    }
  }

  private void onTimeout() {
    if (retries++ < retryPolicy.retries()) {
      sent = acked;
      sendWindow();
    } else {
      abort(
          Rmpp.TOO_MANY_RETRIES,
          "did not acknowledge RMPP segment %d of %d in %d tries"
              .formatted(acked + 1, segments, retries));
    }
  }

  private void abort(int status, String what) {
    service.send(to, RmppTransferKey.control(header, false, Rmpp.ABORT, status));
    end(to.route() + " " + what + "." + to.route().sendErrorNote());
  }

  private void end(@Nullable String failure) {
    stop();
    onEnd.accept(failure);
  }

  void stop() {
    timer.release();
    service.remove(transfer, this);
  }
}
