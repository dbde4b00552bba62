package io.verbena.sm.umad;

import static io.verbena.linux.Errno.EAGAIN;

import io.verbena.linux.Libc;
import io.verbena.linux.NativeCalls;
import io.verbena.linux.NativeLibrary;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SmpFields;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.MadPort;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A port of this host, opened through libibumad. Stop receiving before closing it. */
public final class UmadPort implements MadPort {
  private static final String LIBRARY = "libibumad.so.3";

  /**
   * A kernel that is short of memory fails a few writes. A port that fails all for this long is
   * gone.
   */
  private static final long MAX_FAILING_NANOS = 10_000_000_000L;

  private static final int MIN_FAILED_SENDS = 16;

  /**
   * With this many responses on their way, the receiver naps and then takes a batch. Being woken
   * for each costs more than the MAD itself.
   */
  private static final int BATCH_THRESHOLD = 16;

  private static final long NAP_NANOS = 300_000;
  private static final int PATH_BYTES = 256;

  private final NativeLibrary umad;
  private final HostIbPort local;
  private final UmadDevice smi;

  /** The same as {@link #smi}, except on a multi-plane card. */
  private final UmadDevice gsi;

  private final Consumer<String> warnings;
  private final AtomicInteger awaited = new AtomicInteger();
  private int issm = -1;
  private long failedSends;
  private long failingSince;
  private boolean gsiFirst;
  private boolean closed;

  private UmadPort(NativeLibrary umad, long guid, Consumer<String> warnings) throws IOException {
    this.umad = umad;
    this.warnings = warnings;
    List<HostIbPort> all = HostIbPort.all(umad);
    local = HostIbPort.choose(all, guid);
    HostIbPort general = local.gsiAmong(all);
    smi = new UmadDevice(umad, local);
    try {
      gsi = general.equals(local) ? smi : new UmadDevice(umad, general);
    } catch (IOException e) {
      smi.close();
      throw e;
    }
  }

  /**
   * Opens the port with this GUID, or for 0 the first InfiniBand port that has a link.
   *
   * @param warnings hears of each run of failed sends
   */
  public static UmadPort open(long guid, Consumer<String> warnings) throws IOException {
    return open(library(), guid, warnings);
  }

  static UmadPort open(NativeLibrary umad, long guid, Consumer<String> warnings)
      throws IOException {
    UmadPort port = new UmadPort(umad, guid, warnings);
    try {
      port.smi.register(SmpFields.DIRECTED_ROUTE, SmpFields.CLASS_VERSION, SMP_METHODS);
      port.smi.register(SmpFields.LID_ROUTED, SmpFields.CLASS_VERSION, SMP_METHODS);
      port.gsi.register(SaFields.MGMT_CLASS, SaFields.CLASS_VERSION, SA_METHODS);
      port.issm = port.claim();
      return port;
    } catch (IOException e) {
      port.close();
      throw e;
    }
  }

  /** As {@link #open}, but it sets no IsSM and takes no requests, so an SM may be using it too. */
  public static UmadPort openAsClient(long guid, Consumer<String> warnings) throws IOException {
    return new UmadPort(library(), guid, warnings);
  }

  private static NativeLibrary library() throws IOException {
    NativeLibrary umad = NativeLibrary.load(LIBRARY).orElse(null);
    if (umad == null) {
      throw new IOException(
          "Cannot load " + LIBRARY + ". Install rdma-core's libibumad (apt install libibumad3).");
    }
    return umad;
  }

  /** The port has IsSM for as long as its issm device is open. */
  private int claim() throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      long adapter = arena.allocateFrom(local.adapter()).address();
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

  /** A message that the kernel does not take is lost, as it might be on the wire. */
  @Override
  public synchronized void send(byte[] message, MadPeer to, int timeoutMillis) throws IOException {
    if (closed) {
      throw new IOException(local + " is closed.");
    }
    int mgmtClass = Mad.MGMT_CLASS.get(message);
    boolean smp = mgmtClass == SmpFields.DIRECTED_ROUTE || mgmtClass == SmpFields.LID_ROUTED;
    if (timeoutMillis > 0) {
      awaited.incrementAndGet();
    }
    try {
      (smp ? smi : gsi).send(message, to, timeoutMillis);
      failedSends = 0;
    } catch (IOException e) {
      if (failedSends++ == 0) {
        failingSince = System.nanoTime();
        warnings.accept(e.getMessage() + " The MAD counts as lost.");
      } else if (failedSends > MIN_FAILED_SENDS
          && System.nanoTime() - failingSince > MAX_FAILING_NANOS) {
        throw e;
      }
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
    if (gsi.equals(smi)) {
      return smi.read(timeoutMillis);
    }
    if (timeoutMillis > 0) {
      smi.awaitEither(gsi, timeoutMillis);
    }
    // They take turns, so that a flood of SA requests holds up no SMP.
    gsiFirst = !gsiFirst;
    Received received = (gsiFirst ? gsi : smi).read(0);
    return received != null ? received : (gsiFirst ? smi : gsi).read(0);
  }

  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      if (issm >= 0) {
        NativeCalls.call(Libc.interposed("close"), issm);
      }
      smi.close();
      if (!gsi.equals(smi)) {
        gsi.close();
      }
    }
  }

  @Override
  public String toString() {
    return local.toString();
  }
}
