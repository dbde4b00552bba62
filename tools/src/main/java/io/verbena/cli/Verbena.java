package io.verbena.cli;

import io.verbena.cli.nic.NicCommand;
import io.verbena.cli.observe.HostAndPort;
import io.verbena.cli.observe.TopCommand;
import io.verbena.cli.option.OptionConverters;
import io.verbena.cli.output.ErrorOutput;
import io.verbena.fabric.FabricClient;
import io.verbena.fabric.NodePlacement;
import io.verbena.perf.PerfOperation;
import io.verbena.shim.ReleaseVersion;
import io.verbena.verbs.IoMode;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.VerbsException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;

/** The entry point, and the one place that turns a failure into a line and an exit status. */
@Command(
    name = "verbena",
    description = "InfiniBand in software: RDMA on any Ethernet.",
    scope = ScopeType.INHERIT,
    mixinStandardHelpOptions = true,
    sortOptions = false,
    versionProvider = Verbena.Version.class)
public final class Verbena {
  private static final List<Class<?>> COMMANDS =
      List.of(
          PerfCommand.class,
          DevicesCommand.class,
          InteropCommand.class,
          RunCommand.class,
          RunCommand.Env.class,
          DaemonCommand.class,
          StatusCommand.class,
          TopCommand.class,
          FaultCommand.class,
          StopCommand.class,
          SmCommand.class,
          FabricCommand.class,
          NicCommand.class,
          TraceCommand.class,
          DoctorCommand.class,
          ShellCompletionCommand.class);

  private Verbena() {}

  public static void main(String[] arguments) {
    System.exit(commandLine(arguments).execute(arguments));
  }

  /** A parser that will do for these arguments. */
  static CommandLine commandLine(String... arguments) {
    CommandLine root = new CommandLine(new Verbena());
    neededFor(arguments.length == 0 ? "" : arguments[0]).forEach(root::addSubcommand);
    return root.setExpandAtFiles(false)
        .registerConverter(Duration.class, OptionConverters::seconds)
        .registerConverter(IoMode.class, OptionConverters::ioMode)
        .registerConverter(PerfOperation.class, OptionConverters::operation)
        .registerConverter(HostAndPort.class, HostAndPort::parse)
        .registerConverter(FabricClient.PortName.class, FabricConverters::portName)
        .registerConverter(InetSocketAddress.class, FabricConverters::address)
        .registerConverter(NodePlacement.Rule.class, FabricConverters::place)
        .registerConverter(Mtu.class, FabricConverters::mtu)
        .setParameterExceptionHandler((e, _) -> misused(e))
        .setExecutionExceptionHandler((e, command, _) -> failed(e, command));
  }

  /** picocli builds each command that it is given, which is most of the time that a start takes. */
  private static List<Class<?>> neededFor(String word) {
    for (Class<?> command : COMMANDS) {
      if (command != ShellCompletionCommand.class
          && command.getAnnotation(Command.class).name().equals(word)) {
        return List.of(command);
      }
    }
    return COMMANDS;
  }

  private static int misused(ParameterException e) {
    CommandLine command = e.getCommandLine();
    String cause = String.valueOf(e.getMessage());
    if (cause.equals("Missing required subcommand")) {
      cause = "Name a command: " + String.join(", ", command.getSubcommands().keySet());
    }
    ErrorOutput.say(
        command,
        "%s%s See `%s --help`."
            .formatted(
                cause, cause.endsWith(".") ? "" : ".", command.getCommandSpec().qualifiedName()));
    return ExitCode.USAGE;
  }

  private static int failed(Exception e, CommandLine command) {
    // A signal closes the devices under the run, and what that breaks is no news to the user.
    if (!OpenDevices.isShuttingDown()) {
      boolean expected = e instanceof IOException || e instanceof VerbsException;
      ErrorOutput.say(command, expected ? String.valueOf(e.getMessage()) : "Internal error: " + e);
    }
    return ExitCode.SOFTWARE;
  }

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"verbena " + ReleaseVersion.version()};
    }
  }
}
