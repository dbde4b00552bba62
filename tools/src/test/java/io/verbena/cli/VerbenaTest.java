package io.verbena.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.cli.option.OptionConverters;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;

class VerbenaTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          ""                                    | Name a command: perf
          prof                                  | 'prof'
          perf                                  | Name write, read, send or atomic
          perf copy                             | one of write, read, send, atomic
          perf write --fast                     | '--fast'
          perf write --size                     | --size
          perf write --size -1                  | 0 to 2GiB
          perf write --size 2147483649          | 0 to 2GiB
          perf write --size 99999999999999999G  | 0 to 2GiB
          perf write --size 1.5                 | whole bytes
          perf write --size 4X                  | '4X'
          perf atomic --size 16                 | always 8 bytes
          perf write --seconds 0                | --seconds is 0
          perf write --seconds NaN              | 'NaN'
          perf write --qps 0                    | --qps is 0
          perf write --qps 257                  | --qps is 257
          perf write --qps 2 --size 2G --verify | lower --qps or --size
          perf write --io simulated             | one of io_uring, epoll, nio
          perf write --udp-port 70000           | --udp-port is 70000
          perf write 127.0.0.1 --port 0         | --port is 0
          perf write 0.0.0.0                    | address of one host
          perf write --listen                   | takes no operation
          perf --listen --verify                | --verify is for the client
          """)
  void aMistakeGetsOneLineAndStatusTwo(String arguments, String cause) {
    Outcome outcome = Outcome.of(arguments);

    assertThat(outcome.err()).startsWith("verbena: ").contains(cause).hasLineCount(1);
    assertThat(outcome.out()).isEmpty();
    assertThat(outcome.status()).isEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource({"0,0", "100B,100", "64K,65536", "64kb,65536", "1.5MiB,1572864", "2GiB,2147483648"})
  void sizesTakeBinarySuffixes(String text, long bytes) {
    assertThat(new OptionConverters.Size().convert(text)).isEqualTo(bytes);
  }

  @Test
  void theVersionIsTheBuilds() {
    assertThat(Outcome.of("--version").out()).matches("verbena \\d+\\.\\d+\\.\\d+\\S*\\R");
  }

  @Test
  void helpListsCommandsAndOptions() {
    assertThat(Outcome.of("--help").out()).contains("perf", "devices");
    assertThat(Outcome.of("perf --help").out()).contains("--listen", "--udp-port");
  }

  @Test
  void onlyTheNamedCommandIsBuiltAndItsHelpIsTheSame() {
    Verbena.commandLine()
        .getSubcommands()
        .forEach(
            (name, command) ->
                assertThat(Outcome.of(name + " --help").out())
                    .isEqualTo(command.getUsageMessage()));
    assertThat(Verbena.commandLine("trace", "perf").getSubcommands()).containsOnlyKeys("trace");
    assertThat(Outcome.of("completion").out()).contains("--latency", "--explain", "--junit");
  }

  private static Stream<CommandLine> below(CommandLine command) {
    return command.getSubcommands().values().stream()
        .flatMap(each -> Stream.concat(Stream.of(each), below(each)));
  }

  @Test
  void theManualListsEveryCommandWithItsOptions() throws IOException {
    List<String> page = Files.readAllLines(Running.ROOT.resolve("docs/cli.md"));
    for (CommandLine command : below(Verbena.commandLine()).toList()) {
      // The options of run and env are parsed in C, and a mere group has none.
      if (command.getCommand() instanceof RunCommand
          || !(command.getCommand() instanceof Runnable
              || command.getCommand() instanceof Callable)) {
        continue;
      }
      String name = command.getCommandSpec().qualifiedName().replace("verbena ", "");
      String row =
          page.stream().filter(line -> line.startsWith("| [`" + name + "`]")).findAny().orElse("");
      assertThat(row).as(name).isNotEmpty();
      assertThat(Pattern.compile("`(--[\\w-]+)`").matcher(row).results().map(m -> m.group(1)))
          .as(name)
          .containsExactlyInAnyOrderElementsOf(
              command.getCommandSpec().options().stream()
                  .filter(
                      option -> !option.hidden() && !option.usageHelp() && !option.versionHelp())
                  .map(OptionSpec::longestName)
                  .toList());
    }
  }

  @Test
  void devicesShowsLoopbackWithItsGid() throws IOException {
    String gid = "0000:0000:0000:0000:0000:ffff:7f00:0001";
    assertThat(Outcome.of("devices").out()).containsPattern("127.0.0.1 +" + gid + " +\\d+ +4096");

    Outcome json = Outcome.of("devices --json");
    assertThat(json.json()).containsOnlyKeys("devices", "hardware", "default");
    assertThat(json.out()).contains("\"address\":\"127.0.0.1\",\"gid\":\"" + gid + '"');
  }
}
