package io.verbena.cli;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.verbena.cli.option.CommandBase;
import io.verbena.cli.option.JsonOption;
import io.verbena.cli.output.JsonObject;
import io.verbena.sm.check.SubnetChange;
import io.verbena.sm.check.TakeoverCheck;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.sweep.SmConfiguration;
import io.verbena.sm.text.PrintableText;
import io.verbena.sm.umad.UmadPort;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

@Command(
    name = "check",
    description = {
      "Reads the live subnet and the files, sets nothing, and says what would change if Verbena took over.",
      "It takes the flags of `verbena sm`, and may run beside another subnet manager."
    })
final class SmCheckCommand extends CommandBase implements Callable<Integer> {
  private static final int JSON_VERSION = 1;
  private static final int WOULD_CHANGE = 3;
  private static final int EXAMPLES = 5;

  @Mixin private SmDaemonOptions options = new SmDaemonOptions();
  @Mixin private JsonOption json = new JsonOption();

  @Override
  public Integer call() throws IOException {
    // The question is what this manager would do once it is active.
    options.override("-I", SmSetting.SM_INACTIVE, "FALSE");
    List<String> warnings = new CopyOnWriteArrayList<>();
    SmConfiguration configuration = options.load(warnings::add);
    TakeoverCheck check;
    try (UmadPort port = UmadPort.openAsClient(configuration.get(SmSetting.GUID), warnings::add)) {
      check = TakeoverCheck.run(port, configuration, SmCommand.cacheDirectory());
    }
    warnings.addAll(check.warnings());
    String files = options.describeFiles(configuration);
    json.print(toJson(check, warnings), out -> print(out, files, check, warnings));
    return check.changes().isEmpty() && warnings.isEmpty() ? ExitCode.OK : WOULD_CHANGE;
  }

  private static void print(
      PrintWriter out, String files, TakeoverCheck check, List<String> warnings) {
    out.println(PrintableText.of(files));
    out.printf("Found switches %d, adapter ports %d.%n", check.switches(), check.adapterPorts());
    check.managers().forEach(other -> out.printf("Found %s in %s state.%n", other, other.state()));
    check
        .superior()
        .ifPresent(
            other ->
                out.printf(
                    "With priority %d, Verbena would stand by while %s runs.%n",
                    check.self().priority(), other));
    out.println(check.routes());
    warnings.forEach(warning -> out.println("warning: " + PrintableText.of(warning)));
    check.changes().stream()
        .collect(groupingBy(SubnetChange::what, LinkedHashMap::new, toList()))
        .forEach((what, changes) -> print(out, what, changes));
    out.println(
        (check.changes().isEmpty()
                ? "No port or table would change"
                : "\nNothing else would change")
            + ", except that hosts would turn to the new master and join their groups again.");
  }

  private static void print(PrintWriter out, String what, List<SubnetChange> changes) {
    out.printf("%n%s: %d would change%n", what, changes.size());
    changes.stream()
        .limit(EXAMPLES)
        .forEach(
            change -> out.printf("  %s: %s -> %s%n", change.where(), change.from(), change.to()));
    if (changes.size() > EXAMPLES) {
      out.printf("  and %d more, which --json lists%n", changes.size() - EXAMPLES);
    }
  }

  private static JsonObject toJson(TakeoverCheck check, List<String> warnings) {
    return new JsonObject()
        .put("version", JSON_VERSION)
        .put("switches", check.switches())
        .put("adapter_ports", check.adapterPorts())
        .put("others", check.managers(), SmStatusCommand::toJson)
        .put("would_be_master", check.superior().isEmpty())
        .put("routes", check.routes())
        .put("changes", check.changes(), change -> new JsonObject().putComponents(change))
        .put("warnings", warnings);
  }
}
