package io.verbena.shim.ucm;

import io.verbena.shim.abi.Struct;
import io.verbena.shim.abi.Ucm;
import io.verbena.shim.abi.Values;
import org.jspecify.annotations.Nullable;

/**
 * Something for rdma_get_cm_event.
 *
 * @param owner whose count of events it goes to: the listener's, for a request
 * @param subject the identifier that it names
 * @param parameters a conn_param or a ud_param
 */
record Event(
    Type type,
    Identifier owner,
    Identifier subject,
    long uid,
    int status,
    Values parameters,
    @Nullable Membership membership) {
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
    TIMEWAIT_EXIT(15);

    private final int code;

    Type(int code) {
      this.code = code;
    }
  }

  /** Two that say the same are still two events. */
  @Override
  public boolean equals(@Nullable Object other) {
    return this == other;
  }

  @Override
  public int hashCode() {
    return System.identityHashCode(this);
  }

  static Values withPrivateData(Struct kind, byte[] data) {
    return kind.create().set("private_data", data).set("private_data_len", data.length);
  }

  Values toResponse() {
    return Ucm.EVENT_RESP
        .create()
        .set("uid", uid)
        .set("id", subject.number())
        .set("event", type.code)
        .set("status", status)
        .set("param", parameters);
  }
}
