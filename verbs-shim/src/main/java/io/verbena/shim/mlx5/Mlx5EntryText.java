package io.verbena.shim.mlx5;

import io.verbena.memory.WindowBinding;
import io.verbena.nic.prm.CqeOpcode;
import io.verbena.nic.prm.CqeSyndrome;
import io.verbena.nic.prm.Mlx5Segments.ControlSegment;
import io.verbena.nic.prm.Mlx5Segments.Cqe64;
import io.verbena.nic.prm.WqeOpcode;
import io.verbena.queue.SendWqe;
import io.verbena.queue.Wqe;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.SendRequest;
import java.util.StringJoiner;

/** Decodes WQEs and CQEs for a recording, by the names of their fields. Inline data stays out. */
final class Mlx5EntryText {
  private Mlx5EntryText() {}

  static String ofSend(long address, SendWqe wqe) {
    StringJoiner fields = new StringJoiner(", ");
    fields.add(String.valueOf(WqeOpcode.of(ControlSegment.OPMOD_IDX_OPCODE.getBigEndian(address))));
    fields.add(
        "ds %d, fm_ce_se 0x%02x"
            .formatted(
                Mlx5SendWqeReader.segmentsOf(address), ControlSegment.FM_CE_SE.get(address)));
    if (wqe.immediate != 0 || wqe.hasImmediate()) {
      fields.add("imm 0x%08x".formatted(wqe.immediate));
    }
    if (wqe.route != null) {
      fields.add("dqp 0x%06x, qkey 0x%08x".formatted(wqe.remoteNumber, wqe.qkey));
    } else if (wqe.remoteNumber != 0) {
      fields.add("xrc_srqn 0x%06x".formatted(wqe.remoteNumber));
    }
    WindowBinding binding = wqe.binding;
    if (binding != null && wqe.kind == SendRequest.Kind.BIND_WINDOW) {
      fields.add(
          "mkey 0x%08x, len %d at 0x%x"
              .formatted(binding.key(), binding.length(), binding.address()));
    }
    if (!wqe.isSend() && !wqe.isLocal()) {
      fields.add("raddr 0x%x, rkey 0x%08x".formatted(wqe.remoteAddress, wqe.rkey));
    }
    if (wqe.isAtomic()) {
      fields.add("swap_add 0x%x, compare 0x%x".formatted(wqe.swapOrAdd, wqe.compare));
    }
    if (wqe.isMasked()) {
      fields.add("mask 0x%x, compare_mask 0x%x".formatted(wqe.swapOrBoundaryMask, wqe.compareMask));
    }
    if (wqe.inlineBytes > 0) {
      fields.add("inline " + wqe.inlineBytes);
    }
    if (wqe.entries() > 0) {
      fields.add(ofList(wqe));
    }
    return fields.toString();
  }

  static String ofList(Wqe wqe) {
    StringJoiner segments = new StringJoiner(", ").setEmptyValue("no data");
    for (int entry = 0; entry < wqe.entries(); entry++) {
      segments.add(
          "data %d at 0x%x lkey 0x%08x"
              .formatted(wqe.length(entry), wqe.address(entry), wqe.key(entry)));
    }
    return segments.toString();
  }

  static String ofCompletion(int queue, long cqe, CqeOpcode opcode, CompletionStatus status) {
    StringJoiner fields = new StringJoiner(", ");
    fields.add(
        "%s, cqn %d, wqe_counter %d".formatted(opcode, queue, Cqe64.WQE_COUNTER.getBigEndian(cqe)));
    if (opcode == CqeOpcode.REQ || opcode == CqeOpcode.REQ_ERR) {
      fields.add("wqe_opcode 0x%02x".formatted(Cqe64.SOP_DROP_QPN.getBigEndian(cqe) >>> 24));
    }
    if (status != CompletionStatus.SUCCESS) {
      CqeSyndrome syndrome = CqeSyndrome.of(status);
      return fields.add("syndrome 0x%02x %s".formatted(syndrome.code(), syndrome)).toString();
    }
    fields.add("byte_cnt " + Cqe64.BYTE_CNT.getBigEndianLong(cqe));
    if (opcode != CqeOpcode.REQ) {
      fields.add(
          "imm_inval_pkey 0x%08x, flags_rqpn 0x%08x"
              .formatted(
                  Cqe64.IMM_INVAL_PKEY.getBigEndian(cqe), Cqe64.FLAGS_RQPN.getBigEndian(cqe)));
    }
    return fields.toString();
  }
}
