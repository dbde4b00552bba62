package io.verbena.interop.preload;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.Sandbox;
import org.junit.jupiter.api.Test;

@InSandbox
class ObservedDaemonTest {
  @Test
  void aBusyDaemonKeepsItsOptionsAndAnIdleOneMakesWay(Sandbox host) {
    host.run("verbena run ibv_devices");
    Sandbox.Script server =
        host.start("verbena run --record one --metrics 9464 rping -s -a 127.0.0.1 -C 3");
    RunningProgram.patiently()
        .until(() -> host.attempt("verbena status").output().contains("LISTEN"));

    assertThat(host.run("verbena status"))
        .contains("Recording into /dev/shm/home/one", "Serving metrics on 9464")
        .containsPattern("rping +CM +LISTEN +on 127.0.0.1 port 7174");
    assertThat(host.run("verbena top --interval 0.1")).startsWith("rxe0 on lo: 0 queue pairs");
    assertThat(host.attempt("verbena run --record two ibv_devices").output())
        .contains("wants --record /dev/shm/home/two, and the daemon is in use");
    host.run("verbena run --record ./one/ rping -c -a 127.0.0.1 -C 3");
    server.finish();

    assertThat(host.run("verbena run ibv_devices; verbena status")).doesNotContain("Recording");
    assertThat(host.run("verbena trace one")).contains("RTR -> RTS", "The recording ends.");
  }

  @Test
  void aFullDiskStopsTheRecordingAndNotTheTraffic(Sandbox host) {
    host.prepare("mkdir small; mount -t tmpfs -o size=12m,mode=777 none small");

    assertThat(
            host.run("verbena perf write --verify --seconds 1 --record small/r --record-payloads"))
        .contains("The recording in small/r has stopped, and all else goes on: the disk is full")
        .contains("Gbit/s");
    assertThat(host.run("verbena trace small/r")).contains("RTR -> RTS").doesNotContain("damaged");
    ProcessResult again = host.attempt("verbena perf write --record small/again");
    assertThat(again.output())
        .startsWith("verbena: Cannot record into small/again: the disk is full");
    assertThat(again.status()).isOne();
  }
}
