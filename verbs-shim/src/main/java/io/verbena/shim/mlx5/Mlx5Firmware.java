package io.verbena.shim.mlx5;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Map.entry;

import io.verbena.linux.StructValue;
import io.verbena.nic.caps.CapabilityType;
import io.verbena.nic.caps.HcaCapabilities;
import io.verbena.nic.prm.Mlx5Command;
import io.verbena.resource.DeviceLimits;
import io.verbena.shim.adapter.ConnectxIdentity;
import io.verbena.shim.adapter.DeviceModel;
import io.verbena.shim.adapter.ServedAdapter;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Limit;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Answers the commands that come through DEVX. They only read, and make no objects. */
public final class Mlx5Firmware {
  /** Every field that is set lies within so much of its page. The library clears the rest. */
  private static final int REPLY_BYTES = Mlx5Command.ADAPTER_BYTES;

  /** A card's syndromes are its firmware's own. This device's are this, plus the status. */
  private static final int SYNDROMES = 0x7E_B000;

  private static final long ALL_ATOMICS = 0xF;

  private static final HcaCapabilities CAPABILITIES =
      HcaCapabilities.of(
          Map.ofEntries(
              log("general.log_max_qp", DeviceLimits.of(Limit.QUEUE_PAIRS)),
              log("general.log_max_qp_sz", Mlx5Queues.MAX_RING_ENTRIES),
              log("general.log_max_srq", DeviceLimits.of(Limit.SHARED_RECEIVE_QUEUES)),
              log("general.log_max_srq_sz", Mlx5Queues.MAX_RING_ENTRIES),
              log("general.log_max_cq", DeviceLimits.of(Limit.COMPLETION_QUEUES)),
              log("general.log_max_cq_sz", DeviceLimits.of(Limit.COMPLETION_QUEUE_ENTRIES)),
              log("general.log_max_mkey", DeviceLimits.of(Limit.MEMORY_REGIONS)),
              log("general.log_max_mrw_sz", Long.MAX_VALUE),
              log("general.log_max_pd", DeviceLimits.of(Limit.PROTECTION_DOMAINS)),
              log("general.log_max_xrcd", DeviceLimits.of(Limit.XRC_DOMAINS)),
              log("general.log_max_mcg", DeviceLimits.of(Limit.MULTICAST_GROUPS)),
              log("general.log_max_ra_req_qp", DeviceLimits.of(Limit.READS_AND_ATOMICS)),
              log("general.log_max_ra_res_qp", DeviceLimits.of(Limit.READS_AND_ATOMICS)),
              log("general.log_max_msg", DeviceModel.CONNECTX.maxMessageBytes()),
              log("general.log_max_uctx", ServedAdapter.MAX_OPEN_FILES),
              log("general.log_bf_reg_size", Mlx5Doorbells.BLUEFLAME_BYTES),
              entry("general.max_qp_mcg", DeviceLimits.of(Limit.MULTICAST_GROUP_MEMBERS)),
              entry("general.max_wqe_sz_sq", (long) Mlx5Queues.MAX_SEND_WQE_BYTES),
              entry("general.max_wqe_sz_rq", (long) Mlx5Queues.MAX_RECEIVE_WQE_BYTES),
              entry("general.device_frequency_khz", 1_000_000L),
              entry("general.device_frequency_mhz", 1_000L),
              entry("atomic.atomic_operations", ALL_ATOMICS),
              entry("atomic.atomic_size_qp", (long) (Integer.BYTES | Long.BYTES)),
              entry("roce.l3_type", 0b110L),
              entry("roce.roce_version", 0b100L),
              entry("roce.r_roce_dest_udp_port", (long) DeviceOptions.ROCE_V2_PORT),
              one("general.num_ports"),
              one("general.port_type"),
              one("general.cqe_version"),
              one("general.compact_address_vector"),
              one("general.cq_resize"),
              one("general.cq_oi"),
              one("general.bf"),
              one("general.rc"),
              one("general.uc"),
              one("general.ud"),
              one("general.xrc"),
              one("general.roce"),
              one("general.atomic"),
              one("atomic.atomic_req_8B_endianness_mode"),
              one("atomic.supported_atomic_req_8B_endianness_mode_1")));

  private Mlx5Firmware() {}

  private static Map.Entry<String, Long> log(String name, long limit) {
    return entry(name, Long.SIZE - 1L - Long.numberOfLeadingZeros(limit));
  }

  private static Map.Entry<String, Long> one(String name) {
    return entry(name, 1L);
  }

  /**
   * Returns the start of the reply. One with a status comes with an explanation.
   *
   * @param data positioned at the command
   */
  public static byte[] execute(StructValue lengths, ByteBuffer data, Consumer<String> explain) {
    byte[] command = new byte[Mlx5Command.HEADER_BYTES];
    data.get(data.position(), command, 0, Math.min(command.length, data.remaining()));
    byte[] reply = new byte[REPLY_BYTES];
    String objection = answer(lengths, command, reply);
    if (objection != null) {
      explain.accept(
          "DEVX command 0x%x fails with %s.".formatted(Mlx5Command.OPCODE.get(command), objection));
    }
    return reply;
  }

  private static @Nullable String answer(StructValue lengths, byte[] command, byte[] reply) {
    if (lengths.get("in_length") < command.length) {
      return refuse(
          reply, Mlx5Command.BAD_INPUT_LEN, "BAD_INPUT_LEN: a command has at least 16 bytes");
    }
    int opcode = lengths.get("creates") == 0 ? Mlx5Command.OPCODE.get(command) : 0;
    if (opcode != Mlx5Command.QUERY_HCA_CAP
        && opcode != Mlx5Command.QUERY_ADAPTER
        && opcode != Mlx5Command.NOP) {
      return refuse(
          reply,
          Mlx5Command.BAD_OP,
          "BAD_OP: this software ConnectX has only QUERY_HCA_CAP, QUERY_ADAPTER and NOP, so make objects with the verbs");
    }
    if (lengths.get("out_length") < Mlx5Command.HEADER_BYTES) {
      return refuse(
          reply, Mlx5Command.BAD_OUTPUT_LEN, "BAD_OUTPUT_LEN: a reply has at least 16 bytes");
    }
    if (opcode == Mlx5Command.QUERY_HCA_CAP) {
      return queryCapabilities(Mlx5Command.OP_MOD.get(command) >>> 1, reply);
    }
    if (opcode == Mlx5Command.QUERY_ADAPTER) {
      Mlx5Command.IEEE_VENDOR_ID.set(reply, ConnectxIdentity.OUI);
      Mlx5Command.VSD_VENDOR_ID.set(reply, ConnectxIdentity.PCI_VENDOR);
      Mlx5Command.VSD.set(reply, ConnectxIdentity.DESCRIPTION.getBytes(US_ASCII));
      Mlx5Command.PSID.set(reply, ConnectxIdentity.BOARD_ID.getBytes(US_ASCII));
    }
    return null;
  }

  private static @Nullable String queryCapabilities(int type, byte[] reply) {
    for (Map.Entry<CapabilityType, byte[]> page : CAPABILITIES.pages().entrySet()) {
      if (page.getKey().code() == type) {
        System.arraycopy(
            page.getValue(),
            0,
            reply,
            Mlx5Command.HEADER_BYTES,
            REPLY_BYTES - Mlx5Command.HEADER_BYTES);
        return null;
      }
    }
    return refuse(
        reply,
        Mlx5Command.BAD_PARAM,
        "BAD_PARAM: op_mod asks for page 0x%x, and the device has %s"
            .formatted(type, CAPABILITIES.pages().keySet()));
  }

  private static String refuse(byte[] reply, int status, String objection) {
    Mlx5Command.STATUS.set(reply, status);
    Mlx5Command.SYNDROME.set(reply, SYNDROMES + status);
    return objection;
  }
}
