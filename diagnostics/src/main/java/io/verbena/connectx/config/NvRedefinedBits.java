package io.verbena.connectx.config;

import java.nio.ByteBuffer;
import java.util.Optional;

/** What no one version of the database tells: the bits that have changed their meaning. */
final class NvRedefinedBits {
  private static final int HPCC_CONF = 0x114;
  private static final int HPCC_CAP = 0x115;
  private static final int ROCE_CC_CONF = 0x119;
  private static final String WITHDRAWN =
      "The HPCC settings were withdrawn after mstflint 4.21, and later firmware may ignore them.";

  private NvRedefinedBits() {}

  static Optional<String> ofItem(int type, byte[] data) {
    int word = data.length < Integer.BYTES ? 0 : ByteBuffer.wrap(data).getInt();
    if (type == ROCE_CC_CONF && word != 0) {
      return Optional.of(
          ("The bits of TLV 0x119 (here 0x%08x) have been reused. Before mstflint 4.17, bit 31 made valid a choice of"
                  + " TIMELY, HPCC or DC2QCN at bit 16. Now it turns on legacy DCQCN.")
              .formatted(word));
    }
    return type == HPCC_CONF || type == HPCC_CAP ? Optional.of(WITHDRAWN) : Optional.empty();
  }

  static Optional<String> ofSetting(String name) {
    if (name.equals("ROCE_CC_LEGACY_DCQCN")) {
      return Optional.of(
          "This bit has been reused: to firmware from before mstflint 4.17 it means that TIMELY, HPCC or DC2QCN is chosen.");
    }
    return name.startsWith("HPCC_") ? Optional.of(WITHDRAWN) : Optional.empty();
  }
}
