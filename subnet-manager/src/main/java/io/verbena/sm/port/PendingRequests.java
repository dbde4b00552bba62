package io.verbena.sm.port;

import io.verbena.packet.mad.Mad;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The requests that await a response. The caller supplies the time, and gives a retry a new
 * TransactionID, since the kernel refuses one that is still open.
 */
public final class PendingRequests {
  /** Takes a response, or null if none came. */
  public interface Callback {
    void accept(byte @Nullable [] response, long now);
  }

  private record Exchange(MadPeer to, long deadline, Callback callback) {}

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

  public void start(byte[] request, MadPeer to, int timeout, long now, Callback callback) {
    open.put(Mad.TRANSACTION_ID.get(request), new Exchange(to, now + timeout, callback));
    sender.send(request, to, timeout);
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
    giveUp(Mad.TRANSACTION_ID.get(request), now);
  }

  public void expire(long now) {
    for (Map.Entry<Integer, Exchange> entry : List.copyOf(open.entrySet())) {
      if (entry.getValue().deadline <= now) {
        giveUp(entry.getKey(), now);
      }
    }
  }

  public long nextDeadline() {
    return open.values().stream().mapToLong(one -> one.deadline).min().orElse(Long.MAX_VALUE);
  }

  private void giveUp(int id, long now) {
    Exchange exchange = open.remove(id);
    if (exchange != null) {
      exchange.callback.accept(null, now);
    }
  }
}
