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
public final class FabricReadback {
  private static final String END = "(SW|CA) +(\\d+) +(\\d+) +0x(\\p{XDigit}{16})";
  private static final Pattern LINK = Pattern.compile("(?m)^" + END + ".*? - " + END);
  private static final Pattern TABLE = Pattern.compile(" guid 0x(\\p{XDigit}{16})");
  private static final Pattern ROUTE = Pattern.compile("0x(\\p{XDigit}{4}) (\\d{3})");
  private static final int FIRST_PORT_COLUMN = 12;
  private static final int MOST_LINES = 100;

  private final Ibsim ibsim;
  private final String host;
  private final List<Link> links;
  private final Map<String, Map<Integer, Integer>> unicast = new TreeMap<>();

  /** One end of a link. The GUID is the port's. */
  public record End(boolean isSwitch, int lid, int port, String guid) {}

  /** Each cable is listed from both of its ends. */
  public record Link(End from, End to) {}

  public FabricReadback(Ibsim ibsim, String host) {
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

  /** ibdmchk sees only the base LIDs: its LMC ranges start at 1, which no port can have. */
  public void assertSound(int lmc) {
    assertActive();
    new ForwardingTableChecker(links, unicast()).assertSound(lmc);
    String verdict = verdict();

    long adapters = links.stream().filter(link -> !link.from().isSwitch()).count();
    assertThat(verdict.lines().filter(line -> line.matches("-[EWI]-.*")).limit(MOST_LINES))
        .noneMatch(line -> line.startsWith("-E-"))
        .anyMatch(line -> line.contains("Scanned:" + (adapters * (adapters - 1)) + " CA to"))
        .anyMatch(line -> line.contains("no credit loops found"));
  }

  /** Demands only active ports and unique LIDs. */
  public void assertActive() {
    assertThat(lids().values()).isNotEmpty().doesNotContain(0).doesNotHaveDuplicates();
    assertThat(ibsim.run(host, "iblinkinfo", "-l").lines().filter(line -> line.contains("LinkUp")))
        .hasSize(links.size())
        .allMatch(line -> line.contains("Active/"));
  }

  /** What ibdmchk says of the unicast and multicast tables. */
  public String verdict() {
    write("live.lst", subnetList());
    write("live.fdbs", unicastTables());
    write("live.mcfdbs", multicastTables());
    String roomy = Ibsim.ROOT.resolve("interop-tests/src/test/c/roomy.c").toString();
    ibsim.launch("", true, List.of("gcc", "-shared", "-fPIC", "-o", "roomy.so", roomy)).finish();
    String command =
        "env LD_PRELOAD=./roomy.so stdbuf -oL ibdmchk -s live.lst -f live.fdbs -m live.mcfdbs -M";
    IbsimProgram ibdmchk = ibsim.launch(host, true, List.of(command.split(" ")));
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

  /** The port for each LID, by switch. dump_fts leaves out ports above 127. */
  private Map<String, Map<Integer, Integer>> unicast() {
    if (unicast.isEmpty()) {
      Map<Integer, Integer> routes = new TreeMap<>();
      for (String line : ibsim.run(host, "dump_fts", "-n").lines().toList()) {
        Matcher table = TABLE.matcher(line);
        Matcher route = ROUTE.matcher(line);
        if (route.lookingAt()) {
          routes.put(Integer.parseInt(route.group(1), 16), Integer.parseInt(route.group(2)));
        } else if (table.find()) {
          routes = unicast.computeIfAbsent(table.group(1), _ -> new TreeMap<>());
        }
      }
    }
    return unicast;
  }

  private List<String> unicastTables() {
    List<String> lines = new ArrayList<>();
    unicast()
        .forEach(
            (guid, routes) -> {
              lines.add("dump_ucast_routes: Switch 0x" + guid);
              lines.add("LID    : Port : Hops : Optimal");
              routes.forEach(
                  (lid, port) -> lines.add("0x%04X : %03d  : 00   : yes".formatted(lid, port)));
            });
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
        lines.add("\nSwitch 0x" + table.group(1));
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
