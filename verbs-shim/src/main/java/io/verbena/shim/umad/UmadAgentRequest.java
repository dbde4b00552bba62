package io.verbena.shim.umad;

import static io.verbena.linux.Errno.EINVAL;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.StructValue;
import io.verbena.mad.MadService;
import java.util.BitSet;
import java.util.List;

/** Reads what a new agent asks for, in either form of the request. */
final class UmadAgentRequest {
  private static final int FIRST_CLASS_WITH_OUI = 0x30;
  private static final int LAST_CLASS_WITH_OUI = 0x4F;

  private UmadAgentRequest() {}

  /** Returns the topics that the agent serves. An agent with none still gets its responses. */
  static List<MadService.Topic> topicsOf(StructValue request, long oui) {
    int managementClass = request.getInt("mgmt_class");
    int queuePair = request.getWithin("qpn", 0, 1);
    request.getWithin("rmpp_version", 0, 1);
    if (managementClass == 0) {
      return List.of();
    }
    if (queuePair != MadService.queuePairOf(managementClass)) {
      throw new ErrnoException(
          EINVAL, "Class 0x%02x does not use queue pair %d.", managementClass, queuePair);
    }
    boolean hasOui =
        managementClass >= FIRST_CLASS_WITH_OUI && managementClass <= LAST_CLASS_WITH_OUI;
    if (hasOui && (oui == 0 || oui > 0xFFFFFF)) {
      throw new ErrnoException(
          EINVAL, "Class 0x%02x needs an OUI of 24 bits, other than 0.", managementClass);
    }
    int version = request.getInt("mgmt_class_version");
    return BitSet.valueOf(request.getBytes("method_mask")).stream()
        .mapToObj(
            method ->
                new MadService.Topic(managementClass, version, hasOui ? (int) oui : 0, method))
        .toList();
  }
}
