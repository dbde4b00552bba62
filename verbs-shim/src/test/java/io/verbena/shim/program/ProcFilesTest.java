package io.verbena.shim.program;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.linux.Libc;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class ProcFilesTest {
  private static int check(String... paths) {
    List<Integer> descriptors = Stream.of(paths).map(path -> Libc.open(path, 0)).toList();
    try {
      assertThat(descriptors).allMatch(fd -> fd >= 0);
      return ProcFiles.check(descriptors);
    } finally {
      descriptors.forEach(Libc::close);
    }
  }

  @Test
  void aProcessesOwnFilesPass() {
    assertThat(check("/proc/self/maps", "/proc/self/mem", "/proc/self/pagemap")).isEqualTo(3);
  }

  @Test
  void anotherFileOfProcIsRefused() {
    assertThatThrownBy(() -> check("/proc/self/maps", "/proc/self/comm"))
        .hasMessageContaining("/proc/self/mem is something else");
  }

  @Test
  void aFileThatOnlyHasTheRightNameIsRefused(@TempDir Path directory) throws IOException {
    Path file = Files.createFile(Files.createDirectory(directory.resolve("1")).resolve("maps"));
    assertThatThrownBy(() -> check(file.toString()))
        .hasMessageContaining("/proc/self/maps is something else");
  }
}
