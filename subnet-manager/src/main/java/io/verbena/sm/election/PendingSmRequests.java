package io.verbena.sm.election;

import io.verbena.packet.mad.Mad;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.MadSender;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The requests to other subnet managers that await a response, and their retries. */
final class PendingSmRequests {
  /** Takes a response, or null if every try went unanswered. */
  interface Callback {
    void accept(byte @Nullable [] response, long now);
  }

  private static final class Exchange {
    final byte[] request;
    final int timeout;
    final Callback callback;
    int triesLeft;
    long deadline;
    boolean overdue;

    Exchange(byte[] request, int timeout, int tries, Callback callback) {
      this.request = request;
      this.timeout = timeout;
      this.triesLeft = tries;
      this.callback = callback;
    }
  }

  private final MadSender sender;

  /** By the low half of the TransactionID. */
  private final Map<Integer, Exchange> open = new LinkedHashMap<>();

  private int lastId;

  PendingSmRequests(MadSender sender) {
    this.sender = sender;
  }

  int nextId() {
    return ++lastId;
  }

  void start(byte[] request, int timeout, int tries, long now, Callback callback) {
    Exchange exchange = new Exchange(request, timeout, tries, callback);
    open.put(Mad.TRANSACTION_ID.get(request), exchange);
    retry(exchange, now);
  }

  void onResponse(byte[] response, long now) {
    Exchange exchange = open.remove(Mad.TRANSACTION_ID.get(response));
    if (exchange != null) {
      exchange.callback.accept(response, now);
    }
  }

  void onUnanswered(byte[] request, long now) {
    Exchange exchange = open.get(Mad.TRANSACTION_ID.get(request));
    // If this comes after our own deadline, it is about an earlier try.
    if (exchange != null && !exchange.overdue) {
      retry(exchange, now);
    }
  }

  void expire(long now) {
    for (Exchange exchange : List.copyOf(open.values())) {
      if (exchange.deadline <= now) {
        exchange.overdue = true;
        retry(exchange, now);
      }
    }
  }

  long nextDeadline() {
    return open.values().stream().mapToLong(one -> one.deadline).min().orElse(Long.MAX_VALUE);
  }

  private void retry(Exchange exchange, long now) {
    if (exchange.triesLeft-- > 0) {
      exchange.deadline = now + exchange.timeout;
      sender.send(exchange.request.clone(), MadPeer.DIRECTED, exchange.timeout);
    } else {
      open.remove(Mad.TRANSACTION_ID.get(exchange.request));
      exchange.callback.accept(null, now);
    }
  }
}
