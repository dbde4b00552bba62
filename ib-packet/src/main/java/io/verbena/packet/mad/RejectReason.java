package io.verbena.packet.mad;

import java.util.stream.Stream;

/** The reasons of a REJ that we send or can explain. */
public enum RejectReason {
  NO_RESOURCES(3, "it has too many requests waiting"),
  TIMEOUT(4, "it timed out"),
  UNSUPPORTED(5, "it does not support the request"),
  INVALID_COMM_ID(6, "it has given the connection up"),
  INVALID_SERVICE_ID(8, "nothing listens on that port"),
  INVALID_TRANSPORT(9, "it does not offer that transport service"),
  STALE_CONNECTION(10, "it still had a connection to this queue pair; try again"),
  INVALID_GID(12, "the request's addresses are not the ones it travelled between; is there a NAT?"),
  INVALID_PATH_MTU(26, "it cannot use the path MTU"),
  CONSUMER(28, "its program said no");

  private final int code;
  private final String meaning;

  RejectReason(int code, String meaning) {
    this.code = code;
    this.meaning = meaning;
  }

  public int code() {
    return code;
  }

  public static String explain(int code) {
    return Stream.of(values())
            .filter(reason -> reason.code == code)
            .map(reason -> reason.meaning + " ")
            .findFirst()
            .orElse("")
        + "(REJ reason %d)".formatted(code);
  }
}
