package io.verbena.bench;

import static io.verbena.bench.BenchRows.alone;
import static io.verbena.bench.BenchRows.field;
import static io.verbena.bench.BenchRows.versus;
import static io.verbena.bench.BenchTarget.Relation.AT_LEAST;
import static io.verbena.bench.BenchTarget.Relation.AT_MOST;
import static io.verbena.bench.BenchTarget.Relation.UNDER;

import io.verbena.bench.BenchRow.Figure;
import java.util.ArrayList;
import java.util.List;

/** The rows about what programs and queue pairs cost one another, and those of the soak. */
final class IsolationRows {
  private static final BenchTrial TRIAL = new IsolationTrial();

  private IsolationRows() {}

  static List<BenchRow> all() {
    List<BenchRow> rows = new ArrayList<>();
    for (Misbehaviour kind : Misbehaviour.values()) {
      // A crowd leaves a bystander neither a core nor the link.
      if (kind != Misbehaviour.CROWD) {
        rows.addAll(bystander("8-byte WRITE beside " + kind.title, kind.role()));
      }
    }
    rows.addAll(bystander("8-byte WRITE, daemon from ulimit and nice", "job"));
    rows.add(doubledAtMost("register", "registering, 10,000 mappings to 100", "mappings"));
    rows.add(manyBusy("WRITE", "write"));
    rows.add(manyBusy("READ", "read"));
    for (String place : List.of("sender", "router")) {
      String title = "CUBIC beside 256 QPs, 100 Mbit/s at the " + place;
      rows.add(alone("cubic", title, "of the link", field(TRIAL, place), AT_LEAST.of(0.25)));
    }
    return rows;
  }

  private static List<BenchRow> bystander(String title, String figure) {
    return List.of(
        doubledAtMost("bystander", title, figure),
        doubledAtMost("bystander", "the same, weighted by time", "weighted_" + figure));
  }

  private static BenchRow doubledAtMost(String name, String title, String figure) {
    return compared(name, title, "us", figure, AT_MOST.of(2));
  }

  private static BenchRow manyBusy(String operation, String figure) {
    String title = "64 KiB " + operation + ", 5,000 QPs to one";
    return compared("many-busy", title, "Gbit/s", figure, AT_LEAST.of(0.7));
  }

  private static BenchRow compared(
      String name, String title, String unit, String figure, BenchTarget target) {
    return versus(name, title, unit, field(TRIAL, figure), field(TRIAL, figure + "_base"), target);
  }

  static List<BenchRow> soak(int minutes, int seed) {
    BenchTrial soak = new SoakTrial(minutes, seed);
    BenchTarget none = BenchTarget.NONE;
    List<BenchRow> rows = new ArrayList<>();
    rows.add(soak("verified by C programs", "GiB", field(soak, "c_gibibytes"), none));
    rows.add(soak("failed bystanders", "", field(soak, "failures"), AT_MOST.of(0)));
    rows.add(soak("misbehaving programs started", "", field(soak, "started"), none));
    rows.add(soak("of those, killed", "", field(soak, "killed"), none));
    rows.add(soak("of those, refused a call", "", field(soak, "refused"), none));
    rows.add(soak("of those, served wrongly", "", field(soak, "wronged"), AT_MOST.of(0)));
    rows.add(soak("pauses", "", field(soak, "pauses"), none));
    rows.add(soak("verified by Java", "GiB", field(soak, "gibibytes"), none));
    rows.add(soak("Java's connections", "", field(soak, "connections"), none));
    rows.add(
        soak("Java's packets sent again", "%", field(soak, "resent_percent"), AT_LEAST.of(0.5)));
    for (String end : List.of("client", "server")) {
      Figure daemon = field(soak, end + "_daemon_mib");
      rows.add(soak("growth of the " + end + " host's daemon", "MiB", daemon, UNDER.of(32)));
      for (String kind : List.of("heap", "native")) {
        String title = "growth of the Java %s's %s memory".formatted(end, kind);
        BenchTarget flat = UNDER.of(kind.equals("heap") ? 4 : 32);
        rows.add(soak(title, "MiB", field(soak, end + "_" + kind + "_mib"), flat));
      }
    }
    return rows;
  }

  private static BenchRow soak(String title, String unit, Figure figure, BenchTarget target) {
    return alone("soak", "soak: " + title, unit, figure, target);
  }
}
