package io.verbena.cli;

import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.text.CStyleNumbers;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The flags that only a subnet manager with a process and a port of its own has. */
final class SmDaemonOptions extends SmSettingsOptions {
  @Spec
  void addOpenSmFlags(CommandSpec spec) {
    OpenSmFlags.addTo(spec, this::override);
  }

  @Option(
      names = {"-g", "--guid"},
      paramLabel = "GUID",
      description = "The port to run on. Default: the first InfiniBand port that has a link.")
  void guid(String hex) {
    override("-g", SmSetting.GUID, CStyleNumbers.asHex(hex));
  }

  @Option(
      names = {"-f", "--log_file"},
      paramLabel = "FILE",
      description = "Append the log to this file as well.")
  void logFile(String path) {
    override("-f", SmSetting.LOG_FILE, path);
  }

  @Option(
      names = {"-B", "--daemon"},
      description = "Run in the background. The log defaults to /var/log/verbena-sm.log.")
  void daemon(boolean daemon) {
    override("-B", SmSetting.DAEMON, Boolean.toString(daemon));
  }
}
