package io.verbena.sm.umad;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.MadPort;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A port of this host, opened through libibumad. Stop receiving before closing it. */
public final class UmadPort implements MadPort {
  private static final int SA_CLASS = 0x03;
  private static final int SA_VERSION = 2;

  /** Get, Set, GetTable, GetTraceTable, GetMulti and Delete, a bit for each. */
  private static final long SA_METHODS = 1 << Mad.METHOD_GET | 1 << Mad.METHOD_SET | 0xF << 0x12;

  private static final long SMP_METHODS =
      1 << Mad.METHOD_GET | 1 << Mad.METHOD_SET | 1 << SmpFields.METHOD_TRAP;

  private static final int EAGAIN = 11;
  private static final int ENOSPC = 28;
  private static final int ETIMEDOUT = 110;

  /** A signal fails one wait. Only a port that is gone fails them all. */
  private static final int MAX_FAILURES = 100;

  /**
   * With this many responses on their way, the receiver naps and then takes a batch. Being woken
   * for each costs more than the MAD itself.
   */
  private static final int MANY = 16;

  private static final long NAP_NANOS = 300_000;

  private final HostIbPort local;
  private final int port;
  private final int directedAgent;
  private final int lidRoutedAgent;
  private final int saAgent;
  private final int issm;
  private final MemorySegment length = Arena.ofAuto().allocate(JAVA_INT);
  private final AtomicInteger awaited = new AtomicInteger();
  private Buffer out = new Buffer(Mad.LENGTH);
  private Buffer in = new Buffer(Mad.LENGTH);
  private int failures;
  private boolean closed;

  private UmadPort(HostIbPort local, int port, MemorySegment adapter) throws IOException {
    this.local = local;
    this.port = port;
    if (Libibumad.headerLength() != UmadHeader.LENGTH) {
      throw new IOException("The kernel's ib_umad is too old: it does not pass P_Key indexes.");
    }
    directedAgent = register(SmpFields.DIRECTED_ROUTE, SmpFields.CLASS_VERSION, 0, SMP_METHODS);
    lidRoutedAgent = register(SmpFields.LID_ROUTED, SmpFields.CLASS_VERSION, 0, SMP_METHODS);
    saAgent = register(SA_CLASS, SA_VERSION, 1, SA_METHODS);
    issm = claim(adapter);
  }

  /** Opens the port with this GUID, or for 0 the first InfiniBand port that has a link. */
  public static UmadPort open(long guid) throws IOException {
    Libibumad.load();
    HostIbPort local = HostIbPort.choose(HostIbPort.all(), guid);
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment adapter = arena.allocateFrom(local.adapter());
      int port = Libibumad.openPort(adapter, local.number());
      if (port < 0) {
        throw new IOException(
            "Cannot open %s: %s. A subnet manager needs ib_umad loaded, and as a rule root."
                .formatted(local, Libibumad.reason(port)));
      }
      try {
        return new UmadPort(local, port, adapter);
      } catch (IOException e) {
        Libibumad.closePort(port);
        throw e;
      }
    }
  }

  private int register(int mgmtClass, int version, int rmpp, long methods) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment mask = arena.allocateFrom(JAVA_LONG, methods, 0);
      int agent = Libibumad.register(port, mgmtClass, version, rmpp, mask);
      if (agent < 0) {
        throw new IOException(
            "Cannot serve class 0x%02x on %s: %s. Is another subnet manager running on this port?"
                .formatted(mgmtClass, local, Libibumad.reason(agent)));
      }
      return agent;
    }
  }

  /** The port has IsSM for as long as its issm device is open. */
  private int claim(MemorySegment adapter) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment path = arena.allocate(256);
      int result = Libibumad.issmPath(adapter, local.number(), path);
      if (result >= 0) {
        result = Libibumad.open(path);
      }
      if (result == -EAGAIN) {
        throw new IOException("Another subnet manager is running on " + local + ".");
      } else if (result < 0) {
        throw new IOException(
            "Cannot open the issm device of %s: %s.".formatted(local, Libibumad.reason(result)));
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
      out = new Buffer(message.length);
    }
    UmadHeader.write(out.bytes, to);
    out.bytes.put(UmadHeader.LENGTH, message);
    int agent =
        switch (Mad.MGMT_CLASS.get(message)) {
          case SmpFields.DIRECTED_ROUTE -> directedAgent;
          case SmpFields.LID_ROUTED -> lidRoutedAgent;
          default -> saAgent;
        };
    if (timeoutMillis > 0) {
      awaited.incrementAndGet();
    }
    int result = Libibumad.send(port, agent, out.segment, message.length, timeoutMillis);
    if (result < 0) {
      throw new IOException("Cannot send on %s: %s.".formatted(local, Libibumad.reason(result)));
    }
  }

  @Override
  public @Nullable Received receive(int timeoutMillis) throws IOException {
    Received received = read(0);
    if (received == null && awaited.get() >= MANY) {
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
    int result = Libibumad.receive(port, in.segment, length, timeoutMillis);
    int received = length.get(JAVA_INT, 0);
    if (result == -ENOSPC && received > in.capacity()) {
      in = new Buffer(received); // The kernel has kept the message.
      return read(timeoutMillis);
    }
    if (result >= 0 || result == -ETIMEDOUT) {
      failures = 0;
    } else if (result != -EAGAIN && ++failures == MAX_FAILURES) {
      throw new IOException("Cannot receive on %s: %s.".formatted(local, Libibumad.reason(result)));
    }
    if (result < 0) {
      return null;
    }
    byte[] message = new byte[Math.max(received, Mad.LENGTH)];
    in.bytes.get(UmadHeader.LENGTH, message, 0, received);
    return new Received(message, UmadHeader.source(in.bytes), UmadHeader.timedOut(in.bytes));
  }

  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      Libibumad.close(issm);
      Libibumad.closePort(port);
    }
  }

  @Override
  public String toString() {
    return local.toString();
  }

  /** Native memory for a header and a message. */
  private static final class Buffer {
    final MemorySegment segment;
    final ByteBuffer bytes;

    Buffer(int capacity) {
      segment = Arena.ofAuto().allocate((long) UmadHeader.LENGTH + capacity, Long.BYTES);
      bytes = segment.asByteBuffer();
    }

    int capacity() {
      return bytes.capacity() - UmadHeader.LENGTH;
    }
  }
}
