package io.verbena.interop.preload;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.Sandbox;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Hosts that are as locked down as a container can be. */
@InSandbox
class ContainerTest {
  /** It has no entry in /etc/passwd, and the sandbox gives it no HOME. */
  private static final int ANYONE = 54321;

  /** The command is installed under /tmp, and so has to be mounted there again. */
  private static void lockDown(Sandbox host, String tmpOptions, String more) {
    host.prepare(
        """
        kit=$(dirname "$(type -P verbena)")
        mount --bind $kit /mnt
        mount -t tmpfs -o mode=1777 none /tmp
        mkdir -p $kit
        mount --bind -o ro /mnt $kit
        mount -o remount,%s /tmp
        mount -o remount,noexec /dev/shm
        mount -o remount,bind,ro /
        %s
        """
            .formatted(tmpOptions, more));
  }

  private static String runConfined(Sandbox host, String command) {
    return host.attemptAs(ANYONE, "confine " + command).output();
  }

  @ParameterizedTest
  @CsvSource({"ro, true", "noexec, true", "size=4k, echo >/tmp/filler"})
  void cAndJavaProgramsNeedNothingOfTmp(String options, String more, Sandbox host) {
    lockDown(host, options, more);
    assertThat(runConfined(host, "verbena run actor work")).isEqualTo("passed\n");
    assertThat(runConfined(host, "verbena perf write --warmup 0 --seconds 0.1 --json"))
        .startsWith("{")
        .containsPattern("(?i)\"io\" ?: ?\"epoll\"");
  }

  @Test
  void withDevShmFullTheFilesGoToTmp(Sandbox host) {
    lockDown(host, "noexec", "mount -o remount,size=4k /dev/shm; echo >filler");
    assertThat(runConfined(host, "verbena run actor work")).isEqualTo("passed\n");
    assertThat(host.run("ls -d /tmp/verbena-%d-*".formatted(ANYONE)).lines()).hasSize(1);
  }

  @Test
  void withNowhereToWriteEachPlaceIsExplained(Sandbox host) {
    lockDown(
        host,
        "ro",
        "mount -o remount,size=4k /dev/shm; echo >filler; mount -t tmpfs -o ro none /var/tmp");
    assertThat(runConfined(host, "env TMPDIR=/absent verbena run actor work"))
        .contains("/dev/shm is full, /absent is missing, /tmp is not writable", "Mount a tmpfs")
        .doesNotContain("passed");
  }
}
