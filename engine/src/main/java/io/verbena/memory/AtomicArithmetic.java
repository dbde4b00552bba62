package io.verbena.memory;

import io.verbena.packet.header.AtomicEth;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;

/** The arithmetic of atomic operations. Values narrower than 8 bytes sit in the low bits. */
public final class AtomicArithmetic {
  private AtomicArithmetic() {}

  /** Ones in the low {@code width} bytes. */
  public static long ones(int width) {
    return -1L >>> (64 - 8 * width);
  }

  /** Runs the atomic of a request on memory, and returns the old value. */
  public static long run(Memory memory, long offset, Packet request) {
    AtomicEth operands = request.atomicEth();
    Operation operation = request.operation();
    if (operation == Operation.FETCH_ADD) {
      return memory.fetchAndAdd(offset, operands.swapOrAdd());
    }
    if (operation == Operation.COMPARE_SWAP) {
      return memory.compareAndSwap(offset, Long.BYTES, operands.compare(), operands.swapOrAdd());
    }
    int width = operation.atomicWidth();
    long old = memory.load(offset, width);
    while (true) {
      long updated = masked(old, request) & ones(width);
      long found = updated == old ? old : memory.compareAndSwap(offset, width, old, updated);
      if (found == old) {
        return old;
      }
      old = found;
    }
  }

  private static long masked(long old, Packet request) {
    AtomicEth operands = request.atomicEth();
    long mask = request.maskEth().swapOrBoundaryMask();
    Operation operation = request.operation();
    if (operation == Operation.MASKED_FETCH_ADD_4 || operation == Operation.MASKED_FETCH_ADD_8) {
      // With each field's top bit cleared, no carry can leave the field. XOR then adds those bits.
      return ((old & ~mask) + (operands.swapOrAdd() & ~mask))
          ^ ((old ^ operands.swapOrAdd()) & mask);
    }
    long differences = (old ^ operands.compare()) & request.maskEth().compareMask();
    boolean equal = (differences & ones(operation.atomicWidth())) == 0;
    return equal ? (old & ~mask) | (operands.swapOrAdd() & mask) : old;
  }
}
