package io.verbena.queue;

import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.lang.foreign.MemorySegment;

/** A send request, and the requester's notes on it. */
public final class SendWqe extends Wqe {
  public SendRequest.Kind kind = SendRequest.Kind.SEND;
  public long remoteAddress;
  public int rkey;
  public int immediate;
  public long compare;
  public long swapOrAdd;
  public boolean signalled;
  public boolean fenced;
  public boolean solicited;
  public boolean inline;
  public MemorySegment inlineData = MemorySegment.NULL;

  /** The request's first PSN and the one after its last, counted without wrapping. */
  public long firstPsn;

  public long endPsn;

  /** How many earlier requests use up one of the peer's receives. */
  public long receivesBefore;

  /** The most PSNs that one READ request asks for. */
  public int readChunk;

  /** A local error, which is reported when the request reaches the head of its queue. */
  public CompletionStatus status = CompletionStatus.SUCCESS;

  public String explanation = "";

  void set(SendRequest request, int maxInlineBytes) {
    MemorySegment data = request.inline();
    inline = data != null;
    if (data == null) {
      setList(request);
    } else {
      if (inlineData.byteSize() < maxInlineBytes) {
        inlineData = MemorySegment.ofArray(new byte[maxInlineBytes]);
      }
      MemorySegment.copy(data, 0, inlineData, 0, data.byteSize());
      start(request.id());
      setLength(data.byteSize());
    }
    kind = request.kind();
    remoteAddress = request.remoteAddress();
    rkey = request.rkey();
    immediate = request.immediate();
    compare = request.compare();
    swapOrAdd = request.swapOrAdd();
    signalled = request.signalled();
    fenced = request.fenced();
    solicited = request.solicited();
    status = CompletionStatus.SUCCESS;
  }

  public void fail(CompletionStatus status, String explanation) {
    this.status = status;
    this.explanation = explanation;
  }

  public boolean isSend() {
    return kind == SendRequest.Kind.SEND || kind == SendRequest.Kind.SEND_WITH_IMMEDIATE;
  }

  public boolean hasImmediate() {
    return kind == SendRequest.Kind.SEND_WITH_IMMEDIATE
        || kind == SendRequest.Kind.WRITE_WITH_IMMEDIATE;
  }

  public boolean isRead() {
    return kind == SendRequest.Kind.READ;
  }

  public boolean isAtomic() {
    return kind == SendRequest.Kind.COMPARE_AND_SWAP || kind == SendRequest.Kind.FETCH_AND_ADD;
  }

  /** Whether only its own response, and no ACK, can complete the request. */
  public boolean needsResponse() {
    return isRead() || isAtomic();
  }

  public boolean usesReceive() {
    return isSend() || hasImmediate();
  }

  public WorkCompletion.Kind completionKind() {
    return switch (kind) {
      case SEND, SEND_WITH_IMMEDIATE -> WorkCompletion.Kind.SEND;
      case WRITE, WRITE_WITH_IMMEDIATE -> WorkCompletion.Kind.WRITE;
      case READ -> WorkCompletion.Kind.READ;
      case COMPARE_AND_SWAP -> WorkCompletion.Kind.COMPARE_AND_SWAP;
      case FETCH_AND_ADD -> WorkCompletion.Kind.FETCH_AND_ADD;
    };
  }
}
