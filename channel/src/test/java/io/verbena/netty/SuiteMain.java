package io.verbena.netty;

import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

/** Runs test classes of this package where Maven cannot: in a guest, or in a lossy namespace. */
final class SuiteMain {
  private SuiteMain() {}

  /** Each argument is a class, as in {@code NettySuiteTest$Rst}. */
  public static void main(String[] names) {
    var request = LauncherDiscoveryRequestBuilder.request();
    for (String name : names) {
      request.selectors(DiscoverySelectors.selectClass("io.verbena.netty." + name));
    }
    var summary = new SummaryGeneratingListener();
    long start = System.nanoTime();
    TestExecutionListener progress =
        new TestExecutionListener() {
          @Override
          public void executionFinished(TestIdentifier test, TestExecutionResult result) {
            if (test.getParentId().isPresent()
                && (test.isContainer() || result.getThrowable().isPresent())) {
              System.out.printf(
                  "%4d s  %s %s%n",
                  Duration.ofNanos(System.nanoTime() - start).toSeconds(),
                  test.getLegacyReportingName(),
                  result
                      .getThrowable()
                      .map(cause -> result.getStatus() + " " + cause)
                      .orElse("ended"));
            }
          }
        };
    LauncherFactory.create().execute(request.build(), summary, progress);
    var counts = summary.getSummary();
    counts.printFailuresTo(new PrintWriter(System.out, true, StandardCharsets.UTF_8), 12);
    System.out.printf(
        "%d passed, %d failed, %d not run, on %s%n",
        counts.getTestsSucceededCount(),
        counts.getTotalFailureCount(),
        counts.getTestsSkippedCount() + counts.getTestsAbortedCount(),
        Ends.SERVER.port().io());
    System.exit(counts.getTotalFailureCount() == 0 && counts.getTestsSucceededCount() > 0 ? 0 : 1);
  }
}
