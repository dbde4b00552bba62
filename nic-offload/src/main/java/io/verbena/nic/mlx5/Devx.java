package io.verbena.nic.mlx5;

import static io.verbena.nic.abi.IbvConstants.MLX5DV_CONTEXT_FLAGS_DEVX;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbena.nic.abi.CallResult;
import io.verbena.nic.abi.IbvDeviceList;
import io.verbena.nic.abi.Mlx5dvStructs;
import io.verbena.nic.abi.RdmaLibrary;
import io.verbena.nic.caps.CapabilityType;
import io.verbena.nic.caps.HcaCapabilities;
import io.verbena.nic.prm.Mlx5Command;
import io.verbena.verbs.VerbsException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Asks a card's firmware for its capabilities. */
public final class Devx {

  private static final int CURRENT = 1;
  private static final int HEADER = Mlx5Command.HEADER_BYTES;
  private static final int REPLY = HEADER + HcaCapabilities.PAGE_BYTES;

  private Devx() {}

  /** The current capabilities of an RDMA device such as {@code mlx5_0}. */
  public static HcaCapabilities read(String device) throws IOException {
    return read(device, CapabilityType.values());
  }

  /** The general page, and the given ones. */
  static HcaCapabilities read(String device, CapabilityType... types) throws IOException {
    try {
      long context = open(device);
      try {
        return HcaCapabilities.query(type -> page(device, context, type), types);
      } finally {
        RdmaLibrary.VERBS.call("ibv_close_device", context);
      }
    } catch (VerbsException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  private static long open(String name) throws IOException {
    try (IbvDeviceList list = new IbvDeviceList();
        Arena arena = Arena.ofConfined()) {
      long device = list.find(name);
      if (!isMlx5(device)) {
        throw new IOException(name + " is not an mlx5 device.");
      }
      long attributes = Mlx5dvStructs.ContextAttr.STRUCT.allocate(arena);
      Mlx5dvStructs.ContextAttr.FLAGS.set(attributes, MLX5DV_CONTEXT_FLAGS_DEVX);
      return RdmaLibrary.MLX5
          .call("mlx5dv_open_device", device, attributes)
          .pointer("open " + name + " for DEVX, which its firmware and the kernel must both have");
    }
  }

  private static byte[] page(String device, long context, int type) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      byte[] command = new byte[HEADER];
      Mlx5Command.OPCODE.set(command, Mlx5Command.QUERY_HCA_CAP);
      Mlx5Command.OP_MOD.set(command, type << 1 | CURRENT);
      MemorySegment in = arena.allocateFrom(JAVA_BYTE, command);
      MemorySegment out = arena.allocate(REPLY, Long.BYTES);

      CallResult result =
          RdmaLibrary.MLX5.call(
              "mlx5dv_devx_general_cmd", context, in.address(), HEADER, out.address(), REPLY);
      byte[] reply = out.toArray(JAVA_BYTE);
      int status = Mlx5Command.STATUS.get(reply);
      if (status != 0) {
        throw new IOException(
            "The firmware of %s refuses QUERY_HCA_CAP of type 0x%x: status 0x%x, syndrome 0x%08x."
                .formatted(device, type, status, Mlx5Command.SYNDROME.get(reply)));
      }
      result.check("query the capabilities of " + device);
      return out.asSlice(HEADER).toArray(JAVA_BYTE);
    }
  }

  private static boolean isMlx5(long device) {
    return (byte) RdmaLibrary.MLX5.call("mlx5dv_is_supported", device).value() != 0;
  }

  /** Whether libmlx5 is here, and is the provider of an RDMA device. */
  public static boolean isMlx5(String device) {
    try (IbvDeviceList list = new IbvDeviceList()) {
      return isMlx5(list.find(device));
    } catch (VerbsException _) {
      return false;
    }
  }
}
