package io.verbena.sm.umad;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;

/** The functions of libibumad and libc that a port needs. Each returns -errno when it fails. */
final class Libibumad {
  private static final String NAME = "libibumad.so.3";
  private static final Linker LINKER = Linker.nativeLinker();
  private static final int READ_WRITE = 0x2;
  private static final int NONBLOCKING = 0x800;
  private static final int CLOSE_ON_EXEC = 0x80000;

  private Libibumad() {}

  /** Call this first: it turns a missing library into advice. */
  static void load() throws IOException {
    try {
      var _ = SymbolLookup.libraryLookup(NAME, Arena.global());
    } catch (IllegalArgumentException e) {
      throw new IOException(
          "Cannot load " + NAME + ". Install rdma-core's libibumad (apt install libibumad3).", e);
    }
  }

  static int adapterNames(MemorySegment names, int max) {
    return call(umad("umad_get_cas_names", ADDRESS, JAVA_INT), names, max);
  }

  static int portGuids(MemorySegment adapter, MemorySegment guids, int max) {
    return call(umad("umad_get_ca_portguids", ADDRESS, ADDRESS, JAVA_INT), adapter, guids, max);
  }

  static int getPort(MemorySegment adapter, int number, MemorySegment port) {
    return call(umad("umad_get_port", ADDRESS, JAVA_INT, ADDRESS), adapter, number, port);
  }

  static void releasePort(MemorySegment port) {
    call(umad("umad_release_port", ADDRESS), port);
  }

  static int issmPath(MemorySegment adapter, int number, MemorySegment path) {
    return call(
        umad("umad_get_issm_path", ADDRESS, JAVA_INT, ADDRESS, JAVA_INT),
        adapter,
        number,
        path,
        (int) path.byteSize());
  }

  static int openPort(MemorySegment adapter, int number) {
    return call(umad("umad_open_port", ADDRESS, JAVA_INT), adapter, number);
  }

  static void closePort(int port) {
    call(umad("umad_close_port", JAVA_INT), port);
  }

  /** The length of the header before each MAD. It is final only once a port is open. */
  static int headerLength() {
    return call(umad("umad_size"));
  }

  static int register(int port, int mgmtClass, int version, int rmpp, MemorySegment methods) {
    return call(
        umad("umad_register", JAVA_INT, JAVA_INT, JAVA_INT, JAVA_BYTE, ADDRESS),
        port,
        mgmtClass,
        version,
        (byte) rmpp,
        methods);
  }

  static int send(int port, int agent, MemorySegment buffer, int length, int timeoutMillis) {
    try {
      return (int) Traffic.SEND.invokeExact(port, agent, buffer, length, timeoutMillis, 0);
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }

  static int receive(int port, MemorySegment buffer, MemorySegment length, int timeoutMillis) {
    try {
      return (int) Traffic.RECEIVE.invokeExact(port, buffer, length, timeoutMillis);
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }

  /** Opens a device, without waiting for another process to give it up. */
  static int open(MemorySegment path) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
      MethodHandle open =
          LINKER.downcallHandle(
              interposed("open"),
              FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT),
              Linker.Option.captureCallState("errno"),
              Linker.Option.firstVariadicArg(2));
      int descriptor = call(open, state, path, READ_WRITE | NONBLOCKING | CLOSE_ON_EXEC);
      long errno =
          Linker.Option.captureStateLayout()
              .byteOffset(MemoryLayout.PathElement.groupElement("errno"));
      return descriptor >= 0 ? descriptor : -state.get(JAVA_INT, errno);
    }
  }

  static void close(int descriptor) {
    call(
        LINKER.downcallHandle(interposed("close"), FunctionDescriptor.of(JAVA_INT, JAVA_INT)),
        descriptor);
  }

  /** The system's words for what a function returned. */
  static String reason(int result) {
    MemorySegment text =
        (MemorySegment)
            invoke(
                LINKER.downcallHandle(
                    interposed("strerror"), FunctionDescriptor.of(ADDRESS, JAVA_INT)),
                -result);
    return text.reinterpret(Integer.MAX_VALUE).getString(0);
  }

  /** A libc function as a C program would get it. The JDK's own lookup passes over a preload. */
  private static MemorySegment interposed(String name) {
    try (Arena arena = Arena.ofConfined()) {
      MethodHandle dlsym =
          LINKER.downcallHandle(
              LINKER.defaultLookup().findOrThrow("dlsym"),
              FunctionDescriptor.of(ADDRESS, ADDRESS, ADDRESS));
      return (MemorySegment) invoke(dlsym, MemorySegment.NULL, arena.allocateFrom(name));
    }
  }

  private static MethodHandle umad(String name, MemoryLayout... arguments) {
    return LINKER.downcallHandle(
        SymbolLookup.libraryLookup(NAME, Arena.global()).findOrThrow(name),
        FunctionDescriptor.of(JAVA_INT, arguments));
  }

  private static int call(MethodHandle function, Object... arguments) {
    return (int) invoke(function, arguments);
  }

  private static Object invoke(MethodHandle function, Object... arguments) {
    try {
      return function.invokeWithArguments(arguments);
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }

  /** The two functions that run for every MAD, as constants for the compiler. */
  private static final class Traffic {
    static final MethodHandle SEND =
        umad("umad_send", JAVA_INT, JAVA_INT, ADDRESS, JAVA_INT, JAVA_INT, JAVA_INT);
    static final MethodHandle RECEIVE = umad("umad_recv", JAVA_INT, ADDRESS, ADDRESS, JAVA_INT);
  }
}
