package io.verbena.nic.abi;

import static io.verbena.nic.abi.IbvConstants.EACCES;
import static io.verbena.nic.abi.IbvConstants.EAGAIN;
import static io.verbena.nic.abi.IbvConstants.EBUSY;
import static io.verbena.nic.abi.IbvConstants.EIO;
import static io.verbena.nic.abi.IbvConstants.ENOMEM;
import static io.verbena.nic.abi.IbvConstants.ENOSYS;
import static io.verbena.nic.abi.IbvConstants.EOPNOTSUPP;
import static io.verbena.nic.abi.IbvConstants.EPERM;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbena.verbs.VerbsException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;

/**
 * Calls C functions. Their arguments are integers and addresses, which x86-64 and AArch64 pass in
 * registers, so one shape serves them all.
 */
public final class NativeCalls {
  private static final int ARGUMENTS = 6;
  private static final MethodHandle WITH_ERRNO =
      link(ARGUMENTS, Linker.Option.captureCallState("errno"));
  private static final MethodHandle BARE = link(4);
  private static final MemoryLayout STATE = Linker.Option.captureStateLayout();
  private static final long ERRNO =
      STATE.byteOffset(MemoryLayout.PathElement.groupElement("errno"));

  /** What a function returned, and the errno that it left. */
  public record Result(long value, int errno) {
    /** For a function that returns a pointer: that, or else a refusal to {@code what}. */
    public long pointer(String what) {
      if (value == 0) {
        throw refusal(what, errno);
      }
      return value;
    }

    /** For a function that returns 0, or else an errno or a negative number. */
    public int error() {
      return (int) value < 0 ? errno : (int) value;
    }

    public void check(String what) {
      if ((int) value != 0) {
        throw refusal(what, error());
      }
    }
  }

  private NativeCalls() {}

  private static MethodHandle link(int arguments, Linker.Option... options) {
    MemoryLayout[] longs = new MemoryLayout[arguments];
    Arrays.fill(longs, JAVA_LONG);
    return Linker.nativeLinker().downcallHandle(FunctionDescriptor.of(JAVA_LONG, longs), options);
  }

  /** Calls a function. One that a provider has left null fails with EOPNOTSUPP. */
  public static Result call(MemorySegment function, long... arguments) {
    if (function.address() == 0) {
      throw new VerbsException(
          VerbsException.Reason.UNSUPPORTED, "The device's libibverbs provider lacks this verb.");
    }
    long[] a = Arrays.copyOf(arguments, ARGUMENTS);
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment state = arena.allocate(STATE);
      long value =
          (long) WITH_ERRNO.invokeExact(function, state, a[0], a[1], a[2], a[3], a[4], a[5]);
      return new Result(value, state.get(JAVA_INT, ERRNO));
    } catch (Throwable t) {
      throw new IllegalStateException("A call to a C library threw", t);
    }
  }

  /** For the data path: it allocates nothing, and gives no errno. */
  public static int bare(MemorySegment function, long a, long b, long c, long d) {
    try {
      return (int) (long) BARE.invokeExact(function, a, b, c, d);
    } catch (Throwable t) {
      throw new IllegalStateException("A call to a C library threw", t);
    }
  }

  public static String describe(int errno) {
    return Struct.stringAt(RdmaLibrary.C.call("strerror", errno).value());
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
        reason, "Cannot %s: the driver says \"%s\".%s".formatted(what, describe(errno), advice));
  }
}
