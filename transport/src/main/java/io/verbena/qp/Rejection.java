package io.verbena.qp;

import io.verbena.memory.Rights;
import io.verbena.verbs.Attribute;

/**
 * A request that was not carried out.
 *
 * @param why a clause that starts in lower case and has no full stop
 */
public record Rejection(Fault fault, String why) {
  public static final Rejection NO_RECEIVE = Fault.NO_RECEIVE.because("no receive is posted");

  /** The queue pair's access flags forbid an operation. */
  public static Rejection notGranted(int rights) {
    return Fault.INVALID_REQUEST.because(Attribute.ACCESS_FLAGS + " lacks " + Rights.names(rights));
  }
}
