package io.verbena.trace;

import io.verbena.packet.capture.DecodedFrame;
import io.verbena.packet.capture.UdpDatagram;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.ExtendedHeader;
import io.verbena.packet.header.Grh;
import io.verbena.packet.header.Lrh;
import io.verbena.packet.header.Packet;
import io.verbena.packet.mad.CmMessage;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.MadLayout;
import io.verbena.record.RecordingEntry;
import io.verbena.trace.TracedPacket.Origin;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The fields of events. Those of 64 bits are hexadecimal strings, which no JSON reader rounds. */
final class EventFields {
  private final Map<String, @Nullable Object> fields = new LinkedHashMap<>();

  /** Every event has these keys, so that a script need not ask first. */
  private EventFields(String type, Instant time) {
    put("type", type);
    put("time", BigDecimal.valueOf(time.getNano(), 9).add(new BigDecimal(time.getEpochSecond())));
    List.of("opcode", "dest_qp", "psn", "icrc_ok").forEach(name -> put(name, null));
  }

  static Map<String, @Nullable Object> of(TraceEvent.Recorded recorded) {
    Instant time = recorded.time();
    EventFields fields =
        switch (recorded.entry()) {
          case RecordingEntry.Dropped drop ->
              new EventFields("drop", time)
                  .put("dest_qp", drop.queuePair())
                  .put("psn", drop.psn())
                  .put("reason", drop.reason());
          case RecordingEntry.StateChange change ->
              new EventFields("state", time)
                  .put("qp", change.queuePair())
                  .put("from", change.from())
                  .put("to", change.to());
          case RecordingEntry.Completion completion ->
              new EventFields("completion", time)
                  .put("qp", completion.queuePair())
                  .put("wr_id", hex(completion.id()))
                  .put("status", completion.status());
          case RecordingEntry.QueueEntry entry ->
              new EventFields(entry.isCompletion() ? "cqe" : "wqe", time)
                  .put("qp", entry.queuePair())
                  .put("queue", entry.queue())
                  .put("index", entry.index());
          case RecordingEntry.Gap _ -> new EventFields("gap", time);
          case RecordingEntry.Note _ -> new EventFields("note", time);
        };
    return fields.put("summary", recorded.summary()).fields;
  }

  static Map<String, @Nullable Object> of(TracedPacket traced) {
    EventFields fields = new EventFields("packet", traced.time());
    fields.put("icrc_ok", traced.icrcHolds()).put("cut", traced.isCut());
    fields.put("frame", traced.frame().number());
    if (traced.origin() != Origin.CAPTURED) {
      fields.put("direction", traced.origin() == Origin.SENT ? "sent" : "received");
    }
    fields.route(traced);
    Bth bth = traced.bth();
    if (bth != null) {
      fields.base(bth);
    }
    Packet packet = traced.packet();
    if (packet != null) {
      fields.extended(packet);
    }
    traced.payloadLength().ifPresent(length -> fields.put("payload_length", length));
    Mad mad = traced.mad();
    if (mad != null) {
      fields.management(mad);
    }
    if (traced.decoded() instanceof DecodedFrame.Malformed malformed) {
      fields.put("malformed", malformed.reason());
    }
    return fields.put("summary", traced.summary()).fields;
  }

  private void route(TracedPacket traced) {
    DecodedFrame.Announced decoded = traced.decoded();
    ByteBuffer bytes = traced.frame().bytes();
    put(
        "link",
        switch (decoded.encapsulation()) {
          case INFINIBAND -> "infiniband";
          case ROCE_V1 -> "rocev1";
          case ROCE_V2_IPV4, ROCE_V2_IPV6 -> "rocev2";
        });
    put("source", traced.ends().source()).put("destination", traced.ends().destination());
    if (bytes.limit() < decoded.bthOffset()) {
      return;
    }
    int route = decoded.routeOffset();
    switch (decoded.encapsulation()) {
      case INFINIBAND -> {
        Lrh lrh = new Lrh().wrap(bytes, route);
        put("slid", lrh.sourceLid()).put("dlid", lrh.destinationLid());
        put("vl", lrh.virtualLane()).put("sl", lrh.serviceLevel());
        put("vcrc_ok", decoded instanceof DecodedFrame.Transport whole ? whole.vcrcHolds() : null);
        if (lrh.nextHeader() == Lrh.NEXT_GRH) {
          PacketAddresses gids = PacketAddresses.ofGrh(bytes, route + Lrh.LENGTH);
          put("sgid", gids.source()).put("dgid", gids.destination());
          global(new Grh().wrap(bytes, route + Lrh.LENGTH));
        }
      }
      case ROCE_V1, ROCE_V2_IPV6 -> global(new Grh().wrap(bytes, route));
      case ROCE_V2_IPV4 ->
          put("traffic_class", bytes.get(route + 1) & 0xFF)
              .put("hop_limit", bytes.get(route + 8) & 0xFF);
    }
    UdpDatagram datagram = UdpDatagram.in(traced.frame());
    if (datagram != null) {
      put("source_port", datagram.sourcePort()).put("dest_port", datagram.destinationPort());
    }
  }

  private void global(Grh grh) {
    put("traffic_class", grh.trafficClass()).put("hop_limit", grh.hopLimit());
    put("flow_label", grh.flowLabel());
  }

  private void base(Bth bth) {
    put("opcode", bth.opcode()).put("dest_qp", bth.destinationQp()).put("psn", bth.psn());
    put("opcode_name", HumanFormat.opcode(bth)).put("pkey", bth.pkey()).put("pad", bth.padCount());
    put("solicited", bth.solicited()).put("ack_request", bth.ackRequest());
    put("mig_req", (bth.flags() & Bth.MIG_REQ) != 0);
    put("fecn", (bth.flags() & Bth.FECN) != 0).put("becn", (bth.flags() & Bth.BECN) != 0);
  }

  private void extended(Packet packet) {
    for (ExtendedHeader header : ExtendedHeader.values()) {
      if (packet.opcode().has(header)) {
        extended(packet, header);
      }
    }
  }

  private void extended(Packet packet, ExtendedHeader header) {
    switch (header) {
      case DETH -> key("qkey", packet.deth().qkey()).put("source_qp", packet.deth().sourceQp());
      case XRCETH -> put("srq", packet.xrceth().srq());
      case FETH ->
          put("selectivity", packet.feth().selectivity())
              .put("placement", packet.feth().placement());
      case RETH ->
          put("address", hex(packet.reth().address()))
              .key("rkey", packet.reth().rkey())
              .put("dma_length", packet.reth().dmaLength());
      case ATOMIC_ETH ->
          put("address", hex(packet.atomicEth().address()))
              .key("rkey", packet.atomicEth().rkey())
              .put("swap_add", hex(packet.atomicEth().swapOrAdd()))
              .put("compare", hex(packet.atomicEth().compare()));
      case MASK_ETH ->
          put("swap_mask", hex(packet.maskEth().swapOrBoundaryMask()))
              .put("compare_mask", hex(packet.maskEth().compareMask()));
      case AETH -> put("syndrome", packet.aeth().syndrome()).put("msn", packet.aeth().msn());
      case ATOMIC_ACK_ETH -> put("original", hex(packet.atomicAckEth().original()));
      case IMM_DT -> key("immediate", packet.immDt().data());
      case IETH -> key("invalidate_rkey", packet.ieth().rkey());
      default -> {}
    }
  }

  private void management(Mad mad) {
    put("mad", layout(mad, Mad.HEADER));
    CmMessage message = CmMessage.of(mad);
    if (message != null) {
      put("cm", layout(mad, message.layout()));
    }
  }

  /** Fields by their names in the spec. Those longer than 64 bits are strings of hex digits. */
  private static Map<String, Object> layout(Mad mad, MadLayout layout) {
    Map<String, Object> values = new LinkedHashMap<>();
    for (MadField field : layout.fields()) {
      if (field.bits() <= Integer.SIZE) {
        values.put(field.name(), mad.getLong(field));
      } else if (field.bits() <= Long.SIZE) {
        values.put(field.name(), hex(mad.getLong(field)));
      } else {
        values.put(field.name(), HexFormat.of().formatHex(mad.getBytes(field)));
      }
    }
    return values;
  }

  private EventFields key(String name, int value) {
    return put(name, Integer.toUnsignedLong(value));
  }

  private EventFields put(String name, @Nullable Object value) {
    fields.put(name, value);
    return this;
  }

  private static String hex(long value) {
    return "0x" + HexFormat.of().toHexDigits(value);
  }
}
