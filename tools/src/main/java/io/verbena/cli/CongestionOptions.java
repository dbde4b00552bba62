package io.verbena.cli;

import io.verbena.cli.option.CommandBase;
import io.verbena.cli.output.TextTable;
import io.verbena.verbs.CongestionControl;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.VerbsException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say how a command's devices deal with loss and congestion. */
final class CongestionOptions extends CommandBase {
  private static final Pattern HPCC_WITH_BASE = Pattern.compile("hpcc:(\\d{1,7})(us|ms)");

  @Option(
      names = "--congestion",
      paramLabel = "LIST",
      description =
          "The congestion controls to enable, the preferred one first, or none. hpcc:200us sets"
              + " HPCC's base round trip. Default: $VERBENA_CONGESTION, else dcqcn,timely,hpcc.")
  private @Nullable String list;

  @Option(names = "--go-back-n", description = "Do not offer selective repeat to peers.")
  private boolean goBackN;

  /** Returns {@code options}, or throws what is wrong with the list. */
  DeviceOptions apply(DeviceOptions options) {
    String text = list != null ? list : System.getenv().getOrDefault("VERBENA_CONGESTION", "");
    try {
      if (list != null || !text.isEmpty()) {
        options.congestionControl(parse(text));
      }
      return options.selectiveRepeat(!goBackN);
    } catch (VerbsException | IllegalArgumentException e) {
      String source = list != null ? "--congestion" : "VERBENA_CONGESTION";
      throw misuse("%s is '%s'. %s".formatted(source, TextTable.printable(text), e.getMessage()));
    }
  }

  static String describe(boolean selectiveRepeat, String algorithm, String reason) {
    return "%s, congestion control %s. %s"
        .formatted(selectiveRepeat ? "selective repeat" : "go-back-N", algorithm, reason);
  }

  private static List<CongestionControl> parse(String text) {
    String lower = text.strip().toLowerCase(Locale.ROOT);
    return lower.equals("none")
        ? List.of()
        : Stream.of(lower.split("\\s*,\\s*", -1)).map(CongestionOptions::algorithm).toList();
  }

  private static CongestionControl algorithm(String word) {
    Matcher hpcc = HPCC_WITH_BASE.matcher(word);
    if (hpcc.matches()) {
      ChronoUnit unit = hpcc.group(2).equals("us") ? ChronoUnit.MICROS : ChronoUnit.MILLIS;
      return CongestionControl.hpcc(Duration.of(Long.parseLong(hpcc.group(1)), unit));
    }
    return switch (word) {
      case "dcqcn" -> CongestionControl.dcqcn();
      case "timely" -> CongestionControl.timely();
      case "hpcc" -> CongestionControl.hpcc();
      default ->
          throw new IllegalArgumentException(
              "Use none, or any of dcqcn, timely and hpcc (or hpcc:200us) with commas between.");
    };
  }
}
