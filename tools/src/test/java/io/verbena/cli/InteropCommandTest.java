package io.verbena.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.conformance.ConformanceRule;
import io.verbena.conformance.Served;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.DatagramChannel;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.w3c.dom.Element;

class InteropCommandTest {
  @TempDir private Path directory;

  private static Outcome against(InetSocketAddress server, String options) throws IOException {
    return Outcome.of(
        "interop %s --port %d --address %s %s"
            .formatted(
                server.getAddress().getHostAddress(),
                server.getPort(),
                Served.freshAddress().getHostAddress(),
                options));
  }

  private static Element suite(Path file) throws Exception {
    return DocumentBuilderFactory.newInstance()
        .newDocumentBuilder()
        .parse(file.toFile())
        .getDocumentElement();
  }

  @Test
  void verbenaPassesEveryRule() {
    Outcome outcome = Outcome.of("interop --timeout 30");

    assertThat(ConformanceRule.all())
        .hasSizeGreaterThan(100)
        .map(ConformanceRule::statement)
        .doesNotHaveDuplicates();
    assertThat(outcome.out())
        .contains(ConformanceRule.all().size() + " pass, 0 fail, 0 not supported");
    assertThat(outcome.status()).isZero();
  }

  @Test
  void theFarSidesWordsStayTextAndRulesCanBeChosen() throws Exception {
    Path junit = directory.resolve("results.xml");
    try (Served served = new Served("<a>&\"\033[2J\uFFFF")) {
      Outcome outcome =
          against(served.address(), "--rules ud,packet.icrc --timeout 30 --junit " + junit);

      assertThat(outcome.out()).contains("\\u001b[2J", "7 pass").doesNotContain("\033");
    }
    assertThat(suite(junit).getAttribute("name")).isEqualTo("verbena interop: <a>&\"\\u001b[2J?");
    assertThat(suite(junit).getElementsByTagName("testcase").getLength()).isEqualTo(7);
  }

  @Test
  void aPortWithNoServerOrAnotherServiceIsNamed() throws Exception {
    InetSocketAddress address;
    try (ServerSocket other = new ServerSocket(0, 0, Served.freshAddress())) {
      address = (InetSocketAddress) other.getLocalSocketAddress();
      Thread.startVirtualThread(
          new FutureTask<>(
              () -> {
                try (Socket socket = other.accept()) {
                  socket.getOutputStream().write("SSH-2.0\n".getBytes(US_ASCII));
                  return socket.getInputStream().readAllBytes();
                }
              }));
      assertThat(against(address, "").err()).contains("is not `verbena interop --serve`");
    }
    Path junit = directory.resolve("results.xml");
    Outcome closed = against(address, "--rules ud --junit " + junit);

    assertThat(closed.err()).contains("Cannot connect", "--serve").hasLineCount(1);
    assertThat(closed.status()).isEqualTo(1);
    assertThat(suite(junit).getAttribute("errors")).isEqualTo("6");
  }

  @Test
  void aSignalStillLeavesTheJunitFile() throws Exception {
    Path junit = directory.resolve("results.xml");
    try (ServerSocket silent = new ServerSocket(0, 0, Served.freshAddress());
        Running tester =
            Running.verbena(
                directory,
                "interop %s --port %d --address %s --rules ud --junit %s"
                    .formatted(
                        silent.getInetAddress().getHostAddress(),
                        silent.getLocalPort(),
                        Served.freshAddress().getHostAddress(),
                        junit))) {
      silent.setSoTimeout(120_000);
      try (Socket _ = silent.accept()) {
        tester.process().destroy();
        assertThat(tester.finish().status()).isEqualTo(143);
      }
    }
    assertThat(suite(junit).getAttribute("errors")).isEqualTo("6");
  }

  @ParameterizedTest
  @ValueSource(strings = {"--junit", "--pcap"})
  @EnabledOnOs(OS.LINUX)
  void aFileThatCannotBeWrittenIsNamed(String option) {
    Outcome outcome = Outcome.of("interop --rules ud.send --timeout 30 " + option + " /dev/full");

    assertThat(outcome.err()).contains("Cannot write /dev/full (").doesNotContain("Exception");
    assertThat(outcome.status()).isEqualTo(1);
  }

  @Test
  void aTakenUdpPortIsNamed() throws IOException {
    InetAddress near = Served.freshAddress();
    try (var _ = DatagramChannel.open().bind(new InetSocketAddress(near, 4791))) {
      String far = Served.freshAddress().getHostAddress();
      assertThat(Outcome.of("interop " + far + " --address " + near.getHostAddress()).err())
          .contains("Cannot take UDP port 4791", "--address");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "--rules nonsense, no rule or group 'nonsense'",
    "--timeout 31, use 0.001 to 30",
    "--device rxe0, is for --serve",
    "--junit x --pcap ./x, --junit would overwrite --pcap",
    "--port 1, needs a HOST",
    "--serve --junit x, is for the tester",
    "--serve 127.0.0.1, takes no HOST",
    "--serve --port 65536, use 1 to 65535",
    "::1, IPv4 address of one host"
  })
  void aMistakeIsNamed(String arguments, String message) {
    Outcome outcome = Outcome.of("interop " + arguments);

    assertThat(outcome.err()).contains(message).hasLineCount(1);
    assertThat(outcome.status()).isEqualTo(2);
  }
}
