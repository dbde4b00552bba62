package io.verbena.verbs;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A request for the send queue. It starts as an unsignalled, empty SEND.
 *
 * <pre>{@code
 * new SendRequest().id(7).write(remote.address(), remote.rkey()).add(slice).signalled(true)
 * }</pre>
 */
public final class SendRequest extends WorkRequest<SendRequest> {
  /** What a request does. */
  public enum Kind {
    SEND,
    SEND_WITH_IMMEDIATE,
    WRITE,
    WRITE_WITH_IMMEDIATE,
    READ,
    COMPARE_AND_SWAP,
    FETCH_AND_ADD
  }

  private Kind kind = Kind.SEND;
  private long remoteAddress;
  private int rkey;
  private int immediate;
  private long compare;
  private long swapOrAdd;
  private boolean signalled;
  private boolean fenced;
  private boolean solicited;
  private @Nullable MemorySegment inline;

  public SendRequest() {}

  @Override
  SendRequest self() {
    return this;
  }

  public SendRequest send() {
    return become(Kind.SEND, 0, 0);
  }

  /** A SEND that also carries 32 bits, in network order, to the receiver's completion. */
  public SendRequest sendWithImmediate(int immediate) {
    this.immediate = immediate;
    return become(Kind.SEND_WITH_IMMEDIATE, 0, 0);
  }

  public SendRequest write(long remoteAddress, int rkey) {
    return become(Kind.WRITE, remoteAddress, rkey);
  }

  /** A WRITE that also uses up one of the peer's receives, to tell it. */
  public SendRequest writeWithImmediate(long remoteAddress, int rkey, int immediate) {
    this.immediate = immediate;
    return become(Kind.WRITE_WITH_IMMEDIATE, remoteAddress, rkey);
  }

  public SendRequest read(long remoteAddress, int rkey) {
    return become(Kind.READ, remoteAddress, rkey);
  }

  /** The list must name 8 bytes, which get the remote word's old value in this host's order. */
  public SendRequest compareAndSwap(long remoteAddress, int rkey, long compare, long swap) {
    this.compare = compare;
    this.swapOrAdd = swap;
    return become(Kind.COMPARE_AND_SWAP, remoteAddress, rkey);
  }

  /** The list must name 8 bytes, which get the remote word's old value in this host's order. */
  public SendRequest fetchAndAdd(long remoteAddress, int rkey, long add) {
    this.compare = 0;
    this.swapOrAdd = add;
    return become(Kind.FETCH_AND_ADD, remoteAddress, rkey);
  }

  private SendRequest become(Kind kind, long remoteAddress, int rkey) {
    this.kind = kind;
    this.remoteAddress = remoteAddress;
    this.rkey = rkey;
    return this;
  }

  /**
   * Gives a SEND or WRITE its data in place of a gather list; null goes back to the list. The data
   * is copied when the request is posted, so it need not be registered or kept.
   */
  public SendRequest inline(@Nullable MemorySegment data) {
    inline = data;
    return this;
  }

  public @Nullable MemorySegment inline() {
    return inline;
  }

  /** Whether success makes a completion. Failure always does. */
  public SendRequest signalled(boolean on) {
    signalled = on;
    return this;
  }

  public boolean signalled() {
    return signalled;
  }

  /** Whether the request waits for all earlier READs and atomics to finish. */
  public SendRequest fenced(boolean on) {
    fenced = on;
    return this;
  }

  public boolean fenced() {
    return fenced;
  }

  /** Whether the receiver's completion is marked as solicited. */
  public SendRequest solicited(boolean on) {
    solicited = on;
    return this;
  }

  public boolean solicited() {
    return solicited;
  }

  public Kind kind() {
    return kind;
  }

  public long remoteAddress() {
    return remoteAddress;
  }

  public int rkey() {
    return rkey;
  }

  public int immediate() {
    return immediate;
  }

  public long compare() {
    return compare;
  }

  public long swapOrAdd() {
    return swapOrAdd;
  }
}
