package io.verbena.nic.abi;

import static io.verbena.linux.Errno.EACCES;
import static io.verbena.linux.Errno.EAGAIN;
import static io.verbena.linux.Errno.EBUSY;
import static io.verbena.linux.Errno.EIO;
import static io.verbena.linux.Errno.ENOMEM;
import static io.verbena.linux.Errno.ENOSYS;
import static io.verbena.linux.Errno.EOPNOTSUPP;
import static io.verbena.linux.Errno.EPERM;

import io.verbena.linux.Libc;
import io.verbena.linux.NativeCalls;
import io.verbena.verbs.VerbsException;
import java.lang.foreign.MemorySegment;

/** What a function of rdma-core returned, and the errno that it left. */
public record CallResult(long value, int errno) {
  /** Calls a function. One that a provider has left null is refused as unsupported. */
  public static CallResult of(MemorySegment function, long... arguments) {
    if (function.address() == 0) {
      throw new VerbsException(
          VerbsException.Reason.UNSUPPORTED, "The device's libibverbs provider lacks this verb.");
    }
    return new CallResult(NativeCalls.call(function, arguments), NativeCalls.errno());
  }

  /** Returns the pointer that the function returned, or throws a refusal to {@code what}. */
  public long pointer(String what) {
    if (value == 0) {
      throw refusal(what, errno);
    }
    return value;
  }

  /** The errno of a function that returns 0, or else an errno or a negative number. */
  public int error() {
    return (int) value < 0 ? errno : (int) value;
  }

  public void check(String what) {
    if ((int) value != 0) {
      throw refusal(what, error());
    }
  }

  /** Turns an errno into "Cannot {@code what}: …". */
  public static VerbsException refusal(String what, int errno) {
    VerbsException.Reason reason =
        switch (errno) {
          case ENOMEM, EAGAIN -> VerbsException.Reason.EXHAUSTED;
          case EBUSY -> VerbsException.Reason.BUSY;
          case ENOSYS, EOPNOTSUPP -> VerbsException.Reason.UNSUPPORTED;
          case EIO -> VerbsException.Reason.CLOSED;
          default -> VerbsException.Reason.INVALID;
        };
    String advice =
        switch (errno) {
          case ENOMEM -> " A card's memory is pinned: is `ulimit -l` high enough?";
          case EPERM, EACCES -> " Check the permissions of /dev/infiniband, and `ulimit -l`.";
          case EIO -> " The device has failed or is gone.";
          default -> "";
        };
    return new VerbsException(
        reason,
        "Cannot %s: the driver says \"%s\".%s".formatted(what, Libc.describe(errno), advice));
  }
}
