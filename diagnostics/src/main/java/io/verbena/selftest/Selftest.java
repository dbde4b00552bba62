package io.verbena.selftest;

import io.verbena.selftest.SelftestOutcome.Verdict;
import io.verbena.verbs.Device;
import io.verbena.verbs.VerbsException;
import java.util.List;
import java.util.stream.Stream;

/** Runs all the checks of {@code verbena nic selftest}. */
public final class Selftest {
  private Selftest() {}

  public static List<SelftestOutcome> run(Device device) {
    return Stream.of(
            TransferChecks.ALL,
            QueueChecks.ALL,
            MemoryChecks.ALL,
            ErrorChecks.ALL,
            ConnectionChecks.ALL,
            Mlx5Checks.ALL)
        .flatMap(List::stream)
        .map(check -> run(device, check))
        .toList();
  }

  private static SelftestOutcome run(Device device, SelftestCheck check) {
    try (SelftestFixture fixture = new SelftestFixture(device)) {
      check.body().run(fixture);
      return new SelftestOutcome(check.name(), Verdict.PASSED, fixture.finding);
    } catch (VerbsException e) {
      String why = String.valueOf(e.getMessage());
      return e.reason() == VerbsException.Reason.UNSUPPORTED
          ? new SelftestOutcome(check.name(), Verdict.NOT_RUN, withoutAdvice(why))
          : new SelftestOutcome(check.name(), Verdict.FAILED, why);
    } catch (SelftestFixture.CheckFailure e) {
      return new SelftestOutcome(check.name(), Verdict.FAILED, String.valueOf(e.getMessage()));
    } catch (Exception e) {
      return new SelftestOutcome(check.name(), Verdict.FAILED, e.toString());
    }
  }

  /** A refusal names the request, and tells a programmer what to use. A report needs neither. */
  private static String withoutAdvice(String refusal) {
    return refusal.replaceFirst("^QP .*?: ", "").replaceFirst(" Use [^.]*\\.$", "");
  }
}
