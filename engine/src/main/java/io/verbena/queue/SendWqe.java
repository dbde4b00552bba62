package io.verbena.queue;

import io.verbena.link.Route;
import io.verbena.memory.WindowBinding;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A send request, and the requester's notes on it. */
public final class SendWqe extends Wqe {
  public SendRequest.Kind kind = SendRequest.Kind.SEND;
  public long remoteAddress;
  public int rkey;
  public int immediate;
  public boolean signalled;
  public boolean fenced;
  public boolean solicited;

  /**
   * How many bytes at the start of the message are in {@code inlineData}. The list has the rest.
   */
  public int inlineBytes;

  public MemorySegment inlineData = MemorySegment.NULL;

  // The operands of an atomic. FLUSH keeps its length in swapOrAdd.
  public int width;
  public long compare;
  public long compareMask;
  public long swapOrAdd;
  public long swapOrBoundaryMask;

  /** Whether an atomic's old value is stored big-endian, as a ConnectX stores one of 4 bytes. */
  public boolean bigEndianResult;

  public boolean persistent;
  public boolean wholeRegion;
  public @Nullable WindowBinding binding;

  /** Whether a LOCAL_INVALIDATE only waits for its turn, as a ConnectX's NOP does. */
  public boolean noOperation;

  /** The path of a datagram. */
  public @Nullable Route route;

  /** The remote queue pair of a datagram, or the remote shared queue of an XRC request. */
  public int remoteNumber;

  public int qkey;

  /** The request's first PSN and the one after its last, counted without wrapping. */
  public long firstPsn;

  public long endPsn;

  /** How many earlier requests use up one of the peer's receives. */
  public long receivesBefore;

  /** A local error, which is reported when the request reaches the head of its queue. */
  public CompletionStatus status = CompletionStatus.SUCCESS;

  public String explanation = "";

  /** Copies all of a request but its binding and its route, which name objects of the device. */
  void set(SendRequest request, int maxInlineBytes) {
    MemorySegment data = request.inline();
    kind = request.kind();
    inlineBytes = data != null && hasList() ? (int) data.byteSize() : 0;
    if (!hasList()) {
      start(request.id());
    } else if (data == null) {
      setList(request);
    } else {
      if (inlineData.byteSize() < maxInlineBytes) {
        inlineData = MemorySegment.ofArray(new byte[maxInlineBytes]);
      }
      MemorySegment.copy(data, 0, inlineData, 0, data.byteSize());
      start(request.id());
      setLength(data.byteSize());
    }
    remoteAddress = request.remoteAddress();
    rkey = request.rkey();
    immediate = request.immediate();
    signalled = request.signalled();
    fenced = request.fenced();
    solicited = request.solicited();
    remoteNumber = request.remoteNumber();
    qkey = request.qkey();
    status = CompletionStatus.SUCCESS;
    if (needsResponse()) {
      setOperands(request);
    }
  }

  private void setOperands(SendRequest request) {
    width = request.width();
    compare = request.compare();
    compareMask = request.compareMask();
    swapOrAdd = kind == SendRequest.Kind.FLUSH ? request.flushLength() : request.swapOrAdd();
    swapOrBoundaryMask = request.swapOrBoundaryMask();
    persistent = request.placement() == SendRequest.Placement.PERSISTENCE;
    wholeRegion = request.flushesWholeRegion();
  }

  /** Whether a type of queue pair has a kind of request. */
  public static boolean isOffered(QueuePairType type, SendRequest.Kind kind) {
    return switch (kind) {
      case SEND, SEND_WITH_IMMEDIATE -> type != QueuePairType.XRC_RECEIVE;
      case WRITE, WRITE_WITH_IMMEDIATE, BIND_WINDOW, LOCAL_INVALIDATE ->
          type != QueuePairType.XRC_RECEIVE && type != QueuePairType.UD;
      default -> type == QueuePairType.RC || type == QueuePairType.XRC_SEND;
    };
  }

  public void fail(CompletionStatus status, String explanation) {
    this.status = status;
    this.explanation = explanation;
  }

  public boolean isSend() {
    return kind == SendRequest.Kind.SEND
        || kind == SendRequest.Kind.SEND_WITH_IMMEDIATE
        || kind == SendRequest.Kind.SEND_WITH_INVALIDATE;
  }

  public boolean hasImmediate() {
    return kind == SendRequest.Kind.SEND_WITH_IMMEDIATE
        || kind == SendRequest.Kind.WRITE_WITH_IMMEDIATE;
  }

  public boolean isRead() {
    return kind == SendRequest.Kind.READ;
  }

  /** Whether the request returns an old value. */
  public boolean isAtomic() {
    return kind == SendRequest.Kind.COMPARE_AND_SWAP
        || kind == SendRequest.Kind.FETCH_AND_ADD
        || isMasked();
  }

  public boolean isMasked() {
    return kind == SendRequest.Kind.MASKED_COMPARE_AND_SWAP
        || kind == SendRequest.Kind.MASKED_FETCH_AND_ADD;
  }

  /** Whether the request sends no packet. */
  public boolean isLocal() {
    return kind == SendRequest.Kind.BIND_WINDOW || kind == SendRequest.Kind.LOCAL_INVALIDATE;
  }

  private boolean isPlacement() {
    return kind == SendRequest.Kind.FLUSH || kind == SendRequest.Kind.ATOMIC_WRITE;
  }

  private boolean hasList() {
    return !isLocal() && !isPlacement();
  }

  /** Whether only its own response, and no ACK, can complete the request. */
  public boolean needsResponse() {
    return isRead() || isAtomic() || isPlacement();
  }

  public boolean usesReceive() {
    return isSend() || hasImmediate();
  }

  public WorkCompletion.Kind completionKind() {
    return switch (kind) {
      case SEND, SEND_WITH_IMMEDIATE, SEND_WITH_INVALIDATE -> WorkCompletion.Kind.SEND;
      case WRITE, WRITE_WITH_IMMEDIATE -> WorkCompletion.Kind.WRITE;
      case READ -> WorkCompletion.Kind.READ;
      case COMPARE_AND_SWAP, MASKED_COMPARE_AND_SWAP -> WorkCompletion.Kind.COMPARE_AND_SWAP;
      case FETCH_AND_ADD, MASKED_FETCH_AND_ADD -> WorkCompletion.Kind.FETCH_AND_ADD;
      case LOCAL_INVALIDATE -> WorkCompletion.Kind.LOCAL_INVALIDATE;
      case BIND_WINDOW -> WorkCompletion.Kind.BIND_WINDOW;
      case FLUSH -> WorkCompletion.Kind.FLUSH;
      case ATOMIC_WRITE -> WorkCompletion.Kind.ATOMIC_WRITE;
    };
  }
}
