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
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.MadPort.Received;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One open umad device and its agents. One thread at a time may send, and one may read. */
final class UmadDevice implements AutoCloseable {
  /** A signal fails one wait. Only a port that is gone fails them all. */
  private static final int MAX_FAILURES = 100;

  private final NativeLibrary umad;
  private final HostIbPort local;
  private final int port;
  private final Map<Integer, Integer> agentsByClass = new HashMap<>();
  private final MemorySegment length = Arena.ofAuto().allocate(JAVA_INT);
  private Buffer out = Buffer.of(Mad.LENGTH);
  private Buffer in = Buffer.of(Mad.LENGTH);
  private int failures;

  UmadDevice(NativeLibrary umad, HostIbPort local) throws IOException {
    this.umad = umad;
    this.local = local;
    try (Arena arena = Arena.ofConfined()) {
      long adapter = arena.allocateFrom(local.adapter()).address();
      port = umad.call("umad_open_port", adapter, local.number());
    }
    if (port < 0) {
      throw new IOException(
          "Cannot open %s: %s. A subnet manager needs ib_umad loaded, and as a rule root."
              .formatted(local, Libc.describe(-port)));
    }
    // The length of the header is final only once a port is open.
    if (umad.call("umad_size") != UmadHeader.LENGTH) {
      close();
      throw new IOException("The kernel's ib_umad is too old: it does not pass P_Key indexes.");
    }
  }

  /** Asks for the requests of a class that have these methods, and for responses to our own. */
  int register(int mgmtClass, int version, List<Integer> methods) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      long bits = methods.stream().mapToLong(method -> 1L << method).sum();
      long mask = bits == 0 ? 0 : arena.allocateFrom(JAVA_LONG, bits, 0).address();
      int rmpp = mgmtClass == SaFields.MGMT_CLASS ? 1 : 0;
      int agent = umad.call("umad_register", port, mgmtClass, version, rmpp, mask);
      if (agent < 0) {
        throw new IOException(
            "Cannot serve class 0x%02x on %s: %s. Is another subnet manager running on this port?"
                .formatted(mgmtClass, local, Libc.describe(-agent)));
      }
      agentsByClass.put(mgmtClass, agent);
      return agent;
    }
  }

  /** Sends a message, as a mere client if its class is new. */
  void send(byte[] message, MadPeer to, int timeoutMillis) throws IOException {
    int mgmtClass = Mad.MGMT_CLASS.get(message);
    Integer known = agentsByClass.get(mgmtClass);
    int agent =
        known != null ? known : register(mgmtClass, Mad.CLASS_VERSION.get(message), List.of());
    if (message.length > out.capacity()) {
      out = Buffer.of(message.length);
    }
    out.bytes.put(0, UmadHeader.addressedTo(to)).put(UmadHeader.LENGTH, message);
    if (umad.call("umad_send", port, agent, out.address, message.length, timeoutMillis, 0) < 0) {
      // The result is EIO whatever the cause.
      throw new IOException(
          "Cannot send on %s: %s.".formatted(local, Libc.describe(NativeCalls.errno())));
    }
  }

  @Nullable Received read(int timeoutMillis) throws IOException {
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

  /** Waits until this device or the other has something to read, or the time is up. */
  void awaitEither(UmadDevice other, int timeoutMillis) {
    try (Arena arena = Arena.ofConfined()) {
      // Each pollfd is a descriptor and two shorts, of which the first is the events.
      MemorySegment fds = arena.allocateFrom(JAVA_INT, descriptor(), 0, other.descriptor(), 0);
      fds.set(ValueLayout.JAVA_SHORT, 4, (short) Libc.POLLIN);
      fds.set(ValueLayout.JAVA_SHORT, 12, (short) Libc.POLLIN);
      NativeCalls.call(Libc.interposed("poll"), fds.address(), 2, timeoutMillis);
    }
  }

  private int descriptor() {
    return umad.call("umad_get_fd", port);
  }

  @Override
  public void close() {
    umad.call("umad_close_port", port);
  }

  /** Native memory for a header and a message. */
  private record Buffer(long address, ByteBuffer bytes, int capacity) {
    static Buffer of(int capacity) {
      MemorySegment segment = Libc.allocate((long) UmadHeader.LENGTH + capacity);
      return new Buffer(segment.address(), segment.asByteBuffer(), capacity);
    }
  }
}
