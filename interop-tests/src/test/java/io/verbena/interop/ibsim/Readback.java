package io.verbena.interop.ibsim;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A fabric as infiniband-diags read it, and ibdmchk's verdict on that. */
public final class Readback {
  private static final String END = "(SW|CA) +(\\d+) +(\\d+) +0x(\\p{XDigit}{16})";
  private static final Pattern LINK = Pattern.compile("(?m)^" + END + ".*? - " + END);
  private static final Pattern TABLE = Pattern.compile(" guid (0x\\p{XDigit}{16})");
  private static final Pattern ROUTE = Pattern.compile("0x(\\p{XDigit}{4}) (\\d{3})");
  private static final int FIRST_PORT_COLUMN = 12;

  private final Ibsim ibsim;
  private final String host;
  private final List<Link> links;

  /** One end of a link. The GUID is the port's. */
  public record End(boolean isSwitch, int lid, int port, String guid) {}

  /** Each cable is listed from both of its ends. */
  public record Link(End from, End to) {}

  public Readback(Ibsim ibsim, String host) {
    this.ibsim = ibsim;
    this.host = host;
    links =
        LINK.matcher(ibsim.run(host, "ibnetdiscover", "-p"))
            .results()
            .map(row -> new Link(end(row, 1), end(row, 5)))
            .toList();
  }

  private static End end(MatchResult row, int group) {
    return new End(
        row.group(group).equals("SW"),
        Integer.parseInt(row.group(group + 1)),
        Integer.parseInt(row.group(group + 2)),
        row.group(group + 3));
  }

  public List<Link> links() {
    return links;
  }

  /** The base LID of each port GUID, which is 16 hex digits. */
  public Map<String, Integer> lids() {
    Map<String, Integer> lids = new TreeMap<>();
    links.forEach(link -> lids.put(link.from().guid(), link.from().lid()));
    return lids;
  }

  /** Demands active ports, unique LIDs, every path and no credit loop. */
  public void assertSound() {
    assertSound(0);
  }

  public void assertSound(int lmc) {
    assertThat(lids().values()).isNotEmpty().doesNotContain(0).doesNotHaveDuplicates();
    assertThat(ibsim.run(host, "iblinkinfo", "-l").lines().filter(line -> line.contains("LinkUp")))
        .hasSize(links.size())
        .allMatch(line -> line.contains("Active/"));
    long adapters = links.stream().filter(link -> !link.from().isSwitch()).count();
    assertThat(verdict(lmc))
        .contains("Scanned:" + (adapters * (adapters - 1) << lmc) + " CA to CA paths")
        .contains("no credit loops found")
        .doesNotContain("-E-");
  }

  /** What ibdmchk says of the unicast and multicast tables. */
  public String verdict(int lmc) {
    write("live.lst", subnetList());
    write("live.fdbs", unicastTables());
    write("live.mcfdbs", multicastTables());
    Program ibdmchk =
        ibsim.launch(
            host,
            true,
            List.of(
                ("stdbuf -oL ibdmchk -s live.lst -f live.fdbs -m live.mcfdbs -M -l " + lmc)
                    .split(" ")));
    ibdmchk.awaitExit(); // It crashes after its verdict, whatever that is.
    return ibdmchk.log();
  }

  private List<String> subnetList() {
    Map<String, Integer> radix = new HashMap<>();
    links.forEach(link -> radix.merge(link.from().guid(), link.from().port(), Math::max));
    return links.stream()
        .map(
            link ->
                "%s %s PHY=4x LOG=ACT SPD=2.5"
                    .formatted(describe(link.from(), radix), describe(link.to(), radix)))
        .toList();
  }

  private static String describe(End end, Map<String, Integer> radix) {
    return ("{ %s Ports:%02X SystemGUID:%3$s NodeGUID:%3$s PortGUID:%3$s VenID:000000 DevID:0000"
            + " Rev:00000000 {N%3$s} LID:%4$04X PN:%5$02X }")
        .formatted(
            end.isSwitch() ? "SW" : "CA", radix.get(end.guid()), end.guid(), end.lid(), end.port());
  }

  private List<String> unicastTables() {
    List<String> lines = new ArrayList<>();
    for (String line : ibsim.run(host, "dump_fts", "-n").lines().toList()) {
      Matcher table = TABLE.matcher(line);
      Matcher route = ROUTE.matcher(line);
      if (route.lookingAt()) {
        lines.add(
            "0x%04X : %s  : 00   : yes"
                .formatted(Integer.parseInt(route.group(1), 16), route.group(2)));
      } else if (table.find()) {
        lines.add("dump_ucast_routes: Switch " + table.group(1));
        lines.add("LID    : Port : Hops : Optimal");
      }
    }
    return lines;
  }

  private List<String> multicastTables() {
    List<String> lines = new ArrayList<>();
    for (String line : ibsim.run(host, "dump_fts", "-M").lines().toList()) {
      Matcher table = TABLE.matcher(line);
      if (line.startsWith("0x")) {
        StringBuilder row =
            new StringBuilder("0x%04X :".formatted(Integer.decode(line.substring(0, 6))));
        for (int column = FIRST_PORT_COLUMN; column < line.length(); column += 2) {
          if (line.charAt(column) == 'x') {
            row.append(" 0x%03X ".formatted((column - FIRST_PORT_COLUMN) / 2));
          }
        }
        lines.add(row.toString());
      } else if (table.find()) {
        lines.add("\nSwitch " + table.group(1));
        lines.add("LID    : Out Port(s)");
      }
    }
    return lines;
  }

  private void write(String name, List<String> lines) {
    try {
      Files.write(ibsim.directory().resolve(name), lines);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
