package io.verbena.link;

import io.verbena.packet.crc.Vcrc;
import io.verbena.packet.header.Grh;
import io.verbena.packet.header.Lrh;
import io.verbena.packet.mad.SmpFields;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Gid;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Native InfiniBand at an end port: puts route headers on packets, and takes them off. */
public final class IbFraming {

  private final Lrh lrh = new Lrh();
  private final Grh grh = new Grh();

  /** Where the BTH lies in a packet on this route. */
  public static int headerLength(Route route) {
    return Lrh.LENGTH + (route.isGlobal() ? Grh.LENGTH : 0);
  }

  /**
   * Finishes a packet whose {@code length} bytes from the BTH on are in place, but for its lane and
   * its CRCs. Returns its whole length.
   */
  public int frame(ByteBuffer bytes, int offset, int length, Route route, int sourceLid) {
    int whole = headerLength(route) + length;
    int next = route.isGlobal() ? Lrh.NEXT_GRH : Lrh.NEXT_BTH;
    lrh.wrap(bytes, offset).set(0, route.serviceLevel(), next, route.lid(), whole, sourceLid);
    if (route.isGlobal()) {
      grh.wrap(bytes, offset + Lrh.LENGTH)
          .set(route.trafficClass(), 0, length, Grh.NEXT_BTH, route.hopLimit())
          .setSource(route.source().high(), route.source().low())
          .setDestination(route.destination().high(), route.destination().low());
    }

    return whole + Vcrc.LENGTH;
  }

  /**
   * Views a packet that the link has found well-formed and intact. Returns why it is to be dropped,
   * or null.
   *
   * @param ecn the congestion marks that came beside it
   */
  public @Nullable Counter open(
      InboundPacket inbound, int offset, int length, int ecn, IbPort.Setup port) {
    ByteBuffer bytes = inbound.buffer().bytes();

    boolean global = lrh.wrap(bytes, offset).nextHeader() == Lrh.NEXT_GRH;
    int pathBits =
        lrh.destinationLid() > SmpFields.MAX_UNICAST_LID
            ? 0
            : lrh.destinationLid() & ((1 << port.lmc()) - 1);
    inbound.localRoute(lrh.sourceLid(), lrh.serviceLevel(), pathBits, global);
    int headers = Lrh.LENGTH + (global ? Grh.LENGTH : 0);
    int transport = length - headers - Vcrc.LENGTH;
    if (!global) {
      inbound.origin(0, 0, 0, 0);
      inbound.destination(Gid.ZERO);
      inbound.ipFields(ecn, 0);
    } else if (grh.wrap(bytes, offset + Lrh.LENGTH).version() != Grh.VERSION
        || grh.nextHeader() != Grh.NEXT_BTH) {
      return Counter.DROPPED_BAD_VERSION;
    } else if (grh.payloadLength() != transport) {
      return Counter.DROPPED_BAD_LENGTH;
    } else if (!readGids(inbound, ecn, port.gids())) {
      return Counter.DROPPED_WRONG_PEER;
    }
    return RoceFraming.parse(inbound, offset + headers, transport);
  }

  /**
   * Returns whether the DGID is a group, or one of the port's. The default prefix always counts.
   */
  private boolean readGids(InboundPacket inbound, int ecn, List<Gid> gids) {
    long high = grh.destinationHigh();
    long low = grh.destinationLow();
    Gid last = inbound.destination();
    inbound.destination(last.high() == high && last.low() == low ? last : new Gid(high, low));
    inbound.ipFields(grh.trafficClass() | ecn, grh.hopLimit());
    inbound.flowLabel(grh.flowLabel());
    for (int index = 0; index < gids.size(); index++) {
      Gid own = gids.get(index);
      if (inbound.isMulticast()
          || (own.low() == low
              && low != 0
              && (own.high() == high || high == IbPort.DEFAULT_GID_PREFIX))) {
        inbound.origin(index, grh.sourceHigh(), grh.sourceLow(), 0);
        return true;
      }
    }
    return false;
  }
}
