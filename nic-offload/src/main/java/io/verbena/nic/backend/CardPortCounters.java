package io.verbena.nic.backend;

import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Counter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** The port's counters in sysfs. They count the traffic of all programs on the port. */
final class CardPortCounters {
  /** For each counter, the files that the kernel's drivers have for it: mlx5's, then rxe's. */
  private static final Map<Counter, List<String>> FILES =
      Map.of(
          Counter.PACKETS_SENT, List.of("counters/port_xmit_packets", "hw_counters/sent_pkts"),
          Counter.PACKETS_RECEIVED, List.of("counters/port_rcv_packets", "hw_counters/rcvd_pkts"),
          Counter.DUPLICATE_REQUESTS, List.of("hw_counters/duplicate_request"),
          Counter.ACK_TIMEOUTS, List.of("hw_counters/local_ack_timeout_err"),
          Counter.SEQUENCE_NAKS_SENT,
              List.of("hw_counters/out_of_sequence", "hw_counters/out_of_seq_request"),
          Counter.SEQUENCE_NAKS_RECEIVED,
              List.of("hw_counters/packet_seq_err", "hw_counters/rcvd_seq_err"),
          Counter.RNR_NAKS_SENT, List.of("hw_counters/send_rnr_err"),
          Counter.RNR_NAKS_RECEIVED, List.of("hw_counters/rcvd_rnr_err"));

  private record Source(Path file, long atOpen) {}

  private final String device;
  private final Map<Counter, Source> sources = new EnumMap<>(Counter.class);

  CardPortCounters(String device, int port) {
    this.device = device;
    Path directory = Path.of("/sys/class/infiniband", device, "ports", Integer.toString(port));
    for (Counter counter : Counter.values()) {
      // The device of `verbena run` has each under its own name.
      String own = "hw_counters/" + counter.name().toLowerCase(Locale.ROOT);
      for (String name :
          Stream.concat(FILES.getOrDefault(counter, List.of()).stream(), Stream.of(own)).toList()) {
        Path file = directory.resolve(name);
        read(file).ifPresent(value -> sources.putIfAbsent(counter, new Source(file, value)));
      }
    }
  }

  private static OptionalLong read(Path file) {
    try {
      return OptionalLong.of(Long.parseUnsignedLong(Files.readString(file).strip()));
    } catch (IOException | NumberFormatException _) {
      return OptionalLong.empty();
    }
  }

  long get(Counter counter) {
    Source source = sources.get(counter);
    OptionalLong value = source == null ? OptionalLong.empty() : read(source.file());
    if (source == null || value.isEmpty()) {
      throw VerbsErrors.unsupported(
          "%s does not count %s. `verbena nic counters` shows what it does."
              .formatted(device, counter));
    }
    return value.getAsLong() - source.atOpen();
  }
}
