package io.verbena.shim.ring;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbena.linux.Libc;
import io.verbena.shim.program.LibraryProtocol;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.function.IntConsumer;

/** The doorbells and flags that the library and the daemon share, so as to need no system calls. */
public final class ControlPage {
  private static final VarHandle INT = JAVA_INT.varHandle();
  private static final VarHandle LONG = JAVA_LONG.varHandle();
  private static final int WORDS_PER_BIT = 16;

  private static final MemorySegment SYSCALL = Libc.function("syscall");
  private static final int SYS_FUTEX = Libc.AMD64 ? 202 : 98;
  private static final int FUTEX_WAKE = 1;

  private final MemorySegment page;
  private final Runnable onCompletion;
  private boolean completed;
  private int progress;

  /** Makes a page that runs {@code onCompletion} for the first completion of each batch. */
  public ControlPage(ContextMemoryFile file, Runnable onCompletion) {
    this.onCompletion = onCompletion;
    page = file.control();
  }

  /** Whether there are completions to announce. */
  public boolean hasProgress() {
    return completed;
  }

  public boolean hasRung() {
    return (long) LONG.getVolatile(page, (long) LibraryProtocol.SUMMARY_AT) != 0;
  }

  /** Clears the doorbells that have rung, and names their queue pairs' handles. */
  public void answer(IntConsumer rung) {
    for (long groups = take(LibraryProtocol.SUMMARY_AT); groups != 0; groups &= groups - 1) {
      int first = Long.numberOfTrailingZeros(groups) * WORDS_PER_BIT;
      for (int word = first; word < first + WORDS_PER_BIT; word++) {
        for (long bits = take(LibraryProtocol.DOORBELLS_AT + (long) word * Long.BYTES);
            bits != 0;
            bits &= bits - 1) {
          rung.accept(word * Long.SIZE + Long.numberOfTrailingZeros(bits));
        }
      }
    }
  }

  private long take(long at) {
    return (long) LONG.getVolatile(page, at) == 0 ? 0 : (long) LONG.getAndSet(page, at, 0L);
  }

  /**
   * While the daemon sleeps, or does not watch this page, a doorbell comes with a message that
   * wakes it.
   */
  public void setAsleep(boolean asleep) {
    INT.setVolatile(page, (long) LibraryProtocol.ASLEEP_AT, asleep ? 1 : 0);
  }

  public void completed() {
    if (!completed) {
      completed = true;
      onCompletion.run();
    }
  }

  /** Whether there have been completions since the last call. If so, wakes the pollers that nap. */
  public boolean announceProgress() {
    if (!completed) {
      return false;
    }
    completed = false;
    INT.setVolatile(page, (long) LibraryProtocol.PROGRESS_AT, ++progress);
    if ((int) INT.getVolatile(page, (long) LibraryProtocol.NAPPING_AT) != 0) {
      INT.setVolatile(page, (long) LibraryProtocol.NAPPING_AT, 0);
      Libc.bare(
          SYSCALL,
          SYS_FUTEX,
          page.address() + LibraryProtocol.PROGRESS_AT,
          FUTEX_WAKE,
          Integer.MAX_VALUE,
          0);
    }
    return true;
  }

  /** Whether pollers should leave their cores idle, and not merely yield them. */
  public void setCrowded(boolean crowded) {
    INT.setOpaque(page, (long) LibraryProtocol.CROWDED_AT, crowded ? 1 : 0);
  }

  /** Whether the library is to make each post, and each poll that finds something, a request. */
  public void setChecked(boolean checked) {
    INT.setVolatile(page, (long) LibraryProtocol.CHECKED_AT, checked ? 1 : 0);
  }

  public void announceNotes() {
    INT.setVolatile(page, (long) LibraryProtocol.NOTES_AT, 1);
  }

  /** A queue pair that may not send gets its doorbell as a command, which can be refused. */
  public void setMaySend(int queuePair, boolean may) {
    page.set(JAVA_BYTE, (long) LibraryProtocol.MAY_SEND_AT + queuePair, (byte) (may ? 1 : 0));
  }

  /** Starts a handle afresh. Arming one that names no queue is a command, which is refused. */
  public void setMayArm(int completionQueue, boolean may) {
    page.set(
        JAVA_BYTE,
        (long) LibraryProtocol.ARMED_AT + completionQueue,
        (byte) (may ? LibraryProtocol.MAY_ARM : 0));
  }

  /**
   * Whether a completion queue asked to hear of such a completion. If so, it no longer does. If
   * not, and its program takes it for empty, the completion is marked for the next arming to find.
   */
  public boolean disarm(int completionQueue, boolean urgent) {
    long at = LibraryProtocol.ARMED_AT + (completionQueue & ~3L);
    int shift = 8 * (completionQueue & 3);
    int wanted = LibraryProtocol.ARMED_ANY | (urgent ? LibraryProtocol.ARMED_SOLICITED : 0);
    VarHandle.fullFence(); // The program arms and then polls; we publish and then look.
    int state = (int) INT.getVolatile(page, at) >> shift;
    int missed = LibraryProtocol.MISSED_ANY | (urgent ? LibraryProtocol.MISSED_SOLICITED : 0);
    if ((state & LibraryProtocol.POLLED_EMPTY) != 0 && (state & missed) != missed) {
      state = (int) INT.getAndBitwiseOr(page, at, missed << shift) >> shift;
    }
    if ((state & wanted) == 0) {
      return false;
    }
    var _ = (int) INT.getAndBitwiseAnd(page, at, ~((0xFF & ~LibraryProtocol.MAY_ARM) << shift));
    return true;
  }
}
