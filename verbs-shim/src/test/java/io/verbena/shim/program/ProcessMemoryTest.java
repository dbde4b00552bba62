package io.verbena.shim.program;

import static io.verbena.shim.program.Pages.PAGE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.linux.Libc;
import io.verbena.memory.Memory;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Each way is the only one that its memory has, so neither can hide a fault of the other. */
@EnabledOnOs(OS.LINUX)
@ParameterizedClass
@EnumSource(ProcessMemoryTest.Way.class)
class ProcessMemoryTest {
  private static final int O_RDWR = 2;

  enum Way {
    PROCESS_VM,
    PROC_MEM
  }

  @AutoClose private final Pages pages = new Pages();
  private final MemorySegment own = Libc.allocate(pages.memory.byteSize());
  private final Random random = new Random(2);
  private final OwnProcess daemon = new OwnProcess();
  private final ClientProcess process;
  private final RegionMemory memory;
  private boolean closed;

  ProcessMemoryTest(Way way) {
    int pagemap = Libc.open("/proc/self/pagemap", 0);
    process =
        way == Way.PROCESS_VM
            ? daemon.open((int) ProcessHandle.current().pid(), -1, pagemap)
            : daemon.open(0, Libc.open("/proc/self/mem", O_RDWR), pagemap);
    memory = process.regions().add(0, Long.MAX_VALUE, false);
    pages.memory.fill((byte) 0);
  }

  @AfterEach
  void close() {
    if (!closed) {
      closed = true;
      Libc.close(process.regions().descriptor());
      process.close();
    }
  }

  private MemorySegment randomBytes(long length) {
    byte[] bytes = new byte[(int) length];
    random.nextBytes(bytes);
    return MemorySegment.ofArray(bytes);
  }

  @Test
  void moreCopiesThanOneCallTakesAllLand() {
    own.copyFrom(randomBytes(own.byteSize()));
    MemorySegment expected = MemorySegment.ofArray(new byte[(int) own.byteSize()]);
    for (int at = 0; at < own.byteSize() - 8; ) {
      int length = 1 + random.nextInt(6);
      int from = random.nextInt(PAGE);
      memory.write(pages.address(0) + at, own, from, length);
      MemorySegment.copy(own, from, expected, at, length);
      at += length + random.nextInt(2);
    }
    memory.commit();
    assertThat(pages.memory.mismatch(expected)).isEqualTo(-1);

    memory.read(pages.address(0), own, 0, 100);
    memory.read(pages.address(0) + 100, own, 100, (int) own.byteSize() - 100);
    memory.commit();
    assertThat(own.mismatch(expected)).isEqualTo(-1);
  }

  @Test
  void bytesOnTheHeapAreWrittenToo() {
    MemorySegment heap = randomBytes(400);
    for (int at = 0; at < 400; at += 40) {
      memory.writeLast(pages.address(0) + at, heap, at, 40);
    }
    memory.commit();
    assertThat(pages.memory.asSlice(0, 400).toArray(JAVA_BYTE)).isEqualTo(heap.toArray(JAVA_BYTE));
  }

  @Test
  void atomicsReturnTheOldValue() {
    long at = pages.address(1);
    pages.memory.set(JAVA_LONG, PAGE, 5);
    assertThat(memory.fetchAndAdd(at, -6)).isEqualTo(5);
    assertThat(memory.compareAndSwap(at, 8, 0, 7)).isEqualTo(-1);
    assertThat(memory.compareAndSwap(at, 8, -1, 9)).isEqualTo(-1);
    assertThat(pages.memory.get(JAVA_LONG, PAGE)).isEqualTo(9);
  }

  /** Page 0 is never mapped. */
  @Test
  void unmappedMemoryFailsTheBatchAndNotTheNext() {
    assertThatThrownBy(() -> memory.load(8, 8)).isInstanceOf(Memory.Absent.class);
    daemon.jobs.remove().run();
    memory.write(pages.address(0), own, 0, 8);
    memory.write(8, own, 0, 8);
    assertThatThrownBy(memory::commit)
        .isInstanceOf(Memory.Gone.class)
        .hasMessageContaining("unmapped");
    assertThatThrownBy(() -> memory.load(8, 8)).isInstanceOf(Memory.Gone.class);
    memory.store(pages.address(0), 8, 3);
    assertThat(pages.memory.get(JAVA_LONG, 0)).isEqualTo(3);
  }

  @Test
  void nothingIsWrittenOnceTheProcessHasEnded() {
    close();
    assertThatThrownBy(() -> memory.store(pages.address(0), 8, 3))
        .isInstanceOf(Memory.Gone.class)
        .hasMessageContaining("has ended");
    assertThat(pages.memory.get(JAVA_LONG, 0)).isZero();
  }

  @Test
  void aPageThatIsNotResidentIsFetchedByTheConductorBeforeAnythingIsWritten() {
    int discard = 4;
    assertThat(Libc.call("madvise", pages.address(1), PAGE, discard)).isZero();
    List<String> retries = new ArrayList<>();

    assertThatThrownBy(() -> memory.store(pages.address(1), 8, 3))
        .isInstanceOfSatisfying(
            Memory.Absent.class, absent -> absent.whenPresent(() -> retries.add("now")));
    assertThat(retries).isEmpty();
    daemon.jobs.remove().run();

    assertThat(retries).containsExactly("now");
    assertThat(memory.fetchAndAdd(pages.address(1), 3)).isZero();
  }

  @Test
  void aRegionLosesOnlyWhatIsUnmapped() {
    memory.revoke(pages.address(1), pages.address(2));

    assertThatThrownBy(() -> memory.write(pages.address(1) - 4, own, 0, 8))
        .isInstanceOf(Memory.Gone.class)
        .hasMessageContaining("0x%x was unmapped", pages.address(1));
    memory.store(pages.address(1) - 8, 8, 1);
    memory.store(pages.address(2), 8, 2);
    assertThat(pages.memory.asSlice(PAGE - 8, PAGE + 16).toArray(JAVA_LONG))
        .startsWith(1, 0)
        .endsWith(0, 2);
  }
}
