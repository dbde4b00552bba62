package io.verbena.sm.sa;

import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.subnet.SubnetPort;
import org.jspecify.annotations.Nullable;

/**
 * What the links from one port to a LID can carry, found by following the forwarding tables.
 *
 * @param rate a {@link PathRate}'s rank
 * @param droppedSls a bit for each SL that some port maps to VL15, which discards data
 */
record PathProperties(int mtu, int rate, int droppedSls) {
  private static final int DISCARDING_VL = 15;

  /** Bits of CapabilityMask2: 2x links, and HDR. */
  private static final int KNOWS_2X_RATES = 1 << 4 | 1 << 5;

  /** The route, or null if the tables do not lead there. */
  static @Nullable PathProperties trace(SubnetPort source, SubnetPort destination, int lid) {
    int mtu = Math.min(mtuOf(source), mtuOf(destination));
    if (source.equals(destination)) {
      return new PathProperties(mtu, PathRate.ofLink(source), droppedSls(source.slToVl(0)));
    }
    int rate = Integer.MAX_VALUE;
    int droppedSls = 0;
    SubnetPort at = source;
    for (int hop = 0; hop <= SmpFields.MAX_HOPS; hop++) {
      SubnetPort out =
          at.node().isSwitch() ? at.node().port(at.node().forward(lid)) : hop == 0 ? at : null;
      at = out == null ? null : out.peer();
      if (out == null || at == null) {
        return null;
      }
      mtu = Math.min(mtu, Math.min(mtuOf(out), mtuOf(at)));
      rate = Math.min(rate, Math.min(PathRate.ofLink(out), PathRate.ofLink(at)));
      droppedSls |= droppedSls(out.slToVl(0));
      if (at.endPort().equals(destination)) {
        droppedSls |= at.isEndPort() ? 0 : droppedSls(destination.slToVl(at.number()));
        return new PathProperties(mtu, known(known(rate, source), destination), droppedSls);
      }
    }
    return null;
  }

  /** What serves both this route and another. */
  PathProperties and(PathProperties other) {
    return new PathProperties(
        Math.min(mtu, other.mtu), Math.min(rate, other.rate), droppedSls | other.droppedSls);
  }

  /** The MTU that a port can take. A switch's port 0 need not state one. */
  static int mtuOf(SubnetPort port) {
    return Math.clamp(port.get(PortInfo.MTU_CAP), ValueSelector.MTU_256, ValueSelector.MTU_4096);
  }

  /** A link that lost lanes may run at 28 or 50 Gb/s, whose codes are newer than some adapters. */
  private static int known(int rate, SubnetPort endPort) {
    boolean knows =
        endPort.has(PortInfo.IS_CAPABILITY_MASK_2_SUPPORTED)
            && (endPort.get(PortInfo.CAPABILITY_MASK_2) & KNOWS_2X_RATES) != 0;
    int megabits = PathRate.megabits(rate);
    return !knows && (megabits == 28_000 || megabits == 50_000) ? rate - 1 : rate;
  }

  private static int droppedSls(byte[] slToVl) {
    int dropped = 0;
    for (int sl = 0; sl < 2 * slToVl.length; sl++) {
      if ((slToVl[sl / 2] >> (sl % 2 == 0 ? 4 : 0) & 0xF) == DISCARDING_VL) {
        dropped |= 1 << sl;
      }
    }
    return dropped;
  }
}
