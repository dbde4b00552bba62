package io.verbena.cli.observe;

import io.verbena.cli.output.TextTable;
import io.verbena.shim.ActivitySnapshot;
import io.verbena.verbs.Counter;
import io.verbena.verbs.QueuePairStatus;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** The screen of {@code verbena top}: rates between two looks. */
record TopTable(TopSample before, TopSample now) {
  private static final String DROPPED = "DROPPED_";
  private static final List<String> HEADINGS =
      List.of(
          "OWNER", "QP", "TYPE", "STATE", "PEER", "SEND", "RECEIVE", "PKT/S", "RETRY/S", "RTT",
          "CC");

  private record Row(ActivitySnapshot.Owner owner, QueuePairStatus now, QueuePairStatus before) {
    long change(ToLongFunction<QueuePairStatus> total) {
      return Math.max(0, total.applyAsLong(now) - total.applyAsLong(before));
    }

    long bytes() {
      return change(pair -> pair.bytesSent() + pair.bytesReceived());
    }
  }

  private record Key(int pid, String owner, int number) {}

  List<String> lines() {
    List<Row> rows = rows();
    StringWriter text = new StringWriter();
    PrintWriter out = new PrintWriter(text);
    out.printf(
        "%s: %d queue pair%s, sending %s, receiving %s%n",
        TextTable.printable(now.title()),
        rows.size(),
        rows.size() == 1 ? "" : "s",
        bitRate(change(Counter.BYTES_SENT)),
        bitRate(change(Counter.BYTES_RECEIVED)));
    out.println("Recovery: " + totals(TopTable::isRecovery));
    out.println("Dropped:  " + totals(counter -> counter.name().startsWith(DROPPED)));
    out.println();
    TextTable.print(
        out, Stream.concat(Stream.of(HEADINGS), rows.stream().map(this::cells)).toList());
    for (Row row : rows) {
      if (!row.now.failure().isEmpty()) {
        out.println(TextTable.printable(row.now.failure()));
      }
    }
    return text.toString().lines().toList();
  }

  private static boolean isRecovery(Counter counter) {
    return counter == Counter.RETRANSMITTED_PACKETS
        || counter == Counter.ACK_TIMEOUTS
        || counter.name().contains("_NAKS_");
  }

  private List<Row> rows() {
    Map<Key, QueuePairStatus> earlier = new HashMap<>();
    for (ActivitySnapshot.Owner owner : before.activity().owners()) {
      owner.queuePairs().forEach(pair -> earlier.put(key(owner, pair), pair));
    }
    List<Row> rows = new ArrayList<>();
    for (ActivitySnapshot.Owner owner : now.activity().owners()) {
      for (QueuePairStatus pair : owner.queuePairs()) {
        rows.add(new Row(owner, pair, earlier.getOrDefault(key(owner, pair), unused(pair))));
      }
    }
    rows.sort(Comparator.comparingLong(Row::bytes).reversed());
    return rows;
  }

  private static Key key(ActivitySnapshot.Owner owner, QueuePairStatus pair) {
    return new Key(owner.pid(), owner.name(), pair.number());
  }

  private static QueuePairStatus unused(QueuePairStatus pair) {
    return new QueuePairStatus(
        0, pair.type(), pair.state(), "", 0, 0, 0, 0, 0, 0, 0, "", "", false, "");
  }

  private List<String> cells(Row row) {
    QueuePairStatus pair = row.now;
    return List.of(
        row.owner.name() + "[" + row.owner.pid() + "]",
        "0x%06x".formatted(pair.number()),
        pair.type().name(),
        pair.state().name(),
        pair.peerAddress().isEmpty() ? "-" : pair.peerAddress(),
        bitRate(row.change(QueuePairStatus::bytesSent)),
        bitRate(row.change(QueuePairStatus::bytesReceived)),
        rate(row.change(each -> each.packetsSent() + each.packetsReceived())),
        rate(row.change(QueuePairStatus::retransmittedPackets)),
        pair.roundTripNanos() == 0
            ? "-"
            : scaled((double) pair.roundTripNanos(), " ns", " us", " ms", " s"),
        pair.congestionControl().isEmpty() ? "-" : pair.congestionControl());
  }

  /** The counters that have ever moved, with their rates if they are moving. */
  private String totals(Predicate<Counter> shown) {
    StringJoiner line = new StringJoiner(", ").setEmptyValue("none");
    now.activity()
        .counters()
        .forEach(
            (counter, total) -> {
              if (total > 0 && shown.test(counter)) {
                String name = counter.name().replace(DROPPED, "").replace('_', ' ');
                long change = change(counter);
                String moving = change == 0 ? "" : " (" + rate(change) + "/s)";
                line.add(name.toLowerCase(Locale.ROOT) + " " + total + moving);
              }
            });
    return line.toString();
  }

  /** Never below 0, which a new daemon in the old one's place would give. */
  private long change(Counter counter) {
    return Math.max(
        0,
        now.activity().counters().getOrDefault(counter, 0L)
            - before.activity().counters().getOrDefault(counter, 0L));
  }

  private double perSecond(long change) {
    return change * 1e9 / Math.max(1, now.nanos() - before.nanos());
  }

  private String rate(long change) {
    return scaled(perSecond(change), "", "k", "M");
  }

  private String bitRate(long bytes) {
    return scaled(perSecond(bytes) * Byte.SIZE, " b/s", " kb/s", " Mb/s", " Gb/s");
  }

  private static String scaled(double value, String... units) {
    int unit = 0;
    double shown = value;
    for (; shown >= 999.5 && unit < units.length - 1; unit++) {
      shown /= 1000;
    }
    String form = unit == 0 || shown >= 99.95 ? "%.0f%s" : "%.1f%s";
    return String.format(Locale.ROOT, form, shown, units[unit]);
  }
}
