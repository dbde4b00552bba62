package io.verbena.interop.preload;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.Sandbox;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What {@code verbena run} and {@code verbena env} do before the daemon comes into it. */
@InSandbox
class RunCommandTest {
  @Test
  void statusStreamsAndArgumentsAreThePrograms(Sandbox host) {
    String script =
        """
        echo in | verbena run -- sh -c 'cat; echo "$1" >&2; exit 42' sh '--two  words' >out 2>err
        echo "$? $(<out) $(<err)"
        """;
    assertThat(host.run(script)).isEqualTo("42 in --two  words\n");
  }

  @Test
  void aSignalReachesTheProgramWhichKeepsItsProcessId(Sandbox host) {
    String script =
        """
        mkfifo started
        verbena run sh -c 'echo $$ >started; exec sleep 600' &
        [[ $(<started) == "$!" ]] || exit
        kill -USR1 $!
        wait $!
        kill -l $?
        """;
    assertThat(host.run(script)).endsWith("USR1\n");
  }

  @Test
  void aProgramThatNeverTouchesRdmaIsUnchangedAndStartsNoDaemon(Sandbox host) {
    assertThat(host.run("verbena run processes other_calls_are_unchanged")).isEqualTo("passed\n");
    String look = "ls /proc/self/fd /sys/class; grep -E '^(Sig[BIC]|Threads)' /proc/self/status";
    assertThat(host.run("verbena run sh -c \"" + look + "\""))
        .isEqualTo(host.run("sh -c \"" + look + "\""));
    assertThat(host.attempt("verbena status").status()).isEqualTo(3);
  }

  @Test
  void childrenHaveTheDeviceToo(Sandbox host) {
    assertThat(host.run("verbena run sh -c 'sh -c ibv_devices; true'")).contains("rxe0");
  }

  @Test
  void envServesAWholeShellAndMayBeRepeated(Sandbox host) {
    String script =
        """
        eval "$(verbena env)"
        once=$LD_PRELOAD
        eval "$(verbena env)"
        [[ $LD_PRELOAD == "$once" ]] && actor work && verbena status
        """;
    assertThat(host.run(script)).contains("passed", "rxe0 on lo");
  }

  @Test
  void aStaticProgramIsNamedAsSuch(Sandbox host) {
    host.prepare(
        "echo 'int main(void) { return 0; }' | gcc -static -x c -o alone -; chmod 755 alone");
    ProcessResult outcome = host.attempt("verbena run ./alone");
    assertThat(outcome.status()).isEqualTo(126);
    assertThat(outcome.output()).contains("./alone is statically linked");
  }

  @ParameterizedTest
  @CsvSource({"4755, is setuid", "2755, is setgid"})
  void aPrivilegedProgramIsNamedAsSuch(String mode, String why, Sandbox host) {
    host.prepare("cp /bin/true raised; chmod " + mode + " raised");
    ProcessResult outcome = host.attempt("verbena run ./raised");
    assertThat(outcome.status()).isEqualTo(126);
    assertThat(outcome.output()).contains("./raised " + why);
  }

  @ParameterizedTest
  @CsvSource({
    "run, 2, Name a program",
    "run no-such-program, 127, Cannot run no-such-program",
    "run --frobnicate true, 2, Unknown option",
    "run --interface, 2, needs a name",
    "run --interface eth9 true, 2, There is no interface 'eth9'",
    "env true, 2, Unexpected argument"
  })
  void aMistakeIsNamed(String arguments, int status, String why, Sandbox host) {
    ProcessResult outcome = host.attempt("verbena " + arguments);
    assertThat(outcome.status()).isEqualTo(status);
    assertThat(outcome.output()).startsWith("verbena: ").contains(why).hasLineCount(1);
  }

  @Test
  void aClearedEnvironmentIsNamedIfTheProgramUsesRdma(Sandbox host) {
    assertThat(host.attempt("verbena run env -i ibv_devices").output())
        .containsOnlyOnce("ibv_devices is being started without libverbena.so in LD_PRELOAD");
    assertThat(host.attempt("verbena run bash -c 'unset LD_PRELOAD; ibv_devices'").output())
        .containsOnlyOnce("without libverbena.so");
    assertThat(host.run("verbena run env -i echo plain")).isEqualTo("plain\n");
  }

  @Test
  void deepBindingIsNamedWithARemedyThatWorks(Sandbox host) {
    String program =
        """
        /usr/bin/python3 -c 'import ctypes, os
        count = ctypes.c_int()
        ctypes.CDLL("libibverbs.so.1", os.RTLD_DEEPBIND).ibv_get_device_list(ctypes.byref(count))
        print(count.value)'
        """;
    assertThat(host.run("verbena run " + program)).contains("loaded with RTLD_DEEPBIND");
    assertThat(
            host.run(
                "eval \"$(verbena env)\"; LD_PRELOAD+=:libibverbs.so.1:librdmacm.so.1 " + program))
        .isEqualTo("1\n");
  }

  @Test
  void aMissingProviderIsNamed(Sandbox host) {
    host.prepare("mount -t tmpfs none /etc/libibverbs.d");
    assertThat(host.attempt("verbena run ibv_devices").output())
        .contains("Install ibverbs-providers");
  }
}
