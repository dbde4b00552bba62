package io.verbena.trace;

import io.verbena.packet.capture.DecodedFrame;
import io.verbena.packet.header.AethSyndrome;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.ExtendedHeader;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.packet.header.TransportService;
import io.verbena.packet.mad.Mad;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import java.util.Locale;

/** Packets, counts and times as a person reads them. */
public final class HumanFormat {
  private HumanFormat() {}

  static String summary(TracedPacket traced) {
    StringBuilder text = new StringBuilder();
    Bth bth = traced.bth();
    Packet packet = traced.packet();
    Mad mad = traced.mad();
    if (mad != null) {
      text.append(MadDescriptions.summary(mad));
    } else if (bth != null) {
      text.append(opcode(bth)).append(" qp=").append(queuePair(bth.destinationQp()));
      text.append(" psn=").append(bth.psn());
      if (packet != null) {
        details(packet, text);
      }
      if (traced.payloadLength().orElse(0) > 0) {
        text.append(" (").append(traced.payloadLength().getAsInt()).append(" bytes)");
      }
    }
    if (Boolean.FALSE.equals(traced.icrcHolds())) {
      text.append(" [bad ICRC]");
    }
    switch (traced.decoded()) {
      case DecodedFrame.Transport whole -> text.append(whole.vcrcHolds() ? "" : " [bad VCRC]");
      case DecodedFrame.Malformed malformed ->
          text.append(" [malformed: " + malformed.reason() + "]");
      case DecodedFrame.Cut _ -> text.append(" [cut]");
    }
    return text.toString().strip();
  }

  private static void details(Packet packet, StringBuilder text) {
    Opcode opcode = packet.opcode();
    if (opcode.has(ExtendedHeader.DETH)) {
      text.append(" from=").append(queuePair(packet.deth().sourceQp()));
      hex(text, " qkey=", packet.deth().qkey());
    }
    if (opcode.has(ExtendedHeader.RETH)) {
      text.append(" va=0x").append(Long.toHexString(packet.reth().address()));
      hex(text, " rkey=", packet.reth().rkey()).append(" len=").append(packet.reth().dmaLength());
    }
    if (opcode.has(ExtendedHeader.ATOMIC_ETH)) {
      text.append(" va=0x").append(Long.toHexString(packet.atomicEth().address()));
      hex(text, " rkey=", packet.atomicEth().rkey());
    }
    if (opcode.has(ExtendedHeader.IMM_DT)) {
      hex(text, " imm=", packet.immDt().data());
    }
    if (opcode.has(ExtendedHeader.IETH)) {
      hex(text, " invalidate=", packet.ieth().rkey());
    }
    if (opcode.operation() == Operation.REPORT && packet.payloadLength() > 0) {
      text.append(" missing=").append(Psn.add(packet.bth().psn(), 1));
    }
    if (opcode.has(ExtendedHeader.AETH)
        && AethSyndrome.kind(packet.aeth().syndrome()) != AethSyndrome.ACK) {
      text.append(' ').append(nak(packet.aeth().syndrome()));
    }
  }

  private static StringBuilder hex(StringBuilder text, String name, int value) {
    return text.append(name).append("0x").append(Integer.toHexString(value));
  }

  static String opcode(Bth bth) {
    Opcode opcode = Opcode.of(bth.opcode());
    if (opcode == null) {
      return "OPCODE_0x" + HexFormat.of().toHexDigits((byte) bth.opcode());
    }
    return opcode.service() == TransportService.CNP
        ? "CNP"
        : opcode.service() + "_" + opcode.operation();
  }

  public static String nak(int syndrome) {
    if (AethSyndrome.kind(syndrome) == AethSyndrome.RNR_NAK) {
      return "RNR NAK, wait " + time(Duration.ofNanos(AethSyndrome.rnrDelayNanos(syndrome)));
    }
    return switch (syndrome) {
      case AethSyndrome.NAK_PSN_SEQUENCE -> "NAK: PSN sequence error";
      case AethSyndrome.NAK_INVALID_REQUEST -> "NAK: invalid request";
      case AethSyndrome.NAK_REMOTE_ACCESS -> "NAK: remote access error";
      case AethSyndrome.NAK_REMOTE_OPERATIONAL -> "NAK: remote operational error";
      default -> "NAK: syndrome 0x" + Integer.toHexString(syndrome);
    };
  }

  public static String queuePair(int number) {
    return "0x" + HexFormat.of().toHexDigits(number, 6);
  }

  public static String count(long count, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", count, noun, count == 1 ? "" : "s");
  }

  public static String time(Duration time) {
    double seconds = time.getSeconds() + time.getNano() / 1e9;
    return seconds >= 1
        ? String.format(Locale.ROOT, "%.1f s", seconds)
        : String.format(Locale.ROOT, seconds < 0.01 ? "%.2f ms" : "%.0f ms", seconds * 1e3);
  }

  /** The seconds from one time to another, to the microsecond. */
  public static String seconds(Instant from, Instant to) {
    return BigDecimal.valueOf(ChronoUnit.MICROS.between(from, to), 6).toPlainString();
  }
}
