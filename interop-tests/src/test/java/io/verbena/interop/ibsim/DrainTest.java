package io.verbena.interop.ibsim;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.RunningProgram;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Bad and drained links, as an operator meets them and as outside programs see the tables. */
@Tag("outside")
class DrainTest {
  @Test
  void anErringLinkAndASpineThatIsDrainedByHandLoseTheirRoutes(@TempDir Path directory) {
    try (Ibsim ibsim = Ibsim.generate(directory, "ft2", "8")) {
      IbsimProgram sm =
          ibsim.verbena("H0", "sm", "-s", "1", "--metrics", "0").awaitLog("SUBNET UP");
      String url = sm.log().replaceAll("(?s).*(http://\\S+).*", "$1");
      Callable<String> scrape =
          () -> ibsim.run("H1", "env", "-u", "LD_PRELOAD", "curl", "-sf", "--noproxy", "*", url);
      RunningProgram.patiently()
          .until(scrape, text -> !text.contains("verbena_sm_port_sweeps_total 0"));

      ibsim.console("PerformanceSet \"L3\"[6] PortCounters.SymbolErrorCounter=900");
      sm.awaitLog("erring (900 errors");
      assertThat(ibsim.verbena("H0", "sm", "drain", "S0").finish()).contains("drained by hand");

      assertThat(uplinks(ibsim, "L3")).containsOnly("007", "008");
      assertThat(uplinks(ibsim, "L4")).containsOnly("006", "007", "008");
      ibsim.assertSound();
      assertThat(ibsim.verbena("H0", "sm", "status").finish())
          .contains("symbol_errors 900")
          .containsPattern("Bad link .*\"L3\".* port 6: erring");
      RunningProgram.patiently()
          .untilAsserted(
              () ->
                  assertThat(scrape.call())
                      .contains(
                          "verbena_sm_bad_links{fault=\"erring\"} 1.0",
                          "verbena_sm_drained_links 9.0",
                          "verbena_sm_port_errors_total{counter=\"symbol_errors\"} 900.0"));
      assertThat(ibsim.verbena("H0", "sm", "plan", "--live", "--svg", "live.svg").finish())
          .contains("Drained links", "Credit loops   none");
      assertThat(directory.resolve("live.svg")).content().contains("erring", "drained by hand");

      ibsim.verbena("H0", "sm", "drain", "--undo", "S0").finish();
      assertThat(uplinks(ibsim, "L4")).containsOnly("005", "006", "007", "008");
    }
  }

  /** The ports to spines by which a leaf forwards hosts' LIDs. */
  private static List<String> uplinks(Ibsim ibsim, String leaf) {
    return Stream.of(ibsim.run("H5", "dump_fts").split("Unicast lids", -1))
        .filter(table -> table.contains("(" + leaf + "):"))
        .flatMap(String::lines)
        .filter(line -> line.contains("Channel Adapter"))
        .map(line -> line.split(" ", -1)[1])
        .filter(port -> Integer.parseInt(port) > 4)
        .toList();
  }
}
