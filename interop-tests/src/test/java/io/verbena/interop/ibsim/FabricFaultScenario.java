package io.verbena.interop.ibsim;

import static io.verbena.interop.ibsim.Ibsim.FIRST_HOST;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.ibsim.FabricReadback.Link;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.regex.Pattern;

/** What every fabric is put through: a start, cut cables, their return, and lost MADs. */
public final class FabricFaultScenario {
  private static final int CUTS = 5;
  private static final int LOSS_PERCENT = 3;
  private static final String UP = "SUBNET UP";

  private FabricFaultScenario() {}

  public static void assertSurvived(Path directory, Path net) throws IOException {
    Map<String, String> switches;
    List<String> cuts;
    try (Ibsim ibsim = Ibsim.start(Files.createDirectory(directory.resolve("clean")), net)) {
      // With one end's trap lost on the cut cable, the other's must do.
      IbsimProgram sm = ibsim.verbena(FIRST_HOST, "sm", "-s", "0").awaitLog(UP);
      FabricReadback before = ibsim.readBack();
      before.assertSound();
      switches = switchNames(ibsim);
      cuts =
          chooseCuts(before.links()).stream()
              .map(
                  link ->
                      "\"%s\"[%d]".formatted(switches.get(link.from().guid()), link.from().port()))
              .toList();
      assertThat(cuts).isNotEmpty();
      change(ibsim, sm, "Unlink ", cuts);
      FabricReadback after = ibsim.readBack();
      after.assertSound();
      assertThat(after.links()).hasSize(before.links().size() - 2 * cuts.size());
      assertThat(after.lids()).isEqualTo(before.lids());
      change(ibsim, sm, "ReLink ", cuts);
      ibsim.assertSound();
      assertThat(sm.log()).doesNotContain("problem");
    }
    try (Ibsim ibsim = Ibsim.start(Files.createDirectory(directory.resolve("lossy")), net)) {
      setLoss(ibsim, switches, LOSS_PERCENT);
      IbsimProgram sm = ibsim.verbena(FIRST_HOST, "sm", "-s", "1").awaitLog(UP);
      assertThat(sm.log()).contains("unanswered");
      change(ibsim, sm, "Unlink ", cuts.subList(0, 1));
      // What is read back is what was set under loss.
      assertThat(sm.stop()).isZero();
      setLoss(ibsim, switches, 0);
      ibsim.assertSound();
    }
  }

  private static void change(Ibsim ibsim, IbsimProgram sm, String command, List<String> ports) {
    for (String port : ports) {
      int ups = sm.count(UP);
      ibsim.console(command + port);
      sm.awaitLog(UP, ups + 1);
    }
  }

  /** Each switch drops this share of the MADs that come in, on their way out and back. */
  private static void setLoss(Ibsim ibsim, Map<String, String> switches, int percent) {
    switches.values().forEach(name -> ibsim.console("Error \"%s\" %d".formatted(name, percent)));
  }

  /** What the console calls each switch, by GUID. */
  private static Map<String, String> switchNames(Ibsim ibsim) {
    Map<String, String> names = new HashMap<>();
    Pattern.compile("(?m)^Switch \\d+ \"([^\"]+)\"\\s+nodeguid (\\p{XDigit}+)")
        .matcher(ibsim.console("Dump"))
        .results()
        .forEach(
            row ->
                names.put(
                    "%016x".formatted(Long.parseUnsignedLong(row.group(2), 16)), row.group(1)));
    return names;
  }

  /** Random cables between switches, which the fabric can do without. */
  private static List<Link> chooseCuts(List<Link> links) {
    List<Link> trunks =
        new ArrayList<>(
            links.stream()
                .filter(link -> link.from().isSwitch() && link.to().isSwitch())
                .filter(link -> link.from().guid().compareTo(link.to().guid()) < 0)
                .toList());
    Collections.shuffle(trunks, new Random(links.size()));
    List<Link> cuts = new ArrayList<>();
    for (Link link : List.copyOf(trunks)) {
      if (cuts.size() < CUTS) {
        trunks.remove(link);
        (joins(trunks, link) ? cuts : trunks).add(link);
      }
    }
    return cuts;
  }

  private static boolean joins(List<Link> trunks, Link ends) {
    Set<String> reached = new HashSet<>(Set.of(ends.from().guid()));
    Queue<String> queue = new ArrayDeque<>(reached);
    while (!queue.isEmpty()) {
      String at = queue.remove();
      for (Link link : trunks) {
        String far = link.from().guid().equals(at) ? link.to().guid() : link.from().guid();
        if ((link.from().guid().equals(at) || link.to().guid().equals(at)) && reached.add(far)) {
          queue.add(far);
        }
      }
    }
    return reached.contains(ends.to().guid());
  }
}
