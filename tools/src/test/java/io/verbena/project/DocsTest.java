package io.verbena.project;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.sim.SimulatedNetwork;
import io.verbena.verbs.Device;
import io.verbena.verbs.Limit;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The manual says what the code does. */
class DocsTest {
  private static final Path ROOT = Path.of(System.getProperty("verbena.root"));

  /**
   * Names in the manual that look like classes, but are of counters, flags, fuzz targets or Netty's
   * own.
   */
  private static final Set<String> NOT_CLASSES =
      Set.of(
          "Cm",
          "ExcessiveBufferOverrunErrors",
          "FlowLabel",
          "NioDatagramChannel",
          "NioServerSocketChannel",
          "NioSocketChannel",
          "PortRcvConstraintErrors",
          "PortRcvErrors",
          "PortRcvSwitchRelayErrors",
          "PortXmitConstraintErrors",
          "PortXmitDiscards",
          "ServerSocketSuspendTest",
          "SocketChannelEOFTest",
          "SocketShutdownOutputByPeerTest",
          "SocketShutdownOutputBySelfTest",
          "SocketSslClientRenegotiateTest",
          "SocketSslLargeCertificateTest");

  private static List<MatchResult> find(String file, String regex) throws IOException {
    return Pattern.compile(regex, Pattern.DOTALL)
        .matcher(Files.readString(ROOT.resolve(file)))
        .results()
        .toList();
  }

  private static List<Path> list(Path directory) throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      return files.toList();
    }
  }

  /** Returns the manual's pages, relative to the root. */
  private static List<String> pages() throws IOException {
    return Stream.concat(list(ROOT).stream(), list(ROOT.resolve("docs")).stream())
        .map(file -> ROOT.relativize(file).toString())
        .filter(name -> name.endsWith(".md"))
        .toList();
  }

  /** Returns a page without its blocks of code. */
  private static String prose(Path page) throws IOException {
    return Files.readString(ROOT.resolve(page)).replaceAll("(?s)```.*?```", "");
  }

  /** Returns what a page has in backticks, as far as that matches {@code regex}. */
  private static List<String> quoted(String page, String regex) throws IOException {
    return Pattern.compile("`([^`]+)`")
        .matcher(prose(Path.of(page)))
        .results()
        .map(span -> span.group(1))
        .filter(Pattern.compile(regex).asMatchPredicate())
        .toList();
  }

  /** Returns the main and test sources of all modules. */
  private static List<Path> javaFiles() throws IOException {
    List<Path> all = new ArrayList<>();
    for (Path module : list(ROOT)) {
      if (Files.isDirectory(module.resolve("src"))) {
        try (Stream<Path> files = Files.walk(module.resolve("src"))) {
          files.filter(file -> file.toString().endsWith(".java")).forEach(all::add);
        }
      }
    }
    return all;
  }

  private static String className(Path file) {
    return file.getFileName().toString().replace(".java", "");
  }

  @Test
  void theReadmesProgramCompilesAndPrintsWhatItSays(@TempDir Path directory) throws Exception {
    Path program =
        Files.writeString(
            directory.resolve("Hello.java"),
            find("README.md", "```java\n(.*?)```").getFirst().group(1));
    Path output = directory.resolve("output");
    Process process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                System.getProperty("java.class.path"),
                program.toString())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      assertThat(process.waitFor(Duration.ofMinutes(2))).isTrue();
    } finally {
      process.destroyForcibly();
    }
    assertThat(Files.readString(output).strip())
        .isEqualTo(find("README.md", "prints `(.*?)`").getFirst().group(1));
    assertThat(process.exitValue()).isZero();
  }

  @Test
  void everyTestThatTheConformancePageNamesExists() throws IOException {
    Set<String> tests = new HashSet<>();
    Pattern test =
        Pattern.compile("@(?:Test|ParameterizedTest)\\b.*?\\bvoid (\\w+)\\(", Pattern.DOTALL);
    for (Path file : javaFiles()) {
      if (file.toString().endsWith("Test.java")) {
        test.matcher(Files.readString(file))
            .results()
            .forEach(method -> tests.add(className(file) + "." + method.group(1)));
      }
    }
    List<String> named =
        find("docs/conformance.md", "`(\\w+Test\\b[^`]*)`").stream()
            .map(name -> name.group(1))
            .toList();
    assertThat(named).hasSizeGreaterThan(100);
    assertThat(named.stream().filter(name -> !tests.contains(name))).isEmpty();
  }

  @Test
  void theLimitsPageStatesEveryLimitAsTheDeviceReportsIt() throws IOException {
    Map<Limit, Long> stated = new EnumMap<>(Limit.class);
    find("docs/limits.md", "\\| `([A-Z_]+)` \\| ([\\d,]+) \\|")
        .forEach(
            row ->
                stated.put(
                    Limit.valueOf(row.group(1)), Long.parseLong(row.group(2).replace(",", ""))));
    try (SimulatedNetwork network = new SimulatedNetwork(0)) {
      Device device = network.addDevice();
      assertThat(stated)
          .isEqualTo(
              Stream.of(Limit.values()).collect(Collectors.toMap(limit -> limit, device::limit)));
    }
  }

  @Test
  void everyClassMemberAndPackageThatAPageNamesExists() throws IOException {
    Map<String, String> sources = new HashMap<>();
    Set<String> known = new HashSet<>(NOT_CLASSES);
    Pattern declaredOrImported =
        Pattern.compile(
            "(?m)(?:^(?:package|module) |^import [a-z0-9_.]+|\\b(?:class|interface|enum|record) )([\\w.]+)");
    for (Path file : javaFiles()) {
      String source = Files.readString(file);
      sources.merge(className(file), source, String::concat);
      declaredOrImported.matcher(source).results().forEach(name -> known.add(name.group(1)));
      known.add(file.toString().replaceAll(".*/java/|\\.java$", "").replace('/', '.'));
    }
    List<String> missing = new ArrayList<>();
    for (String page : pages()) {
      for (String name : quoted(page, "io\\.verbena\\.[\\w.]+")) {
        if (!known.contains(name)) {
          missing.add(page + ": " + name);
        }
      }
      for (String span : quoted(page, "[A-Z][a-z][A-Za-z0-9]*(\\.\\w+)*(\\(.*)?")) {
        List<String> parts = List.of(span.replaceFirst("\\(.*", "").split("\\.", -1));
        String source = sources.get(parts.getFirst());
        boolean exists =
            source == null
                ? known.contains(parts.getFirst()) || span.endsWith(".java")
                : parts.stream()
                    .allMatch(part -> Pattern.compile("\\b" + part + "\\b").matcher(source).find());
        if (!exists) {
          missing.add(page + ": " + span);
        }
      }
    }
    assertThat(missing).isEmpty();
  }

  @Test
  void everyPathOfTheCheckoutThatAPageNamesExists() throws IOException {
    // Any module's source counts, so that a path in a module that is gone is found too.
    String top =
        list(ROOT).stream()
            .map(file -> Pattern.quote(file.getFileName().toString()))
            .collect(Collectors.joining("|", "(?:", "|[\\w-]+/src)/"));
    List<String> missing = new ArrayList<>();
    for (String page : pages()) {
      for (String span : quoted(page, "(?:\\./|" + top + ").*")) {
        // A path ends at its arguments, at a placeholder in capitals, or where the build's output
        // starts.
        String path = span.replaceFirst("( |/[A-Z]+(/|$)|\\btarget\\b).*", "");
        if (!Files.exists(ROOT.resolve(path))) {
          missing.add(page + ": " + span);
        }
      }
    }
    assertThat(missing).isEmpty();
  }

  @Test
  void everyLinkLeadsToAFileAndItsHeading() throws IOException {
    Pattern link = Pattern.compile("\\]\\((?!https?:)([^)#]*)#?([^)]*)\\)");
    List<String> broken = new ArrayList<>();
    for (String page : pages()) {
      Path from = ROOT.resolve(page);
      for (MatchResult to : link.matcher(prose(from)).results().toList()) {
        Path file = to.group(1).isEmpty() ? from : from.resolveSibling(to.group(1));
        if (!Files.exists(file)
            || (!to.group(2).isEmpty() && !anchors(file).contains(to.group(2)))) {
          broken.add(page + ": " + to.group());
        }
      }
    }
    assertThat(broken).isEmpty();
  }

  /** Returns the anchors that GitHub makes of a page's headings. */
  private static List<String> anchors(Path page) throws IOException {
    return prose(page)
        .lines()
        .filter(line -> line.startsWith("#"))
        .map(
            line -> line.toLowerCase(Locale.ROOT).replaceAll("^#+ |[^\\w -]", "").replace(' ', '-'))
        .toList();
  }

  @Test
  void contributingListsEveryModule() throws IOException {
    String modules = find("CONTRIBUTING.md", "\n## Modules\n(.*?)\n## ").getFirst().group(1);
    assertThat(
            Pattern.compile("(?m)^\\| `([\\w-]+)`").matcher(modules).results().map(m -> m.group(1)))
        .containsExactlyInAnyOrderElementsOf(
            find("pom.xml", "<module>(.*?)</module>").stream().map(m -> m.group(1)).toList());
  }

  @Test
  void everyJavaFormOnTheVerbsPageIsAPublicMethodOfTheApi() throws Exception {
    List<String> forms = quoted("docs/verbs.md", "([A-Z]\\w+\\.)+[a-z]\\w*");
    assertThat(forms).hasSizeGreaterThan(100);
    for (String form : forms) {
      int dot = form.lastIndexOf('.');
      Class<?> type = Class.forName("io.verbena.verbs." + form.substring(0, dot).replace('.', '$'));
      assertThat(type.getMethods())
          .as(form)
          .extracting(Method::getName)
          .contains(form.substring(dot + 1));
    }
  }
}
