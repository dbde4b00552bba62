package io.verbena.cli.nic;

import io.verbena.nic.baseline.Readings;
import io.verbena.nic.baseline.Topic;
import io.verbena.nic.caps.Capabilities;
import io.verbena.nic.caps.Capability;
import io.verbena.nic.caps.CapabilityDump;
import io.verbena.nic.caps.CapabilityType;
import io.verbena.nic.caps.FlowMatch;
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
final class CapsCommand extends NicSubcommand {
  @Parameters(
      arity = "0..1",
      paramLabel = Sources.LABEL,
      description = {Sources.ONE, Sources.DEFAULT})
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
    Capabilities capabilities = read();
    String field = match;
    if (field != null) {
      List<FlowMatch> answers = argument(() -> FlowMatch.of(capabilities, field));
      print(
          json -> RecordJson.field(json, "matches", answers),
          report ->
              report.table(
                  "TABLE,MATCH,WHY",
                  answers.stream().map(one -> List.of(one.table(), one.answer(), one.reason()))));
      return ExitCode.OK;
    }
    List<Capability> found = capabilities.search(search);
    List<String> notes = new ArrayList<>(capabilities.gaps(search));
    if (found.isEmpty() && notes.isEmpty()) {
      notes.add("No capability has these words in its name or meaning.");
    }
    print(
        json -> {
          RecordJson.field(json, "capabilities", found);
          RecordJson.field(json, "notes", notes);
        },
        report ->
            report.table("NAME,VALUE,MEANING", found.stream().map(CapsCommand::row)).lines(notes));
    return ExitCode.OK;
  }

  private Capabilities read() throws IOException {
    Readings readings = Sources.readAs(source, Topic.CAPS);
    if (type == null) {
      return readings.capabilities();
    }
    String name = type;
    CapabilityType page = argument(() -> CapabilityDump.type(name));
    String rows = readings.text(Topic.CAPS);
    if (readings.has(Topic.CAPS) && !CapabilityDump.recognises(rows)) {
      readings =
          Readings.pasted(
              readings.source(), CapabilityDump.headed(page, rows), List.of(Topic.CAPS));
    }
    Capabilities capabilities = readings.capabilities();
    if (!capabilities.has(page)) {
      throw misuse("The source names its own pages, and none is " + page + ". Leave out --type");
    }
    return capabilities;
  }

  private static List<Object> row(Capability capability) {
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
