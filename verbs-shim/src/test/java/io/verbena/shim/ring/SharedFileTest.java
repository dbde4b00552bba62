package io.verbena.shim.ring;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.linux.Errno;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import io.verbena.resource.DeviceLimits;
import io.verbena.shim.program.LibraryProtocol;
import io.verbena.verbs.Limit;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class SharedFileTest {
  private final ContextMemoryFile file = new ContextMemoryFile();

  @AfterEach
  void close() {
    Libc.close(file.descriptor());
    file.close();
  }

  @Test
  void partsNeverOverlapComeZeroedAndMergeWhenFreed() {
    Random random = new Random(1);
    MemorySegment first = file.allocate(1);
    file.free(first);
    List<MemorySegment> live = new ArrayList<>();
    for (int step = 0; step < 1000; step++) {
      if (live.isEmpty() || random.nextInt(5) < 3) {
        MemorySegment part = file.allocate(1 + random.nextInt(100_000));
        assertThat(live).allMatch(other -> other.asOverlappingSlice(part).isEmpty());
        assertThat(file.offsetOf(part)).isGreaterThanOrEqualTo(LibraryProtocol.CONTROL_BYTES);
        assertThat(part.get(JAVA_LONG, 0)).isZero();
        part.set(JAVA_LONG, 0, -1);
        live.add(part);
      } else {
        file.free(live.remove(random.nextInt(live.size())));
      }
    }
    live.forEach(file::free);
    assertThat(file.allocate(1L << 30).address() + (1L << 30))
        .isEqualTo(first.address() + first.byteSize());
  }

  @Test
  void aFullFileSaysSo() {
    assertThatThrownBy(() -> file.allocate(1L << 40))
        .isInstanceOfSatisfying(
            ErrnoException.class, e -> assertThat(e.errno()).isEqualTo(Errno.ENOMEM))
        .hasMessageContaining("MiB");
  }

  @Test
  void aProgramCannotShrinkItUnderTheDaemon() {
    assertThat(Libc.call("ftruncate", file.descriptor(), 0)).isEqualTo(-Errno.EPERM);
  }

  @Test
  void theControlPageHasRoomForEveryHandle() {
    assertThat(List.of(Limit.QUEUE_PAIRS, Limit.COMPLETION_QUEUES))
        .allMatch(limit -> DeviceLimits.of(limit) <= LibraryProtocol.MAX_HANDLES);
  }

  @Test
  void doorbellsAreAnsweredOnceWhateverIsRung() {
    ControlPage page = new ControlPage(file, () -> {});
    file.control().fill((byte) -1);
    List<Integer> rung = new ArrayList<>();
    page.answer(rung::add);
    assertThat(rung)
        .hasSize(LibraryProtocol.MAX_HANDLES)
        .isSorted()
        .endsWith(LibraryProtocol.MAX_HANDLES - 1);
    assertThat(page.hasRung()).isFalse();
    assertThat(List.of(page.disarm(5, false), page.disarm(5, true), page.disarm(6, false)))
        .containsExactly(true, false, true);
  }
}
