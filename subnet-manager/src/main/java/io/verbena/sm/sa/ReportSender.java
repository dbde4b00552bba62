package io.verbena.sm.sa;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SmpFields;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.MadSender;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.Queue;

/** Sends Reports until they are acknowledged, a few at a time, so that a failure is no flood. */
final class ReportSender {
  static final int MAX_IN_FLIGHT = 128;
  static final int MAX_WAITING = 1 << 18;
  static final int TRIES = 4;

  private static final int MIN_TIMEOUT = 250;
  private static final int MAX_TIMEOUT = 5_000;

  private static final class Report {
    final byte[] notice;
    final MadPeer to;
    final int timeout;
    int tries;
    long deadline;

    Report(byte[] notice, MadPeer to, int timeout) {
      this.notice = notice;
      this.to = to;
      this.timeout = timeout;
    }
  }

  private final MadSender sender;
  private final Queue<Report> waiting = new ArrayDeque<>();

  /** By the low half of the TransactionID. */
  private final Map<Integer, Report> inFlight = new HashMap<>();

  private int lastId;
  private long delivered;
  private long lost;

  ReportSender(MadSender sender) {
    this.sender = sender;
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

  void acknowledge(byte[] response, MadPeer from) {
    int id = Mad.TRANSACTION_ID.get(response);
    Report report = inFlight.get(id);
    if (report != null && report.to.lid() == from.lid()) {
      inFlight.remove(id);
      delivered++;
    }
  }

  /** Sends what is due, and returns when more will be. */
  long advance(long now) {
    for (Iterator<Report> reports = inFlight.values().iterator(); reports.hasNext(); ) {
      Report report = reports.next();
      if (report.tries == TRIES && report.deadline <= now) {
        reports.remove();
        lost++;
      }
    }
    while (inFlight.size() < MAX_IN_FLIGHT && !waiting.isEmpty()) {
      inFlight.put(++lastId, waiting.remove());
    }
    long next = Long.MAX_VALUE;
    for (var entry : inFlight.entrySet()) {
      Report report = entry.getValue();
      if (report.tries == 0 || report.deadline <= now) {
        report.tries++;
        report.deadline = now + report.timeout;
        sender.send(message(entry.getKey(), report.notice), report.to, report.timeout);
      }
      next = Math.min(next, report.deadline);
    }
    return next;
  }

  private static byte[] message(int id, byte[] notice) {
    byte[] mad = new byte[Mad.LENGTH];
    Mad.BASE_VERSION.set(mad, Mad.CURRENT_BASE_VERSION);
    Mad.MGMT_CLASS.set(mad, SaFields.MGMT_CLASS);
    Mad.CLASS_VERSION.set(mad, SaFields.CLASS_VERSION);
    Mad.METHOD.set(mad, SaFields.METHOD_REPORT);
    Mad.TRANSACTION_ID.set(mad, Integer.toUnsignedLong(id));
    Mad.ATTRIBUTE_ID.set(mad, SmpFields.NOTICE);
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
