package io.verbena.qp;

import io.verbena.memory.AccessMask;
import io.verbena.verbs.Attribute;

/**
 * A request that was not carried out.
 *
 * @param why a clause that starts in lower case and has no full stop
 */
public record RejectedRequest(ResponderFault fault, String why) {
  public static final RejectedRequest NO_RECEIVE =
      ResponderFault.NO_RECEIVE.because("no receive is posted");
  public static final RejectedRequest NOT_READY =
      ResponderFault.NOT_READY.because("its memory is not ready");

  /** The queue pair's access flags forbid an operation. */
  public static RejectedRequest notGranted(int rights) {
    return ResponderFault.INVALID_REQUEST.because(
        Attribute.ACCESS_FLAGS + " lacks " + AccessMask.names(rights));
  }
}
