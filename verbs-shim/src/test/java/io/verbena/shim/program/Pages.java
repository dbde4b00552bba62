package io.verbena.shim.program;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.linux.Libc;
import java.lang.foreign.MemorySegment;

/** Pages of this JVM, which stands in for a program. */
final class Pages implements AutoCloseable {
  static final int PAGE = Libc.call("getpagesize");
  static final int NONE = 0;
  static final int READ = 1;
  static final int READ_WRITE = 3;

  private static final int PRIVATE_ANONYMOUS = 0x22;

  final MemorySegment memory =
      MemorySegment.ofAddress(
              Libc.callLong("mmap", 0, 4L * PAGE, READ_WRITE, PRIVATE_ANONYMOUS, -1, 0))
          .reinterpret(4L * PAGE);

  long address(int page) {
    return memory.address() + (long) page * PAGE;
  }

  void protect(int page, int protection) {
    assertThat(Libc.call("mprotect", address(page), PAGE, protection)).isZero();
  }

  @Override
  public void close() {
    Libc.call("munmap", memory.address(), memory.byteSize());
  }
}
