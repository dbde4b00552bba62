package io.verbena.sm.sa;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SmpFields;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.MadSender;
import io.verbena.sm.port.PendingRequests;
import java.util.ArrayDeque;
import java.util.Queue;

/** Sends Reports until they are acknowledged, a few at a time, so that a failure is no flood. */
final class ReportSender {
  static final int MAX_IN_FLIGHT = 128;
  static final int MAX_WAITING = 1 << 18;
  static final int TRIES = 4;

  private static final int MIN_TIMEOUT = 250;
  private static final int MAX_TIMEOUT = 5_000;

  @SuppressWarnings("ArrayRecordComponent")
  private record Report(byte[] notice, MadPeer to, int timeout) {}

  private final PendingRequests inFlight;
  private final Queue<Report> waiting = new ArrayDeque<>();

  private long delivered;
  private long lost;

  ReportSender(MadSender sender) {
    inFlight = new PendingRequests(sender);
  }

  /** Queues a notice for a subscriber that answers in 4.096 µs times 2 to {@code responseTime}. */
  void add(byte[] notice, MadPeer to, int responseTime) {
    if (waiting.size() == MAX_WAITING) {
      lost++;
    } else {
      long millis = (4096L << responseTime) / 1_000_000;
      waiting.add(new Report(notice, to, Math.clamp(millis, MIN_TIMEOUT, MAX_TIMEOUT)));
    }
  }

  void acknowledge(byte[] response, MadPeer from, long now) {
    inFlight.onResponse(response, from, now);
  }

  private void send(Report report, int tries, long now) {
    inFlight.start(
        message(inFlight.nextId(), report.notice),
        report.to,
        report.timeout,
        now,
        (response, then) -> {
          if (response != null) {
            delivered++;
          } else if (tries > 1) {
            send(report, tries - 1, then);
          } else {
            lost++;
          }
        });
  }

  /** Sends what is due, and returns when more will be. */
  long advance(long now) {
    inFlight.expire(now);
    while (inFlight.size() < MAX_IN_FLIGHT && !waiting.isEmpty()) {
      send(waiting.remove(), TRIES, now);
    }
    return inFlight.nextDeadline();
  }

  private static byte[] message(int id, byte[] notice) {
    byte[] mad =
        Mad.bytesOf(
            SaFields.MGMT_CLASS, SaFields.CLASS_VERSION, SaFields.METHOD_REPORT, SmpFields.NOTICE);
    Mad.TRANSACTION_ID.set(mad, Integer.toUnsignedLong(id));
    SaFields.ATTRIBUTE_OFFSET.set(mad, notice.length / 8);
    System.arraycopy(notice, 0, mad, SaFields.DATA_OFFSET, notice.length);
    return mad;
  }

  long delivered() {
    return delivered;
  }

  long lost() {
    return lost;
  }

  void clear() {
    waiting.clear();
    inFlight.clear();
  }
}
