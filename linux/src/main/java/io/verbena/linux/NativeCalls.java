package io.verbena.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;

/**
 * Calls C functions of up to six integers and addresses. x86-64 and AArch64 pass those in
 * registers, so one signature serves every function; linking each would take most of the start-up.
 * The caller casts a result to the width that the function returns.
 */
public final class NativeCalls {
  private static final FunctionDescriptor SIGNATURE =
      FunctionDescriptor.of(
          JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
  private static final MethodHandle WITH_ERRNO =
      Linker.nativeLinker().downcallHandle(SIGNATURE, Linker.Option.captureCallState("errno"));
  private static final MethodHandle BARE = Linker.nativeLinker().downcallHandle(SIGNATURE);
  private static final MemoryLayout STATE = Linker.Option.captureStateLayout();
  private static final long ERRNO =
      STATE.byteOffset(MemoryLayout.PathElement.groupElement("errno"));
  private static final ThreadLocal<MemorySegment> STATES =
      ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(STATE));

  private NativeCalls() {}

  /** Calls a function, and keeps its errno for {@link #errno}. */
  public static long call(MemorySegment function, long... arguments) {
    long[] a = Arrays.copyOf(arguments, 6);
    return call(function, a[0], a[1], a[2], a[3], a[4], a[5]);
  }

  /** Calls a function without an array of arguments, and keeps its errno. */
  public static long call(MemorySegment function, long a, long b, long c, long d, long e, long f) {
    try {
      return (long) WITH_ERRNO.invokeExact(function, STATES.get(), a, b, c, d, e, f);
    } catch (Throwable t) {
      throw new IllegalStateException("A call to a C library threw", t);
    }
  }

  /** The errno that this thread's last {@code call} left. */
  public static int errno() {
    return STATES.get().get(JAVA_INT, ERRNO);
  }

  /** Calls a function on the data path. Capturing the errno may allocate, so this call does not. */
  public static int bare(MemorySegment function, long a, long b, long c, long d, long e) {
    return bare(function, a, b, c, d, e, 0);
  }

  public static int bare(MemorySegment function, long a, long b, long c, long d, long e, long f) {
    try {
      return (int) (long) BARE.invokeExact(function, a, b, c, d, e, f);
    } catch (Throwable t) {
      throw new IllegalStateException("A call to a C library threw", t);
    }
  }
}
