package io.verbena.conformance;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URLDecoder;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a client cannot get from the server, which afterwards still serves the next one. */
class ServerTest {
  private static final String OPEN =
      "OPEN TYPE=UC STATE=RTS PATH_MTU=512 QPN=2 RQ_PSN=0 SQ_PSN=0 REGION_ACCESS=LOCAL_WRITE";

  private static Served served;
  private static InetAddress near;

  @BeforeAll
  static void serve() throws IOException {
    served = new Served("a device");
    near = Served.freshAddress();
  }

  @AfterEach
  void stillServes() throws IOException {
    try (ConformanceTester tester =
        new ConformanceTester(
            near, served.address(), Duration.ofSeconds(30), OutputStream.nullOutputStream())) {
      assertThat(tester.test(ConformanceRule.all().getFirst()).verdict())
          .isEqualTo(RuleVerdict.PASS);
    }
  }

  @AfterAll
  static void stop() throws IOException {
    served.close();
  }

  private static String hello() {
    return "HELLO VERSION=1 FROM=%s TO=%s"
        .formatted(near.getHostAddress(), served.address().getAddress().getHostAddress());
  }

  private static List<String> answersTo(String... lines) throws IOException {
    try (var socket =
        new Socket(served.address().getAddress(), served.address().getPort(), near, 0)) {
      socket.getOutputStream().write(String.join("\n", lines).concat("\n").getBytes(US_ASCII));
      socket.shutdownOutput();
      return URLDecoder.decode(
              new String(socket.getInputStream().readAllBytes(), US_ASCII), US_ASCII)
          .lines()
          .toList();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          GET / HTTP/1.1 | 'GET' is no Verb
          READ_MEMORY | did not start with HELLO
          HELLO VERSION=2 | speaks version 1
          HELLO VERSION=1 FROM=127.0.0.9 TO=127.0.0.9 | passes NAT
          HELLO VERSION=%zz | not URL-encoded
          HELLO VERSION=%1B[2J | '?[2J'
          """)
  void aWrongGreetingIsRefused(String line, String reason) throws IOException {
    assertThat(answersTo(line)).singleElement().asString().startsWith("REFUSED").contains(reason);
    assertThat(served.log.getLast()).contains(reason);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          POST_RECEIVE ID=1 OFFSET=0 LENGTH=8193 | not 0 to 8192
          POST_RECEIVE ID=1 OFFSET=-1 LENGTH=1 | not 0 to 8192
          POST_RECEIVE ID=1 OFFSET=8192 LENGTH=1 | does not lie within
          POST_RECEIVE ID=1 | lacks OFFSET
          POST_SEND ID=1 OFFSET=0 LENGTH=0 ADDRESS=0 KEY=0 KIND=LOCAL_INVALIDATE | not served
          BIND_WINDOW ID=1 OFFSET=4096 LENGTH=1 | does not lie within
          AWAIT_COMPLETION MILLIS=30001 | not 0 to 30000
          OPEN TYPE=UC STATE=RTS PATH_MTU=512 SQ_PSN=0 QPN=1 | QPN is '1'
          OPEN TYPE=XRC_SEND | not served
          HELLO | out of place
          """)
  void aRequestOutOfBoundsIsRefused(String line, String reason) throws IOException {
    List<String> answers = answersTo(hello(), OPEN, line);

    assertThat(answers.subList(0, 2)).allMatch(answer -> answer.startsWith("OK"));
    assertThat(answers.get(2)).startsWith("REFUSED").contains(reason);
  }

  @Test
  void aLineHasAnEnd() throws IOException {
    assertThat(answersTo("A".repeat(16384)).getFirst()).contains("longer than 16384 bytes");
  }

  @Test
  void nothingWorksBeforeOpen() throws IOException {
    assertThat(answersTo(hello(), "READ_MEMORY").getLast()).contains("before OPEN");
  }
}
