package io.verbena.shim.ucm;

import io.verbena.linux.Errno;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.Struct;
import io.verbena.linux.StructValue;
import io.verbena.shim.abi.UcmAbi;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An event that rdma_get_cm_event returns.
 *
 * @param owner whose count of events it goes to: the listener's, for a request
 * @param subject the identifier that it names
 * @param parameters a conn_param or a ud_param
 * @param explanation what the thread that reads it prints first, since that one may end the program
 */
record UcmEvent(
    Type type,
    UcmId owner,
    UcmId subject,
    long uid,
    int status,
    StructValue parameters,
    @Nullable UcmMulticastJoin membership,
    @Nullable String explanation) {
  enum Type {
    ADDR_RESOLVED(0),
    ADDR_ERROR(1),
    ROUTE_RESOLVED(2),
    ROUTE_ERROR(3),
    CONNECT_REQUEST(4),
    CONNECT_RESPONSE(5),
    UNREACHABLE(7),
    REJECTED(8),
    ESTABLISHED(9),
    DISCONNECTED(10),
    MULTICAST_JOIN(12),
    MULTICAST_ERROR(13),
    TIMEWAIT_EXIT(15),
    USER(18),
    INTERNAL(19);

    private final int code;

    Type(int code) {
      this.code = code;
    }

    /** Whether a program writes such events itself. librdmacm's are INTERNAL. */
    boolean isWritten() {
      return this == USER || this == INTERNAL;
    }

    static Type written(int code) {
      return Stream.of(values())
          .filter(type -> type.code == code && type.isWritten())
          .findFirst()
          .orElseThrow(
              () -> new ErrnoException(Errno.EINVAL, "event is %d. Use RDMA_CM_EVENT_USER.", code));
    }
  }

  /** Events are compared by identity, since two may have the same content. */
  @Override
  public boolean equals(@Nullable Object other) {
    return this == other;
  }

  @Override
  public int hashCode() {
    return System.identityHashCode(this);
  }

  static StructValue withPrivateData(Struct kind, byte[] data) {
    return kind.create().set("private_data", data).set("private_data_len", data.length);
  }

  StructValue toResponse() {
    return UcmAbi.EVENT_RESP
        .create()
        .set("uid", uid)
        .set("id", subject.number)
        .set("event", type.code)
        .set("status", status)
        .set("param", parameters);
  }
}
