package io.verbena.interop.run;

import static io.verbena.interop.testbed.RunningProgram.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.RdmaMachine;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.RxeGuest;
import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * A server and its client. In both command lines SERVER stands for the server's address.
 *
 * @param tcpPort where the two first meet, or {@link #THROUGH_CM}
 * @param success a pattern in what the client prints when it has done all its work
 */
public record ProgramPair(String server, String client, int tcpPort, String success) {
  public static final int THROUGH_CM = 0;

  /** Nobody listens, in the words of Verbena and, on the guest, of rping and perftest. */
  private static final Pattern TOO_EARLY =
      Pattern.compile("REJ reason 8\\)|SIDR status 1\\)|REJECTED, error 8|CM event bl blka 8");

  private static final String SECOND_REFUSED = "RDMA_CM_EVENT_REJECTED; error: 8";
  private static final int ATTEMPTS = 10;

  /** qperf and fio destroy objects that are still in use, which fails on Linux too. */
  private static final Pattern COMPLAINT =
      Pattern.compile("verbena: (?!ibv_(dealloc_pd|destroy_cq): .* is still )");

  /** Runs both to their ends, and demands that they succeed. */
  public void assertPasses(RdmaMachine serving, RdmaMachine calling) {
    for (int attempt = 1; !tryToPass(serving, calling); attempt++) {
      assertThat(attempt).as("attempts at %s", this).isLessThan(ATTEMPTS);
    }
  }

  /**
   * False if the server lost perftest's own race, to listen for its second connection. One on Linux
   * can.
   */
  private boolean tryToPass(RdmaMachine serving, RdmaMachine calling) {
    RunningProgram listener = serve(serving, serving::start);
    String line = call(serving);
    // Only a caller can tell whether anything listens on a port of the connection manager.
    ProcessResult called =
        patiently().until(() -> calling.start(line).awaitEnd(), ended -> !wasTooEarly(ended));
    boolean mayLose = serving instanceof RxeGuest;
    if (mayLose && called.output().contains(SECOND_REFUSED)) {
      listener.kill();
      return false;
    }
    if (called.status() != 0) {
      throw new AssertionError(
          "The client: %s%nThe server: %s".formatted(called, listener.output()));
    }
    assertHealthy(called);
    assertThat(called.output()).containsPattern(success);
    assertHealthy(listener.awaitEnd());
    return true;
  }

  /** Starts the server, and waits for its TCP port if it has one. */
  <J extends RunningProgram> J serve(RdmaMachine serving, Function<String, J> start) {
    J listener = start.apply(server.replace("SERVER", serving.address()));
    if (tcpPort != THROUGH_CM) {
      patiently()
          .untilAsserted(
              () -> assertThat(serving.listensOnTcp(tcpPort)).as(listener::output).isTrue());
    }
    return listener;
  }

  /** The client's command line. */
  String call(RdmaMachine serving) {
    return client.replace("SERVER", serving.address());
  }

  static boolean wasTooEarly(ProcessResult client) {
    return TOO_EARLY.matcher(client.output()).find() && !client.output().contains(SECOND_REFUSED);
  }

  /** Some programs report bad data and still end well. Verbena has nothing to explain. */
  public static void assertHealthy(ProcessResult outcome) {
    assertThat(outcome.status()).as(outcome.output()).isZero();
    assertThat(outcome.output())
        .doesNotContainPattern(COMPLAINT)
        .doesNotContain("invalid data", "data mismatch", "verification failed");
  }

  @Override
  public String toString() {
    return client;
  }
}
