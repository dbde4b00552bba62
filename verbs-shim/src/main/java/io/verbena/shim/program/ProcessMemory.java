package io.verbena.shim.program;

import static io.verbena.linux.Errno.ENOSYS;
import static io.verbena.linux.Errno.EPERM;
import static io.verbena.linux.Errno.ESRCH;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbena.linux.Libc;
import io.verbena.memory.Memory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Another process's memory, by its own addresses. Nothing pins it, so any access may find it gone.
 */
public final class ProcessMemory {
  static final int REFUSED = -1;

  /** x86 keeps the kernel's separate copies in order. Elsewhere only a new system call does. */
  static final boolean ORDERED_STORES = Libc.AMD64;

  private static final MemorySegment READ_DIRECTLY = Libc.function("process_vm_readv");
  private static final MemorySegment WRITE_DIRECTLY = Libc.function("process_vm_writev");
  private static final MemorySegment READ_FILE = Libc.function("preadv");
  private static final MemorySegment WRITE_FILE = Libc.function("pwritev");

  private final int pid;
  private final ProcessCopyBatch transfers;
  private final MemorySegment word = Libc.allocate(Long.BYTES);
  private final int file;
  private volatile boolean direct;
  private volatile boolean ended;

  ProcessMemory(int pid, int file, ProcessCopyBatch transfers) {
    this.pid = pid;
    this.file = file;
    this.transfers = transfers;
    this.direct = pid > 0;
  }

  /** Whether the kernel refuses direct copies, as Yama does until the process gives leave. */
  public boolean needsLeave(long readable) {
    try (Arena arena = Arena.ofConfined()) {
      long local = arena.allocateFrom(JAVA_LONG, word.address(), 1).address();
      long remote = arena.allocateFrom(JAVA_LONG, readable, 1).address();
      return direct && Libc.call("process_vm_readv", pid, local, 1, remote, 1) == -EPERM;
    }
  }

  /**
   * From now on only the process's own descriptor is used. That reaches the memory which it was
   * opened on, whereas the process ID could come to mean a setuid program.
   */
  public void stopCopyingByPid() {
    direct = false;
  }

  /** Finds out ahead of the first copy what {@link #heedsProtection} is to say. */
  void learnWhetherDirect() {
    if (needsLeave(0)) {
      stopCopyingByPid();
    }
  }

  /** Whether a copy fails at a page that the process could not touch itself. */
  boolean heedsProtection() {
    return direct;
  }

  /**
   * Returns how many bytes it copied; or {@link #REFUSED} if the kernel does not allow it, now or
   * ever.
   */
  int copyDirectly(boolean write, long local, int locals, long remote, int remotes) {
    if (ended) {
      throw ended();
    }
    if (!direct) {
      return REFUSED;
    }
    int copied =
        Libc.bare(write ? WRITE_DIRECTLY : READ_DIRECTLY, pid, local, locals, remote, remotes);
    if (copied < 0) {
      // Nothing was copied, so the call can be made again to learn why.
      copied =
          Libc.call(
              write ? "process_vm_writev" : "process_vm_readv",
              pid,
              local,
              locals,
              remote,
              remotes);
      // ESRCH also means that only the main thread has ended, and then the file still works.
      direct = copied != -EPERM && copied != -ENOSYS && copied != -ESRCH;
    }
    return direct ? Math.max(0, copied) : REFUSED;
  }

  /** Returns how many bytes it copied. */
  int copyThroughFile(boolean write, long local, long locals, long address) {
    if (file < 0) {
      throw new Memory.Gone(
          "the kernel lets the daemon neither copy from the process nor open its /proc/self/mem");
    }
    int copied = Libc.bare(write ? WRITE_FILE : READ_FILE, file, local, locals, address, 0);
    if (copied == 0) {
      throw ended();
    }
    return Math.max(0, copied);
  }

  static Memory.Gone ended() {
    return new Memory.Gone("the process that registered it has ended");
  }

  public void read(long offset, MemorySegment to, long toOffset, int length) {
    transfers.add(this, false, offset, to, toOffset, length);
  }

  public void write(long offset, MemorySegment from, long fromOffset, int length) {
    transfers.add(this, true, offset, from, fromOffset, length);
  }

  void copyRun(
      boolean write, long offset, MemorySegment parts, long at, int length, int stride, int count) {
    for (int index = 0; index < count; index++) {
      transfers.add(
          this, write, offset + (long) index * length, parts, at + (long) index * stride, length);
    }
  }

  /** Copies at once, and leaves what is queued as it is. A write's last byte lands last. */
  void copyAside(boolean write, long address, MemorySegment own, long at, int length) {
    ProcessCopyBatch batch = transfers.aside();
    int head = write ? length - 1 : length;
    batch.add(this, write, address, own, at, head);
    if (write) {
      if (!ORDERED_STORES) {
        batch.flush();
      }
      batch.add(this, true, address + head, own, at + head, 1);
    }
    batch.commit();
  }

  /** Waits until a page is resident, if it can be. For the conductor. */
  void touch(long address) {
    try (Arena arena = Arena.ofConfined()) {
      long into = arena.allocate(1).address();
      long local = arena.allocateFrom(JAVA_LONG, into, 1).address();
      long remote = arena.allocateFrom(JAVA_LONG, address, 1).address();
      if (!ended && (!direct || Libc.call("process_vm_readv", pid, local, 1, remote, 1) < 0)) {
        Libc.call("pread", file, into, 1, address);
      }
    }
  }

  /** Reads at once. */
  public byte[] copyFrom(long address, int length) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment bytes = arena.allocate(length);
      read(address, bytes, 0, length);
      commit();
      return bytes.toArray(JAVA_BYTE);
    }
  }

  /** Writes at once. */
  public void copyTo(long address, byte[] bytes) {
    try (Arena arena = Arena.ofConfined()) {
      write(address, arena.allocateFrom(JAVA_BYTE, bytes), 0, bytes.length);
      commit();
    }
  }

  /** Takes 1 or 2 bytes too. Both our platforms are little-endian, so they are the low ones. */
  public long load(long offset, int width) {
    word.set(JAVA_LONG, 0, 0);
    read(offset, word, 0, width);
    commit();
    return word.get(JAVA_LONG, 0);
  }

  public void store(long offset, int width, long value) {
    word.set(JAVA_LONG, 0, value);
    write(offset, word, 0, width);
    commit();
  }

  void flush() {
    transfers.flush();
  }

  public void commit() {
    transfers.commit();
  }

  /** Its process ID may now be another's. */
  void end() {
    ended = true;
  }

  void close() {
    Libc.close(file);
  }
}
