package io.verbena.sm.port;

import io.verbena.packet.mad.Mad;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The requests that await a response, and their retries. The caller supplies the time. */
public final class PendingRequests {
  /** Takes a response, or null if every try went unanswered. */
  public interface Callback {
    void accept(byte @Nullable [] response, long now);
  }

  private static final class Exchange {
    final byte[] request;
    final MadPeer to;
    final int timeout;
    final Callback callback;
    int triesLeft;
    long deadline;
    boolean overdue;

    Exchange(byte[] request, MadPeer to, int timeout, int tries, Callback callback) {
      this.request = request;
      this.to = to;
      this.timeout = timeout;
      this.triesLeft = tries;
      this.callback = callback;
    }
  }

  private final MadSender sender;

  /** By the low half of the TransactionID. */
  private final Map<Integer, Exchange> open = new LinkedHashMap<>();

  private int lastId;

  public PendingRequests(MadSender sender) {
    this.sender = sender;
  }

  public int nextId() {
    return ++lastId;
  }

  public void start(
      byte[] request, MadPeer to, int timeout, int tries, long now, Callback callback) {
    Exchange exchange = new Exchange(request, to, timeout, tries, callback);
    open.put(Mad.TRANSACTION_ID.get(request), exchange);
    retry(exchange, now);
  }

  /** Takes a response. One that is routed by LID counts only from the LID that was asked. */
  public void onResponse(byte[] response, MadPeer from, long now) {
    int id = Mad.TRANSACTION_ID.get(response);
    Exchange exchange = open.get(id);
    if (exchange != null
        && (exchange.to.equals(MadPeer.DIRECTED) || exchange.to.lid() == from.lid())) {
      open.remove(id);
      exchange.callback.accept(response, now);
    }
  }

  public int size() {
    return open.size();
  }

  /** Forgets every request, without its callback. */
  public void clear() {
    open.clear();
  }

  public void onUnanswered(byte[] request, long now) {
    Exchange exchange = open.get(Mad.TRANSACTION_ID.get(request));
    // If this comes after our own deadline, it is about an earlier try.
    if (exchange != null && !exchange.overdue) {
      retry(exchange, now);
    }
  }

  public void expire(long now) {
    for (Exchange exchange : List.copyOf(open.values())) {
      if (exchange.deadline <= now) {
        exchange.overdue = true;
        retry(exchange, now);
      }
    }
  }

  public long nextDeadline() {
    return open.values().stream().mapToLong(one -> one.deadline).min().orElse(Long.MAX_VALUE);
  }

  private void retry(Exchange exchange, long now) {
    if (exchange.triesLeft-- > 0) {
      exchange.deadline = now + exchange.timeout;
      sender.send(exchange.request.clone(), exchange.to, exchange.timeout);
    } else {
      open.remove(Mad.TRANSACTION_ID.get(exchange.request));
      exchange.callback.accept(null, now);
    }
  }
}
