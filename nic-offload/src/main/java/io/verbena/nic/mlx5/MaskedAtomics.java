package io.verbena.nic.mlx5;

import io.verbena.nic.caps.CapabilityType;
import io.verbena.nic.caps.HcaCapabilities;
import io.verbena.verbs.SendRequest;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Which masked atomics a card has, and how it returns the old value.
 *
 * @param operations {@code atomic_operations}, a bit for each operation
 * @param sizes {@code atomic_size_qp}, whose bit n stands for 2^n bytes
 * @param hostOrder whether an old value of 8 bytes comes in the host's order. One of 4 is always
 *     big-endian.
 * @param absence why there are none, in a sentence; empty if the card was asked
 */
public record MaskedAtomics(int operations, int sizes, boolean hostOrder, String absence) {
  private static final int MASKED_COMPARE_AND_SWAP = 1 << 2;
  private static final int MASKED_FETCH_AND_ADD = 1 << 3;

  /** Asks a device, which need not be a ConnectX. */
  public static MaskedAtomics of(String device) {
    try {
      return of(Devx.read(device, CapabilityType.ATOMIC));
    } catch (IOException e) {
      return new MaskedAtomics(0, 0, false, String.valueOf(e.getMessage()));
    }
  }

  static MaskedAtomics of(HcaCapabilities card) {
    return new MaskedAtomics(
        (int) card.value("atomic.atomic_operations").orElse(0),
        (int) card.value("atomic.atomic_size_qp").orElse(0),
        card.value("atomic.atomic_req_8B_endianness_mode").orElse(0) != 0,
        "");
  }

  /** Whether the card has any, so that its queue pairs should take raw work requests. */
  public boolean hasAny() {
    return (operations & (MASKED_COMPARE_AND_SWAP | MASKED_FETCH_AND_ADD)) != 0
        && (sizes & (Integer.BYTES | Long.BYTES)) != 0;
  }

  /** Whether the card has both operations, at every width. */
  public boolean hasAll() {
    return objectionTo(SendRequest.Kind.MASKED_COMPARE_AND_SWAP, Integer.BYTES) == null
        && objectionTo(SendRequest.Kind.MASKED_FETCH_AND_ADD, Long.BYTES) == null;
  }

  /** Why the card cannot do an operation, or null if it can. */
  public @Nullable String objectionTo(SendRequest.Kind kind, int width) {
    int operation =
        kind == SendRequest.Kind.MASKED_FETCH_AND_ADD
            ? MASKED_FETCH_AND_ADD
            : MASKED_COMPARE_AND_SWAP;
    if (!absence.isEmpty()) {
      return "Masked atomics need a ConnectX with DEVX. " + absence;
    }
    if ((operations & operation) == 0) {
      return "The card's atomic_operations, 0x%x, lack bit 0x%x.".formatted(operations, operation);
    }
    int word = MaskedWqe.wordBytes(width);
    return (sizes & word) == 0
        ? "The card's atomic_size_qp, 0x%x, lacks words of %d bytes.".formatted(sizes, word)
        : null;
  }

  /** The old value, from the 8 bytes at which the card wrote it, read in the host's order. */
  public long oldValue(long written, long remoteAddress, int width) {
    if (width == Long.BYTES) {
      return hostOrder ? written : Long.reverseBytes(written);
    }
    long word = Integer.toUnsignedLong(Integer.reverseBytes((int) written));
    return word >>> MaskedWqe.shiftOf(remoteAddress, width) & MaskedWqe.ones(width);
  }
}
