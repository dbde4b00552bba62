package io.verbena.nic.backend;

import io.verbena.linux.KernelFiles;
import io.verbena.nic.prm.Mlx5Counters;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Counter;
import java.math.BigInteger;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** The port's counters in sysfs. They count the traffic of all programs on the port. */
final class CardPortCounters {

  private record Source(Path file, long atOpen) {}

  private final String device;
  private final Map<Counter, Source> sources = new EnumMap<>(Counter.class);

  CardPortCounters(String device, int port) {
    this.device = device;
    Path directory = Path.of("/sys/class/infiniband", device, "ports", Integer.toString(port));
    for (Counter counter : Counter.values()) {
      List<String> names = new ArrayList<>(filesOf(counter));
      if (Mlx5Counters.FILES.containsKey(counter)) {
        names.add("hw_counters/" + Mlx5Counters.FILES.get(counter));
      }
      // The device of `verbena run` has each under its own name.
      names.add("hw_counters/" + counter.name().toLowerCase(Locale.ROOT));
      for (String name : names) {
        Path file = directory.resolve(name);
        read(file).ifPresent(value -> sources.putIfAbsent(counter, new Source(file, value)));
      }
    }
  }

  /** The standard's files for a counter, and rxe's. */
  private static List<String> filesOf(Counter counter) {
    return switch (counter) {
      case PACKETS_SENT -> List.of("counters/port_xmit_packets", "hw_counters/sent_pkts");
      case PACKETS_RECEIVED -> List.of("counters/port_rcv_packets", "hw_counters/rcvd_pkts");
      case SEQUENCE_NAKS_SENT -> List.of("hw_counters/out_of_seq_request");
      case SEQUENCE_NAKS_RECEIVED -> List.of("hw_counters/rcvd_seq_err");
      case RNR_NAKS_SENT -> List.of("hw_counters/send_rnr_err");
      case RNR_NAKS_RECEIVED -> List.of("hw_counters/rcvd_rnr_err");
      default -> List.of();
    };
  }

  private static Optional<Long> read(Path file) {
    return KernelFiles.read(file)
        .filter(text -> text.matches("\\d+"))
        .map(digits -> new BigInteger(digits).longValue());
  }

  long get(Counter counter) {
    Source source = sources.get(counter);
    Optional<Long> value = source == null ? Optional.empty() : read(source.file());
    if (source == null || value.isEmpty()) {
      throw VerbsErrors.unsupported(
          "%s does not count %s. `verbena nic counters` shows what it does."
              .formatted(device, counter));
    }
    return value.get() - source.atOpen();
  }
}
