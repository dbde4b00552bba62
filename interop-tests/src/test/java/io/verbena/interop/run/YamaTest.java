package io.verbena.interop.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.StandaloneRxeGuest;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Yama limits who may reach a process's memory. The guest's kernel has it, and is ours to set. */
@Tag("root")
@Tag("outside")
class YamaTest {
  /**
   * Linux counts bytes that go through /proc/PID/mem in a process's wchar, and not those of
   * process_vm_writev. The scopes ascend, since 3 lasts until the next boot. A network namespace
   * keeps the guest's own rxe out of the way.
   */
  private static final String SCRIPT =
      """
      chmod 1777 /tmp /dev/shm
      unshare --net bash -e <<'END'
      ip link set lo up
      user='setpriv --reuid=65534 --regid=65534 --clear-groups --inh-caps=-all --bounding-set=-all'
      $user verbena run ibv_devices >/dev/null
      daemon=$(grep -lx java /proc/[0-9]*/comm | cut -d / -f 3)
      written() { sed -n 's/^wchar: //p' /proc/$daemon/io; }
      for scope in 0 1 2 3; do
        echo $scope >/proc/sys/kernel/yama/ptrace_scope
        before=$(written)
        $user verbena run rping -s -a 127.0.0.1 -C 2 -S 60000 >/dev/null 2>&1 &
        until $user verbena run rping -c -a 127.0.0.1 -C 2 -S 60000 -V >/tmp/client 2>&1; do
          kill -0 $! || { cat /tmp/client; exit 1; }
        done
        wait $!
        (($(written) - before >= 4 * 60000)) && way='through the file' || way=directly
        echo "scope $(</proc/sys/kernel/yama/ptrace_scope): verified, copied $way"
      done
      END
      """;

  @Test
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void anOrdinaryUsersProgramsMoveDataAtEveryScope() throws IOException {
    assertThat(StandaloneRxeGuest.run(SCRIPT).lines())
        .containsSubsequence(
            "scope 0: verified, copied directly",
            "scope 1: verified, copied directly",
            "scope 2: verified, copied through the file",
            "scope 3: verified, copied through the file");
  }
}
