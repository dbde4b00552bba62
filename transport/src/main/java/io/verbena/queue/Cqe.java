package io.verbena.queue;

import io.verbena.packet.header.Header;
import io.verbena.packet.header.Packet;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.WorkCompletion;

/** A completion queue entry. */
public final class Cqe implements WorkCompletion {
  private long id;
  private Kind kind = Kind.SEND;
  private long length;
  private int queuePairNumber;
  private boolean hasImmediate;
  private int immediate;
  private boolean solicited;
  private CompletionStatus status = CompletionStatus.SUCCESS;
  private String explanation = "";

  /** Starts a successful completion. */
  public Cqe set(long id, Kind kind, long length, int queuePairNumber) {
    this.id = id;
    this.kind = kind;
    this.length = length;
    this.queuePairNumber = queuePairNumber;
    hasImmediate = false;
    immediate = 0;
    solicited = false;
    return withStatus(CompletionStatus.SUCCESS, "");
  }

  public Cqe withStatus(CompletionStatus status, String explanation) {
    this.status = status;
    this.explanation = explanation;
    return this;
  }

  /** Adds what the last packet of a received message says. */
  public Cqe withEndOf(Packet last) {
    hasImmediate = last.opcode().has(Header.IMM_DT);
    immediate = hasImmediate ? last.immDt().data() : 0;
    solicited = last.bth().solicited();
    return this;
  }

  public void copyOf(Cqe other) {
    id = other.id;
    kind = other.kind;
    length = other.length;
    queuePairNumber = other.queuePairNumber;
    hasImmediate = other.hasImmediate;
    immediate = other.immediate;
    solicited = other.solicited;
    status = other.status;
    explanation = other.explanation;
  }

  @Override
  public long id() {
    return id;
  }

  @Override
  public CompletionStatus status() {
    return status;
  }

  @Override
  public Kind kind() {
    return kind;
  }

  @Override
  public long length() {
    return length;
  }

  @Override
  public int queuePairNumber() {
    return queuePairNumber;
  }

  @Override
  public boolean hasImmediate() {
    return hasImmediate;
  }

  @Override
  public int immediate() {
    return immediate;
  }

  @Override
  public boolean solicited() {
    return solicited;
  }

  @Override
  public String explanation() {
    return explanation;
  }

  @Override
  public String toString() {
    return "%s %d, %d bytes: %s %s".formatted(kind, id, length, status, explanation).strip();
  }
}
