package io.verbena.interop.preload;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.Sandbox;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Programs that change their user, or make themselves undumpable. */
@InSandbox
class CredentialsTest {
  private static final int ROOT = 0;
  private static final int NOBODY = 65534;

  /** The pipe lasts until a detached child has ended too. */
  private static void assertPasses(Sandbox host, int user, String steps, String call) {
    assertThat(
            host.attemptAs(user, "verbena run credentials %s %s 2>&1 | cat".formatted(steps, call))
                .output())
        .as("%s by %s", steps, call)
        .isEqualTo("passed\n");
  }

  @Test
  void aProgramThatLeavesRootFirstGetsItsNewUsersDaemon(Sandbox host) {
    assertPasses(host, ROOT, "change_open", "seteuid");
    assertPasses(host, ROOT, "change_open", "setuid");
    assertPasses(host, ROOT, "change_fork_open", "setuid");
    assertThat(host.prepare("ss -Hxl")).contains("@verbena/65534").doesNotContain("@verbena/0");
  }

  @Test
  void aProgramThatLeavesRootLaterKeepsRootsDaemonAndSoDoItsChildren(Sandbox host) {
    assertPasses(host, ROOT, "open_change", "syscall");
    for (String steps : List.of("open_change", "open_change_fork", "open_fork_change")) {
      assertPasses(host, ROOT, steps, "setuid");
    }
    assertThat(host.prepare("ss -Hxl")).contains("@verbena/0").doesNotContain("@verbena/65534");
  }

  @ParameterizedTest
  @CsvSource({"change_open, change_fork_open", "open_change, open_change_fork"})
  void anUndumpableProgramMakesItsDaemonUndumpable(String steps, String withFork, Sandbox host) {
    host.run("verbena run actor work; verbena status | sed -n 's/.*by process //p' >pid");
    String trace = ": </proc/$(<pid)/mem";
    host.run(trace);
    assertPasses(host, NOBODY, steps, "prctl");
    assertThat(host.attempt(trace).output()).contains("Permission denied");
    assertPasses(host, NOBODY, withFork, "prctl");
    assertThat(host.run("verbena run actor work; verbena stop")).isEqualTo("passed\n");
  }

  @Test
  void rootsDaemonDoesNotCopyByTheIdOfAProcessThatHasLeftRoot(Sandbox host) {
    host.startAs(
            ROOT,
            "strace -f -qq --seccomp-bpf -e trace=process_vm_writev -e signal=none -o calls verbena daemon")
        .awaitOutput("serving");
    assertPasses(host, ROOT, "open_change", "setuid");
    assertPasses(host, ROOT, "open_change_fork", "setuid");
    assertThat(host.prepare("cat calls")).doesNotContain("process_vm_writev");
    assertThat(host.prepare("verbena run actor work; cat calls")).contains("process_vm_writev");
  }

  @Test
  void aChildCannotRegisterItsParentsMemory(Sandbox host) {
    assertThat(host.run("verbena run credentials child_poses_as_parent")).endsWith("passed\n");
  }
}
