package io.verbena.shim.ring;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.verbena.link.UverbsCodes;
import io.verbena.linux.StructValue;
import io.verbena.queue.Cqe;
import io.verbena.shim.abi.ShimAbi;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.shim.program.LibraryRequest;
import java.lang.foreign.MemorySegment;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** A completion ring as rxe's provider has it, which is armed on the {@link ControlPage}. */
final class RxeCompletionRing implements CompletionRing {
  private static final int STATUS = UverbsAbi.WC.offsetOf("status");
  private static final int OPCODE = UverbsAbi.WC.offsetOf("opcode");
  private static final int LENGTH = UverbsAbi.WC.offsetOf("byte_len");
  private static final int IMMEDIATE = UverbsAbi.WC.offsetOf("ex");
  private static final int QP = UverbsAbi.WC.offsetOf("qp_num");
  private static final int SOURCE_QP = UverbsAbi.WC.offsetOf("src_qp");
  private static final int FLAGS = UverbsAbi.WC.offsetOf("wc_flags");
  private static final int SERVICE_LEVEL = UverbsAbi.WC.offsetOf("sl");
  private static final int SOURCE_LID = UverbsAbi.WC.offsetOf("slid");
  private static final int PATH_BITS = UverbsAbi.WC.offsetOf("dlid_path_bits");
  private static final int WITH_GRH = 1;
  private static final int WITH_IMMEDIATE = 2;
  private static final int WITH_INVALIDATE = 8;

  private static final int MONOTONIC = ShimAbi.STAMPED_COMPLETION.offsetOf("monotonic");
  private static final int WALLCLOCK = ShimAbi.STAMPED_COMPLETION.offsetOf("wallclock");

  private final ControlPage control;
  private final int handle;
  private RxeRing ring;
  private boolean stamped;

  RxeCompletionRing(ContextMemoryFile file, ControlPage control, int handle, int entries) {
    this.control = control;
    this.handle = handle;
    ring = new RxeRing(file, true, entries, UverbsAbi.WC.size());
  }

  @Override
  public boolean add(Cqe completion) {
    if (ring.size() == ring.capacity()) {
      return false;
    }
    MemorySegment memory = ring.memory;
    long at = ring.slot(0);
    boolean datagram = completion.isDatagram();
    memory.set(JAVA_LONG, at, completion.id());
    memory.set(JAVA_INT, at + STATUS, UverbsCodes.of(completion.status()));
    memory.set(JAVA_INT, at + OPCODE, UverbsCodes.of(completion.kind()));
    memory.set(JAVA_INT, at + LENGTH, (int) completion.length());
    memory.set(
        JAVA_INT,
        at + IMMEDIATE,
        Integer.reverseBytes(completion.immediate()) | completion.invalidatedKey());
    memory.set(JAVA_INT, at + QP, completion.queuePairNumber());
    memory.set(JAVA_INT, at + SOURCE_QP, completion.sourceQueuePairNumber());
    memory.set(
        JAVA_INT,
        at + FLAGS,
        (completion.isGlobal() ? WITH_GRH : 0)
            | (completion.hasImmediate() || completion.sentImmediate() ? WITH_IMMEDIATE : 0)
            | (completion.hasInvalidatedKey() ? WITH_INVALIDATE : 0));
    memory.set(JAVA_SHORT, at + SOURCE_LID, (short) (datagram ? completion.sourceLid() : 0));
    memory.set(JAVA_BYTE, at + PATH_BITS, (byte) (datagram ? completion.pathBits() : 0));
    memory.set(
        JAVA_BYTE,
        at + SERVICE_LEVEL,
        (byte) (datagram ? completion.serviceLevelOrIpVersion() : 0));
    if (stamped) {
      memory.set(JAVA_LONG, at + MONOTONIC, System.nanoTime());
      memory.set(JAVA_LONG, at + WALLCLOCK, ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now()));
    }
    ring.advance(1);
    return true;
  }

  @Override
  public boolean disarm(boolean urgent) {
    return control.disarm(handle, urgent);
  }

  @Override
  public boolean disarmForMissed() {
    return ring.size() > 0 && disarm(true);
  }

  /** The times are by CLOCK_MONOTONIC and CLOCK_REALTIME, which the program can read too. */
  @Override
  public void stampCompletions() {
    stamped = true;
  }

  @Override
  public int size() {
    return ring.size();
  }

  @Override
  public int capacity() {
    return ring.capacity();
  }

  @Override
  public void resize(int entries, LibraryRequest request) {
    ring = ring.resize("cqe", entries);
  }

  @Override
  public StructValue response() {
    return ring.mapping();
  }

  @Override
  public void close() {
    ring.close();
  }
}
