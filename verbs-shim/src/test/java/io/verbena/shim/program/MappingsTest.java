package io.verbena.shim.program;

import static io.verbena.shim.program.Pages.PAGE;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class MappingsTest {
  @AutoClose private final Pages pages = new Pages();
  @TempDir private Path directory;
  private ProcessMappings mappings = new ProcessMappings(Libc.open("/proc/self/maps", 0));

  @AfterEach
  void close() {
    mappings.close();
  }

  private void readFrom(Path file) {
    mappings.close();
    mappings = new ProcessMappings(Libc.open(file.toString(), 0));
  }

  private void assertRefused(long start, long length, boolean writable, String why) {
    assertThatThrownBy(() -> mappings.check(start, length, writable))
        .isInstanceOf(ErrnoException.class)
        .hasMessageContaining(why);
  }

  @Test
  void everyPageOfARangeCountsAsItIsNow() {
    assertThatCode(() -> mappings.check(pages.address(0), 4L * PAGE, true))
        .doesNotThrowAnyException();
    pages.protect(2, Pages.READ);
    mappings.check(pages.address(0), 4L * PAGE, false);
    mappings.check(pages.address(0), 2L * PAGE, true);
    assertRefused(
        pages.address(0), 2L * PAGE + 1, true, "0x%x is read-only".formatted(pages.address(2)));
    pages.protect(3, Pages.NONE);
    assertRefused(pages.address(0), 4L * PAGE, false, "cannot be read");
  }

  @Test
  void aHoleOrTheEndOfTheMapIsNamed() throws IOException {
    readFrom(Files.writeString(directory.resolve("maps"), "1000-2000 rw-p\n3000-4000 rw-p\n"));
    assertRefused(0x1800, 0x2000, true, "Nothing is mapped at 0x2000");
    assertRefused(0x3000, 0x1001, true, "Nothing is mapped at 0x4000");
  }

  @Test
  void rangesThatWrapAreRefused() {
    assertRefused(-PAGE, 2L * PAGE, false, "outside any process");
    assertRefused(pages.address(0), -1, false, "outside any process");
    assertRefused(pages.address(0), Long.MAX_VALUE, false, "outside any process");
  }

  @Test
  void anotherFileInPlaceOfTheMapIsRefusedHoweverLong() throws IOException {
    readFrom(Path.of("/dev/zero"));
    assertRefused(PAGE, 1, false, "is something else");
    readFrom(Files.writeString(directory.resolve("maps"), "nonsense\n"));
    assertRefused(PAGE, 1, false, "is something else");
    readFrom(directory.resolve("missing"));
    assertRefused(PAGE, 1, false, "Is /proc mounted");
  }
}
