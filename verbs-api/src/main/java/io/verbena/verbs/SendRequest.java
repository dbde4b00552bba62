package io.verbena.verbs;

import static java.util.Objects.requireNonNull;

import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A request for the send queue. It starts as an unsignalled, empty SEND.
 *
 * <pre>{@code
 * new SendRequest().id(7).write(remote.address(), remote.rkey()).add(slice).signalled(true)
 * }</pre>
 *
 * <p>The list of an atomic must name as many bytes as the atomic is wide. They get the remote value
 * from before the operation, in this host's byte order.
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
    FETCH_AND_ADD,
    SEND_WITH_INVALIDATE,
    LOCAL_INVALIDATE,
    BIND_WINDOW,
    FLUSH,
    ATOMIC_WRITE,
    MASKED_COMPARE_AND_SWAP,
    MASKED_FETCH_AND_ADD
  }

  /** How far a FLUSH pushes earlier writes. */
  public enum Placement {
    /** Until every reader on the peer's host sees them. */
    GLOBAL_VISIBILITY,
    /** Until they are on the storage behind the peer's file-backed region. */
    PERSISTENCE
  }

  /**
   * What a window is to open.
   *
   * @param key the window's new key: its index, with any tag
   * @param access remote rights, and for type 2 perhaps {@link Access#ZERO_BASED}
   */
  public record Binding(MemoryWindow window, int key, Slice slice, Set<Access> access) {
    public Binding {
      access = Set.copyOf(access);
    }
  }

  private Kind kind = Kind.SEND;
  private long remoteAddress;
  private int rkey;
  private int immediate;
  private int width;
  private long compare;
  private long compareMask;
  private long swapOrAdd;
  private long swapOrBoundaryMask;
  private long flushLength;
  private Placement placement = Placement.GLOBAL_VISIBILITY;
  private boolean wholeRegion;
  private @Nullable Binding binding;
  private @Nullable AddressHandle destination;
  private int remoteNumber;
  private int qkey;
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

  /** A SEND that also invalidates a type 2 window of the receiver. */
  public SendRequest sendWithInvalidate(int rkey) {
    return become(Kind.SEND_WITH_INVALIDATE, 0, rkey);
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

  /** Replaces an aligned 8-byte word if it equals {@code compare}. */
  public SendRequest compareAndSwap(long remoteAddress, int rkey, long compare, long swap) {
    return operands(8, compare, -1, swap, -1).become(Kind.COMPARE_AND_SWAP, remoteAddress, rkey);
  }

  /** Adds to an aligned 8-byte word. */
  public SendRequest fetchAndAdd(long remoteAddress, int rkey, long add) {
    return operands(8, 0, 0, add, 0).become(Kind.FETCH_AND_ADD, remoteAddress, rkey);
  }

  /**
   * If the bits under {@code compareMask} equal those of {@code compare}, replaces the bits under
   * {@code swapMask} with those of {@code swap}. Needs {@link Extension#MASKED_ATOMICS}.
   *
   * @param width 1, 2, 4 or 8 bytes, of which the address is a multiple. The aligned 4 bytes around
   *     a narrower value must lie in the region; the rest of them are left alone.
   */
  public SendRequest maskedCompareAndSwap(
      long remoteAddress,
      int rkey,
      int width,
      long compare,
      long compareMask,
      long swap,
      long swapMask) {
    return operands(width, compare, compareMask, swap, swapMask)
        .become(Kind.MASKED_COMPARE_AND_SWAP, remoteAddress, rkey);
  }

  /** Replaces a value whatever it is: a {@link #maskedCompareAndSwap} that compares nothing. */
  public SendRequest swap(long remoteAddress, int rkey, int width, long swap) {
    return maskedCompareAndSwap(remoteAddress, rkey, width, 0, 0, swap, -1);
  }

  /**
   * Adds to several fields at once. Needs {@link Extension#MASKED_ATOMICS}.
   *
   * @param width as for {@link #maskedCompareAndSwap}
   * @param boundaries has the top bit of each field set; no carry leaves such a bit. 0 is one
   *     field.
   */
  public SendRequest maskedFetchAndAdd(
      long remoteAddress, int rkey, int width, long add, long boundaries) {
    return operands(width, 0, 0, add, boundaries)
        .become(Kind.MASKED_FETCH_AND_ADD, remoteAddress, rkey);
  }

  /** Stores an aligned 8-byte word in one piece. It takes no list. */
  public SendRequest atomicWrite(long remoteAddress, int rkey, long value) {
    return operands(8, 0, 0, value, -1).become(Kind.ATOMIC_WRITE, remoteAddress, rkey);
  }

  /** Completes once earlier writes to a range have reached a placement. It takes no list. */
  public SendRequest flush(long remoteAddress, int rkey, long length, Placement placement) {
    this.flushLength = length;
    this.placement = requireNonNull(placement);
    this.wholeRegion = false;
    return become(Kind.FLUSH, remoteAddress, rkey);
  }

  /** A {@link #flush} of the whole region that a key names. */
  public SendRequest flushRegion(long remoteAddress, int rkey, Placement placement) {
    flush(remoteAddress, rkey, 0, placement).wholeRegion = true;
    return this;
  }

  /**
   * Binds a window to part of a region that has {@link Access#BIND_WINDOW}. It runs when all
   * earlier requests have completed, and before any later one starts.
   *
   * @param key the window's new key, such as {@link MemoryWindow#nextKey()}
   */
  public SendRequest bind(MemoryWindow window, int key, Slice slice, Access... access) {
    binding = new Binding(window, key, slice, Set.copyOf(List.of(access)));
    return become(Kind.BIND_WINDOW, 0, key);
  }

  /** Invalidates a type 2 window that this queue pair bound. It is ordered like a bind. */
  public SendRequest localInvalidate(int rkey) {
    return become(Kind.LOCAL_INVALIDATE, 0, rkey);
  }

  private SendRequest operands(
      int width, long compare, long compareMask, long swapOrAdd, long mask) {
    this.width = width;
    this.compare = compare;
    this.compareMask = compareMask;
    this.swapOrAdd = swapOrAdd;
    this.swapOrBoundaryMask = mask;
    return this;
  }

  private SendRequest become(Kind kind, long remoteAddress, int rkey) {
    this.kind = kind;
    this.remoteAddress = remoteAddress;
    this.rkey = rkey;
    return this;
  }

  /**
   * Says where a UD SEND goes.
   *
   * @param queuePairNumber the receiver's, or {@link QueuePair#MULTICAST} for a group
   * @param qkey the receiver's; one with its top bit set stands for the sender's own
   */
  public SendRequest to(AddressHandle destination, int queuePairNumber, int qkey) {
    this.destination = requireNonNull(destination);
    this.remoteNumber = Ranges.check("queuePairNumber", queuePairNumber, 0, 0xFFFFFF);
    this.qkey = qkey;
    return this;
  }

  /** Says which shared queue of the peer, and so which protection domain, an XRC request is for. */
  public SendRequest remoteSharedQueue(int number) {
    remoteNumber = Ranges.check("remoteSharedQueue", number, 0, 0xFFFFFF);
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

  /** The key of the remote memory, or the key to bind or invalidate. */
  public int rkey() {
    return rkey;
  }

  public int immediate() {
    return immediate;
  }

  public int width() {
    return width;
  }

  public long compare() {
    return compare;
  }

  public long compareMask() {
    return compareMask;
  }

  public long swapOrAdd() {
    return swapOrAdd;
  }

  public long swapOrBoundaryMask() {
    return swapOrBoundaryMask;
  }

  public long flushLength() {
    return flushLength;
  }

  public Placement placement() {
    return placement;
  }

  public boolean flushesWholeRegion() {
    return wholeRegion;
  }

  public @Nullable Binding binding() {
    return binding;
  }

  public @Nullable AddressHandle destination() {
    return destination;
  }

  /** The number of the remote queue pair for UD, or of the remote shared queue for XRC. */
  public int remoteNumber() {
    return remoteNumber;
  }

  public int qkey() {
    return qkey;
  }
}
