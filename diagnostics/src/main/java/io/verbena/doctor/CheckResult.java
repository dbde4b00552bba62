package io.verbena.doctor;

import java.util.Locale;

/**
 * What one check found.
 *
 * @param fix what to do about it; empty if all is well
 */
public record CheckResult(String name, Status status, String finding, String fix) {
  /** How much it matters. */
  public enum Status {
    OK,
    /** RDMA works, but slowly or not in every way. */
    WARNING,
    /** RDMA does not work. */
    PROBLEM;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  static CheckResult ok(String name, String finding) {
    return new CheckResult(name, Status.OK, finding, "");
  }

  static CheckResult warning(String name, String finding, String fix) {
    return new CheckResult(name, Status.WARNING, finding, fix);
  }

  static CheckResult problem(String name, String finding, String fix) {
    return new CheckResult(name, Status.PROBLEM, finding, fix);
  }
}
