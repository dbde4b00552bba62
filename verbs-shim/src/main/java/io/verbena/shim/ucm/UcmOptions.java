package io.verbena.shim.ucm;

import static io.verbena.linux.Errno.EFAULT;
import static io.verbena.linux.Errno.ENOSYS;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.StructValue;
import io.verbena.memory.Memory;
import io.verbena.shim.program.ClientProcess;
import java.util.OptionalInt;

/** What rdma_set_option sets. */
final class UcmOptions {
  /** This exponent means 134 ms. */
  static final int DEFAULT_ACK_TIMEOUT = 15;

  int trafficClass;
  boolean reuseAddress;
  boolean familyOnly;
  OptionalInt ackTimeout = OptionalInt.empty();

  void set(StructValue command, ClientProcess program) {
    if (command.get("level") != 0) {
      throw new ErrnoException(
          ENOSYS, "Path records cannot be set: the only level is RDMA_OPTION_ID.");
    }
    switch (command.getInt("optname")) {
      case 0 -> trafficClass = value(command, program, 1);
      case 1 -> reuseAddress = value(command, program, Integer.BYTES) != 0;
      case 2 -> familyOnly = value(command, program, Integer.BYTES) != 0;
      case 3 -> ackTimeout = OptionalInt.of(Math.min(31, value(command, program, 1)));
      default -> throw new ErrnoException(ENOSYS, "There is no option %d.", command.get("optname"));
    }
  }

  private static int value(StructValue command, ClientProcess program, int bytes) {
    try {
      return (int)
          program.memory().load(command.get("optval"), command.getWithin("optlen", bytes, bytes));
    } catch (Memory.Gone _) {
      throw new ErrnoException(EFAULT, "optval cannot be read.");
    }
  }
}
