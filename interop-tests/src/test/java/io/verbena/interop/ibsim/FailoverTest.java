package io.verbena.interop.ibsim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.verbena.interop.testbed.FailoverCase;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two subnet managers on one fabric. Each host has a cache of its own, empty at first. */
@Tag("outside")
class FailoverTest {
  private static final String UP = "SUBNET UP";
  private static final String STANDBY = "Entering STANDBY state";

  @TempDir Path directory;
  private Ibsim ibsim;

  @BeforeEach
  void simulate() {
    ibsim = Ibsim.generate(directory, "ft2", "6");
  }

  @AfterEach
  void end() {
    ibsim.close();
  }

  /** Demands that a third host finds this master and its SA, in a sound fabric with these LIDs. */
  private void assertMaster(int host, Map<String, Integer> lids) {
    String guid = "%016x".formatted(0x0002c90100000001L + 16L * host);
    assertThat(ibsim.run("H5", "sminfo"))
        .contains("sm lid %d sm guid 0x%s".formatted(lids.get(guid), guid.substring(3)))
        .contains("SMINFO_MASTER");
    await()
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(
            () ->
                assertThat(ibsim.run("H5", "saquery", "NR", lids.get(guid).toString()))
                    .contains(guid));
    FabricReadback fabric = ibsim.readBack();
    assertThat(fabric.lids()).isEqualTo(lids);
    fabric.assertSound();
  }

  @Test
  void swappingOpenSmForVerbenaAndBackKeepsEveryLid() throws IOException {
    ibsim.opensm("H9", "-o").finish();
    Map<String, Integer> lids = ibsim.readBack().lids();
    // With no cache to go by, and from the other end of the fabric.
    IbsimProgram verbena = ibsim.verbena("H1", "sm").awaitLog(UP);
    assertMaster(1, lids);
    verbena.stop();
    ibsim.opensm("H1", "-o").finish();
    assertThat(ibsim.readBack().lids()).isEqualTo(lids);
    assertThat(Files.readString(ibsim.cache("H1").resolve("guid2lid")).split("\n\n"))
        .hasSize(lids.size());
  }

  @Test
  void afterAPowerCutEachRestoresTheLidsFromTheOthersCache() {
    ibsim.opensm("H9", "-o").finish();
    Map<String, Integer> lids = ibsim.readBack().lids();
    cutPower();
    ibsim.verbena("H9", "sm", "-o").finish();
    assertThat(ibsim.readBack().lids()).isEqualTo(lids);
    cutPower();
    ibsim.opensm("H9", "-o").finish();
    assertThat(ibsim.readBack().lids()).isEqualTo(lids);
  }

  private void cutPower() {
    ibsim.close();
    simulate();
  }

  @Test
  void aStandbyReplacesAKilledMaster() {
    IbsimProgram master = ibsim.verbena("H0", "sm", "-p", "9").awaitLog(UP);
    IbsimProgram standby = ibsim.verbena("H17", "sm").awaitLog(STANDBY);
    Map<String, Integer> lids = ibsim.readBack().lids();
    assertThat(ibsim.verbena("H17", "sm", "status").finish())
        .contains("STANDBY since", "0x0002c90100000001, priority 9, MASTER");
    master.kill();
    standby.awaitLog(UP);
    assertMaster(17, lids);
  }

  @Test
  void verbenaKeepsEveryRouteBetweenHostsThatOpenSmMade() {
    ibsim.opensm("H9", "-o").finish();
    List<String> routes = routesToHosts();

    assertThat(ibsim.verbena("H1", "sm", "-o").finish())
        .containsPattern("are kept|: 0 of their 306 routes");

    assertThat(routesToHosts()).hasSize(6 * 18).isEqualTo(routes);
    ibsim.assertSound();
  }

  /** The entries of the leaves, which are all that a two-level tree has a choice in. */
  private List<String> routesToHosts() {
    return Stream.of(ibsim.run("H5", "dump_fts").split("Unicast lids", -1))
        .filter(table -> table.lines().findFirst().orElse("").contains("(L"))
        .flatMap(String::lines)
        .filter(line -> line.contains("Channel Adapter"))
        .toList();
  }

  @Test
  void eachMakeReplacesTheOtherHoweverItFails() {
    List<SimulatedCase> cases = FailoverCase.all(SimulatedCase::new);
    try {
      FailoverCase.startAll(cases);
      FailoverCase.failAll(cases);
    } finally {
      cases.forEach(each -> each.own.close());
    }
  }

  /** Each has an ibsim of its own, since one takes only ten programs. */
  private final class SimulatedCase extends FailoverCase {
    final Ibsim own;
    private final Map<Role, IbsimProgram> managers = new EnumMap<>(Role.class);

    SimulatedCase(Failure failure, boolean masterIsOurs) {
      super(failure, masterIsOurs);
      try {
        Path home = Files.createDirectory(directory.resolve(failure + "-" + masterIsOurs));
        Files.writeString(home.resolve("sm.conf"), SETTINGS);
        own = Ibsim.start(home, Files.writeString(home.resolve("net"), net("")));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    @Override
    protected Supplier<String> start(Role host, boolean ours, int priority) {
      String flags = "-F sm.conf -p " + priority;
      IbsimProgram manager =
          ours
              ? own.verbena(host.name(), ("sm " + flags).split(" "))
              : own.spawn(host.name(), ("opensm -f stdout -d 2 " + flags).split(" "));
      managers.put(host, manager);
      return manager::log;
    }

    @Override
    protected String run(Role host, String... command) {
      IbsimProgram program = own.spawn(host.name(), command);
      program.awaitExit();
      return program.log();
    }

    /**
     * ibsim reports no timeout for a poll that it has delivered, and OpenSM would wait for ever. So
     * none may be under way, and a Verbena that is to stop has to end.
     */
    @Override
    protected void failMaster() {
      IbsimProgram master = managers.get(Role.MASTER);
      managers.get(Role.STANDBY).signal("STOP");
      assertThat(run(Role.CLIENT, "sminfo")).contains("priority 9");
      switch (failure) {
        case KILL -> master.kill();
        case STOP -> {
          if (masterIsOurs) {
            master.stop();
          } else {
            master.signal("STOP");
          }
        }
        case UNPLUG -> own.console("Unlink \"MASTER\"[1]");
      }
      managers.get(Role.STANDBY).signal("CONT");
    }
  }

  /**
   * An OpenSM that outranks the master sends it a trap, and on ibsim, which drops every
   * TrapRepress, it then never sweeps again. So it starts lower, and polls too seldom to notice.
   */
  @Test
  void verbenaHandsOverToOpenSmWhenAReloadLowersItsPriority() throws IOException {
    Path settings = Files.writeString(directory.resolve("verbena.conf"), "sm_priority 9\n");
    IbsimProgram verbena = ibsim.verbena("H17", "sm", "-F", settings.toString()).awaitLog(UP);
    IbsimProgram opensm =
        opensm("sm_priority 5\nsminfo_polling_timeout 600000\n").awaitLog(STANDBY);
    Map<String, Integer> lids = ibsim.readBack().lids();
    Files.writeString(settings, "sm_priority 1\n");
    verbena.signal("HUP");
    verbena.awaitLog("handed over to the SM on 0x0002c90100000001");
    opensm.awaitLog(UP);
    assertMaster(0, lids);
  }

  private IbsimProgram opensm(String settings) throws IOException {
    Files.writeString(directory.resolve("opensm.conf"), settings);
    return ibsim.spawn("H0", "opensm -F opensm.conf -f stdout -d 2 --dump_files_dir .".split(" "));
  }

  @Test
  void openSmHandsOverToVerbenaAndReplacesItWhenItIsKilled() throws IOException {
    IbsimProgram opensm = opensm("sminfo_polling_timeout 500\n").awaitLog(UP);
    Map<String, Integer> lids = ibsim.readBack().lids();
    IbsimProgram verbena = ibsim.verbena("H17", "sm", "-p", "9").awaitLog(UP);
    opensm.awaitLog(STANDBY);
    assertMaster(17, lids);
    int ups = opensm.count(UP);
    verbena.kill();
    opensm.awaitLog(UP, ups + 1);
    assertMaster(0, lids);
  }
}
