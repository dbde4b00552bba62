package io.verbena.sm.umad;

import static io.verbena.linux.Errno.EAGAIN;
import static io.verbena.linux.Errno.ENOSPC;
import static io.verbena.linux.Errno.ETIMEDOUT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbena.linux.Libc;
import io.verbena.linux.NativeCalls;
import io.verbena.linux.NativeLibrary;
import io.verbena.linux.StructValue;
import io.verbena.linux.UmadAbi;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SmpFields;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.MadPort;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A port of this host, opened through libibumad. Stop receiving before closing it. */
public final class UmadPort implements MadPort {
  private static final String LIBRARY = "libibumad.so.3";

  /** A signal fails one wait. Only a port that is gone fails them all. */
  private static final int MAX_FAILURES = 100;

  /**
   * With this many responses on their way, the receiver naps and then takes a batch. Being woken
   * for each costs more than the MAD itself.
   */
  private static final int BATCH_THRESHOLD = 16;

  private static final long NAP_NANOS = 300_000;
  private static final int PATH_BYTES = 256;

  private final NativeLibrary umad;
  private final HostIbPort local;
  private final int port;
  private final int directedAgent;
  private final int lidRoutedAgent;
  private final int saAgent;
  private final int issm;
  private final MemorySegment length = Arena.ofAuto().allocate(JAVA_INT);
  private final AtomicInteger awaited = new AtomicInteger();
  private Buffer out = Buffer.of(Mad.LENGTH);
  private Buffer in = Buffer.of(Mad.LENGTH);
  private int failures;
  private boolean closed;

  private UmadPort(NativeLibrary umad, HostIbPort local, int port, long adapter)
      throws IOException {
    this.umad = umad;
    this.local = local;
    this.port = port;
    // The length of the header is final only once a port is open.
    if (umad.call("umad_size") != UmadHeader.LENGTH) {
      throw new IOException("The kernel's ib_umad is too old: it does not pass P_Key indexes.");
    }
    directedAgent = register(SmpFields.DIRECTED_ROUTE, SmpFields.CLASS_VERSION, 0, SMP_METHODS);
    lidRoutedAgent = register(SmpFields.LID_ROUTED, SmpFields.CLASS_VERSION, 0, SMP_METHODS);
    saAgent = register(SaFields.MGMT_CLASS, SaFields.CLASS_VERSION, 1, SA_METHODS);
    issm = claim(adapter);
  }

  /** Opens the port with this GUID, or for 0 the first InfiniBand port that has a link. */
  public static UmadPort open(long guid) throws IOException {
    NativeLibrary umad = NativeLibrary.load(LIBRARY).orElse(null);
    if (umad == null) {
      throw new IOException(
          "Cannot load " + LIBRARY + ". Install rdma-core's libibumad (apt install libibumad3).");
    }
    HostIbPort local = HostIbPort.choose(HostIbPort.all(umad), guid);
    try (Arena arena = Arena.ofConfined()) {
      long adapter = arena.allocateFrom(local.adapter()).address();
      int port = umad.call("umad_open_port", adapter, local.number());
      if (port < 0) {
        throw new IOException(
            "Cannot open %s: %s. A subnet manager needs ib_umad loaded, and as a rule root."
                .formatted(local, Libc.describe(-port)));
      }
      try {
        return new UmadPort(umad, local, port, adapter);
      } catch (IOException e) {
        umad.call("umad_close_port", port);
        throw e;
      }
    }
  }

  private int register(int mgmtClass, int version, int rmpp, List<Integer> methods)
      throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      long bits = methods.stream().mapToLong(method -> 1L << method).sum();
      long mask = arena.allocateFrom(JAVA_LONG, bits, 0).address();
      int agent = umad.call("umad_register", port, mgmtClass, version, rmpp, mask);
      if (agent < 0) {
        throw new IOException(
            "Cannot serve class 0x%02x on %s: %s. Is another subnet manager running on this port?"
                .formatted(mgmtClass, local, Libc.describe(-agent)));
      }
      return agent;
    }
  }

  /** The port has IsSM for as long as its issm device is open. */
  private int claim(long adapter) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      long path = arena.allocate(PATH_BYTES).address();
      int result = umad.call("umad_get_issm_path", adapter, local.number(), path, PATH_BYTES);
      if (result >= 0) {
        // Under ibsim, only its preloaded open() knows the device.
        int flags = Libc.O_RDWR | Libc.O_NONBLOCK | Libc.O_CLOEXEC;
        int fd = (int) NativeCalls.call(Libc.interposed("open"), path, flags);
        result = fd < 0 ? -NativeCalls.errno() : fd;
      }
      if (result == -EAGAIN) {
        throw new IOException("Another subnet manager is running on " + local + ".");
      } else if (result < 0) {
        throw new IOException(
            "Cannot open the issm device of %s: %s.".formatted(local, Libc.describe(-result)));
      }
      return result;
    }
  }

  @Override
  public long guid() {
    return local.guid();
  }

  @Override
  public synchronized void send(byte[] message, MadPeer to, int timeoutMillis) throws IOException {
    if (closed) {
      throw new IOException(local + " is closed.");
    }
    if (message.length > out.capacity()) {
      out = Buffer.of(message.length);
    }
    out.bytes.put(0, UmadHeader.addressedTo(to)).put(UmadHeader.LENGTH, message);
    int agent =
        switch (Mad.MGMT_CLASS.get(message)) {
          case SmpFields.DIRECTED_ROUTE -> directedAgent;
          case SmpFields.LID_ROUTED -> lidRoutedAgent;
          default -> saAgent;
        };
    if (timeoutMillis > 0) {
      awaited.incrementAndGet();
    }
    int result = umad.call("umad_send", port, agent, out.address, message.length, timeoutMillis, 0);
    if (result < 0) {
      throw new IOException("Cannot send on %s: %s.".formatted(local, Libc.describe(-result)));
    }
  }

  @Override
  public @Nullable Received receive(int timeoutMillis) throws IOException {
    Received received = read(0);
    if (received == null && awaited.get() >= BATCH_THRESHOLD) {
      LockSupport.parkNanos(NAP_NANOS);
      received = read(0);
    }
    if (received == null) {
      received = read(timeoutMillis);
    }
    if (received == null) {
      awaited.set(0);
    } else if (awaited.get() > 0) {
      awaited.decrementAndGet();
    }
    return received;
  }

  private @Nullable Received read(int timeoutMillis) throws IOException {
    length.set(JAVA_INT, 0, in.capacity());
    int result = umad.call("umad_recv", port, in.address, length.address(), timeoutMillis);
    int received = length.get(JAVA_INT, 0);
    if (result == -ENOSPC && received > in.capacity()) {
      in = Buffer.of(received); // The kernel has kept the message.
      return read(timeoutMillis);
    }
    if (result >= 0 || result == -ETIMEDOUT) {
      failures = 0;
    } else if (result != -EAGAIN && ++failures == MAX_FAILURES) {
      throw new IOException("Cannot receive on %s: %s.".formatted(local, Libc.describe(-result)));
    }
    if (result < 0) {
      return null;
    }
    byte[] message = new byte[Math.max(received, Mad.LENGTH)];
    in.bytes.get(UmadHeader.LENGTH, message, 0, received);
    StructValue header = UmadAbi.HEADER.read(in.bytes, 0);
    // A status marks a MAD of our own, handed back because no response came.
    return new Received(message, UmadHeader.source(header), header.get("status") != 0);
  }

  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      NativeCalls.call(Libc.interposed("close"), issm);
      umad.call("umad_close_port", port);
    }
  }

  @Override
  public String toString() {
    return local.toString();
  }

  /** Native memory for a header and a message. */
  private record Buffer(long address, ByteBuffer bytes, int capacity) {
    static Buffer of(int capacity) {
      MemorySegment segment = Libc.allocate((long) UmadHeader.LENGTH + capacity);
      return new Buffer(segment.address(), segment.asByteBuffer(), capacity);
    }
  }
}
