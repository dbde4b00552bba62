package io.verbena.interop.testbed;

/** An IP version, with the addresses that {@code rxe-vm} gives the two ends inside a namespace. */
public enum IpVersion {
  IPV4("192.0.2.1", "192.0.2.2"),
  IPV6("fd00:4791::1", "fd00:4791::2");

  private final String verbena;
  private final String rxe;

  IpVersion(String verbena, String rxe) {
    this.verbena = verbena;
    this.rxe = rxe;
  }

  public String verbena() {
    return verbena;
  }

  public String rxe() {
    return rxe;
  }
}
