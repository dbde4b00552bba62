package io.verbena.interop.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.FailoverCase;
import io.verbena.interop.testbed.FailoverCase.Role;
import io.verbena.interop.testbed.Host;
import io.verbena.interop.testbed.OnTwoHosts;
import io.verbena.interop.testbed.RunningFabric;
import io.verbena.interop.testbed.RunningFabric.Node;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.TwoHosts;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/**
 * Failover between OpenSM and Verbena where, unlike on ibsim, a host answers for a process that has
 * died, a lost SMP costs its timeout, and the SA's tables come whole.
 */
@OnTwoHosts
class FabricFailoverTest {
  private static final String GROUP = "ff12:4001:ffff::f01:101";

  private final List<RunningProgram> programs = new ArrayList<>();
  private Host host;
  private RunningFabric fabric;

  @Test
  void eachMakeReplacesTheOtherHoweverItFailsAndVerbenaCarriesOnTheGroups(TwoHosts hosts)
      throws IOException {
    host = hosts.a();
    List<SoftCase> cases = FailoverCase.all(SoftCase::new);
    Files.writeString(
        host.home().resolve("failover.conf"), FailoverCase.SETTINGS + "no_clients_rereg TRUE\n");
    Files.writeString(
        host.home().resolve("failover.net"),
        cases.stream().map(each -> FailoverCase.net(each.suffix)).collect(Collectors.joining()));
    try (RunningFabric running = RunningFabric.on(host, "failover.net", "--no-sm")) {
      fabric = running;
      try {
        failOver(cases);
      } finally {
        // A stopped program takes no SIGTERM, and OpenSM spins once its fabric has gone.
        programs.forEach(RunningProgram::kill);
      }
    }
  }

  private void failOver(List<SoftCase> cases) {
    FailoverCase.startAll(cases);
    // No client is asked to register again, so only the standby's copy can keep this member.
    List<SoftCase> mirrored = cases.stream().filter(each -> !each.masterIsOurs()).toList();
    List<RunningProgram> members =
        mirrored.stream()
            .map(
                each ->
                    each.launch(
                        Role.CLIENT, "exec stdbuf -oL mckey -m 239.1.1.1 -b CLIENT" + each.suffix))
            .toList();
    members.forEach(member -> member.awaitOutput("receiving data transfers"));
    List<String> before = mirrored.stream().map(SoftCase::member).toList();
    mirrored.forEach(SoftCase::awaitCopy);

    FailoverCase.failAll(cases);

    assertThat(mirrored.stream().map(SoftCase::member))
        .containsExactlyElementsOf(before)
        .allMatch(record -> record.contains("PortGid"));
    assertThat(mirrored)
        .allSatisfy(
            each -> assertThat(each.log(Role.STANDBY)).doesNotContain("keeps its old settings"));
  }

  private final class SoftCase extends FailoverCase {
    final String suffix;

    SoftCase(Failure failure, boolean masterIsOurs) {
      super(failure, masterIsOurs);
      suffix = "_" + failure + (masterIsOurs ? "_1" : "_2");
    }

    boolean masterIsOurs() {
      return masterIsOurs;
    }

    Node node(Role role) {
      return new Node(host, role + suffix);
    }

    RunningProgram launch(Role role, String script) {
      programs.add(node(role).start(List.of("sh", "-c", script)));
      return programs.getLast();
    }

    /**
     * The client's record, less the scope, which OpenSM gives as it was asked for and not as it is.
     */
    String member() {
      return run(Role.CLIENT, "/usr/sbin/saquery", "--smkey", "1", "MCMR", "--mgid", GROUP)
          .replaceAll("Scope.*", "");
    }

    /** Waits until the standby has a copy of the group, which is the only one with a member. */
    void awaitCopy() {
      String status =
          "OSM_CACHE_DIR=STANDBY%s exec %s sm status".formatted(suffix, host.executable());
      RunningProgram.patiently()
          .until(
              () ->
                  run(Role.STANDBY, "sh", "-c", status).contains("Copied     multicast members 1"));
    }

    @Override
    protected Supplier<String> start(Role role, boolean ours, int priority) {

      String manager =
          ours ? host.executable() + " sm" : "stdbuf -oL /usr/sbin/opensm -d 2 -f stdout";
      return launch(
              role,
              "mkdir %1$s && cd %1$s && echo $$ >pid && OSM_CACHE_DIR=. OSM_TMP_DIR=. exec %2$s -F ../failover.conf -p %3$d"
                  .formatted(role + suffix, manager, priority))
          ::output;
    }

    @Override
    protected String run(Role role, String... command) {
      return node(role).start(List.of(command)).awaitEnd().output();
    }

    @Override
    protected void failMaster() {
      if (failure == Failure.UNPLUG) {
        fabric.command("link", "MASTER" + suffix, "down");
      } else {
        node(Role.CLIENT)
            .run("sh", "-c", "kill -s %s $(cat MASTER%s/pid)".formatted(failure, suffix));
      }
    }
  }
}
