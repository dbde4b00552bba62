package io.verbena.interop.run;

import static io.verbena.interop.run.ProgramPair.assertHealthy;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.Host;
import io.verbena.interop.testbed.OnTwoHosts;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.TwoHosts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Debian's Open MPI, whose launcher alone is under {@code verbena run}. */
@OnTwoHosts
class OpenMpiTest {
  /** What {@code one-sided.c} puts into each window, and gets from it. */
  private static final int BLOCK_BYTES = 1 << 18;

  @Test
  void ranksOnBothHostsUseRdma(TwoHosts hosts) throws IOException {
    hosts.a().compile("one-sided", "mpicc.openmpi");
    long before = hosts.b().counter("bytes_sent");

    String output = mpirun(hosts, "-n 2 " + hosts.a().home().resolve("one-sided"));

    assertThat(output).contains("rank 0 of 2: all correct", "rank 1 of 2: all correct");
    assertThat(hosts.b().counter("bytes_sent") - before).isGreaterThan(2 * BLOCK_BYTES);
  }

  @Test
  void ranksOfOneHostUseRdma(TwoHosts hosts) {
    Host host = hosts.a();
    host.compile("one-sided", "mpicc.openmpi");
    long before = host.counter("bytes_sent");

    String output =
        host.run("mpirun.openmpi", "--oversubscribe", "-n", "2", host.home() + "/one-sided");

    assertThat(output).contains("rank 0 of 2: all correct", "rank 1 of 2: all correct");
    assertThat(host.counter("bytes_sent") - before).isGreaterThan(4 * BLOCK_BYTES);
  }

  /** Open MPI refuses a job that has its list of variables beside either of the other ways. */
  @ParameterizedTest
  @ValueSource(strings = {"--mca mca_base_env_list OWN=kept", "--tune tuning"})
  void theUsersOwnVariablesArriveToo(String option, TwoHosts hosts) throws IOException {
    Files.writeString(hosts.a().home().resolve("tuning"), "-x OWN=kept\n");
    Path script = hosts.a().home().resolve("show");
    Files.writeString(script, "echo $OWN $(ls /sys/class/infiniband)\n");

    assertThat(mpirun(hosts, option + " -n 2 sh " + script).lines())
        .containsSequence("kept rxe0", "kept rxe0");
  }

  @Test
  void theUsersOwnChoiceOfTransportStays(TwoHosts hosts) throws IOException {
    Host host = hosts.a();
    Path settings = Files.createDirectories(host.home().resolve("other/.openmpi"));
    Files.writeString(settings.resolve("mca-params.conf"), "# osc = sm\n  pml=ob1\r\n");
    Files.writeString(settings.resolveSibling("ucx.conf"), "UCX_TLS=sm,self\n");
    String script =
        "HOME=$HOME/other; unset OMPI_MCA_pml OMPI_MCA_osc UCX_TLS; $VERBENA_COMMAND env";

    assertThat(host.run("env", "OMPI_MCA_opal_common_ucx_devices=mlx5", "sh", "-c", script))
        .contains("OMPI_MCA_osc=")
        .doesNotContain("OMPI_MCA_pml", "OMPI_MCA_opal_common_ucx_devices", "UCX_TLS=");
  }

  /**
   * An ordinary user cannot enter another namespace. So mpirun's ssh only leaves its command in a
   * file, and this runs that on the other host, with as bare an environment as ssh would give it.
   */
  private static String mpirun(TwoHosts hosts, String arguments) throws IOException {
    Path home = hosts.a().home();
    Path command = home.resolve("command");
    Files.deleteIfExists(command);
    Path agent = home.resolve("agent");
    Files.writeString(agent, "#!/bin/sh\nshift; echo \"$*\" >part; mv part command\n");
    Files.setPosixFilePermissions(agent, PosixFilePermissions.fromString("rwxr-xr-x"));
    RunningProgram launcher =
        hosts
            .a()
            .start(
                "mpirun.openmpi --mca plm_rsh_agent %s --bind-to none -H %s,%s %s"
                    .formatted(agent, hosts.a().address(), hosts.b().address(), arguments));
    RunningProgram.patiently().until(() -> Files.exists(command));
    hosts
        .b()
        .start(
            List.of(
                "env",
                "-i",
                "PATH=/usr/bin:/bin",
                "HOME=" + hosts.b().home(),
                "JAVA_HOME=" + System.getProperty("java.home"),
                "sh",
                command.toString()));
    ProcessResult outcome = launcher.awaitEnd();
    assertHealthy(outcome);
    return outcome.output();
  }
}
