package io.verbena.cli.nic;

import io.verbena.cli.output.JsonObject;
import io.verbena.connectx.baseline.CardReadings;
import io.verbena.connectx.baseline.ReadingKind;
import io.verbena.connectx.caps.CapabilityDump;
import io.verbena.connectx.caps.FlowMatchSupport;
import io.verbena.nic.caps.CapabilityType;
import io.verbena.nic.caps.HcaCapabilities;
import io.verbena.nic.caps.HcaCapability;
import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "caps", description = "Shows a card's capabilities by name.")
final class NicCapsCommand extends CardReadingCommand {
  @Parameters(
      arity = "0..1",
      paramLabel = NicSources.LABEL,
      description = {NicSources.ONE, NicSources.DEFAULT})
  private @Nullable String source;

  @Option(
      names = "--search",
      paramLabel = "WORDS",
      description = "Show only capabilities with these words in their name or meaning.")
  private String search = "";

  @Option(
      names = "--match",
      paramLabel = "FIELD",
      description =
          "Say which flow tables can match on a field, such as outer_udp_dport, with a mask.")
  private @Nullable String match;

  @Option(
      names = "--type",
      paramLabel = "PAGE",
      description =
          "Which page a bare dump is: general, atomic, roce, flow_table, eswitch_flow_table, eswitch or qos.")
  private @Nullable String type;

  @Override
  public Integer call() throws IOException {
    if (match != null && !search.isEmpty()) {
      throw misuse("Give --search or --match, not both");
    }
    HcaCapabilities capabilities = read();
    String field = match;
    if (field != null) {
      List<FlowMatchSupport> answers = argument(() -> FlowMatchSupport.of(capabilities, field));
      print(
          new JsonObject().put("matches", answers),
          report ->
              report.table(
                  "TABLE,MATCH,WHY",
                  answers,
                  one -> List.of(one.table(), one.answer(), one.reason())));
      return ExitCode.OK;
    }
    List<HcaCapability> found = capabilities.search(search);
    List<String> notes = new ArrayList<>(capabilities.gaps(search));
    if (found.isEmpty() && notes.isEmpty()) {
      notes.add("No capability has these words in its name or meaning.");
    }
    print(
        new JsonObject().put("capabilities", found).put("notes", notes),
        report -> report.table("NAME,VALUE,MEANING", found, NicCapsCommand::row).lines(notes));
    return ExitCode.OK;
  }

  private HcaCapabilities read() throws IOException {
    CardReadings readings = NicSources.readAs(source, ReadingKind.CAPS);
    if (type == null) {
      return readings.capabilities();
    }
    String name = type;
    CapabilityType page = argument(() -> CapabilityDump.type(name));
    String rows = readings.text(ReadingKind.CAPS);
    if (readings.has(ReadingKind.CAPS) && !CapabilityDump.recognises(rows)) {
      readings =
          CardReadings.pasted(
              readings.source(), CapabilityDump.headed(page, rows), List.of(ReadingKind.CAPS));
    }
    HcaCapabilities capabilities = readings.capabilities();
    if (!capabilities.has(page)) {
      throw misuse("The source names its own pages, and none is " + page + ". Leave out --type");
    }
    return capabilities;
  }

  private static List<Object> row(HcaCapability capability) {
    BigInteger value = capability.value();
    boolean logarithm =
        capability.name().matches(".*\\.log_[^.]*")
            && value.intValue() < Long.SIZE
            && value.signum() > 0;
    String shown =
        logarithm
            ? "%d (2^%d = %d)".formatted(value, value, BigInteger.TWO.pow(value.intValue()))
            : value.bitLength() > 3 ? "%d (0x%x)".formatted(value, value) : value.toString();
    return List.of(
        capability.name(),
        shown,
        capability
            .missingPrerequisite()
            .map(name -> "needs " + name + ", which is 0")
            .orElse(capability.meaning()));
  }
}
