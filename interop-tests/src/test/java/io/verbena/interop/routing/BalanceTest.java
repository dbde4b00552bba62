package io.verbena.interop.routing;

import static io.verbena.interop.ibsim.Ibsim.FIRST_HOST;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.ibsim.FabricReadback.End;
import io.verbena.interop.ibsim.FabricReadback.Link;
import io.verbena.interop.ibsim.Ibsim;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Prints the table in docs/routing.md. Every engine here keeps to one virtual lane. */
@Tag("outside")
class BalanceTest {
  private static final Pattern TABLE = Pattern.compile(" guid 0x(\\p{XDigit}{16})");
  private static final Pattern ENTRY = Pattern.compile("0x(\\p{XDigit}{4}) (\\d{3})");

  private record Slot(String guid, int number) {}

  // None has a multiple of 64 LIDs: dump_fts would leave out the last.
  @ParameterizedTest
  @CsvSource({
    "ft3 8,           ftree",
    "torus 6x6 4,     nue",
    "torus 4x4x3 2,   nue",
    "random 60 6 4 1, nue"
  })
  void noLinkIsBusierThanUnderOpenSm(String shape, String engine, @TempDir Path directory) {
    try (Ibsim ibsim = Ibsim.generate(directory, shape.split(" "))) {
      assertThat(ibsim.opensm(FIRST_HOST, "-o", "-R", engine).finish())
          .contains(engine + " tables configured on all switches");
      long theirs = mostRoutes(ibsim);
      ibsim.verbena(FIRST_HOST, "sm", "-o").finish();
      ibsim.assertSound();
      long ours = mostRoutes(ibsim);
      System.out.printf("| `%s` | %s | %d | %d |%n", shape, engine, theirs, ours);
      assertThat(ours).isLessThanOrEqualTo(theirs);
    }
  }

  private static long mostRoutes(Ibsim ibsim) {
    List<Link> links = ibsim.readBack().links();
    Map<Slot, End> peers = new HashMap<>();
    links.forEach(link -> peers.put(new Slot(link.from().guid(), link.from().port()), link.to()));
    Map<Slot, Integer> tables = tables(ibsim);
    List<Link> hosts = links.stream().filter(link -> !link.from().isSwitch()).toList();
    Map<Slot, Long> routes = new HashMap<>();
    for (Link source : hosts) {
      for (Link target : hosts) {
        for (End at = source.to(); !at.guid().equals(target.to().guid()); ) {
          Slot out = new Slot(at.guid(), tables.get(new Slot(at.guid(), target.from().lid())));
          assertThat(routes.merge(out, 1L, Long::sum)).isLessThan(1L << 20);
          at = peers.get(out);
        }
      }
    }
    return Collections.max(routes.values());
  }

  /** The port for each switch and LID. */
  private static Map<Slot, Integer> tables(Ibsim ibsim) {
    Map<Slot, Integer> tables = new HashMap<>();
    String guid = "";
    for (String line : ibsim.run(FIRST_HOST, "dump_fts", "-n").lines().toList()) {
      Matcher entry = ENTRY.matcher(line);
      Matcher table = TABLE.matcher(line);
      if (entry.lookingAt()) {
        tables.put(
            new Slot(guid, Integer.parseInt(entry.group(1), 16)), Integer.parseInt(entry.group(2)));
      } else if (table.find()) {
        guid = table.group(1);
      }
    }
    return tables;
  }
}
