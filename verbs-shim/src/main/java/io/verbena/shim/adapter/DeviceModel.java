package io.verbena.shim.adapter;

import static io.verbena.linux.Errno.ENODEV;

import io.verbena.linux.ErrnoException;
import io.verbena.resource.DeviceLimits;
import java.util.Locale;

/** Which provider of libibverbs is to drive a program's devices. The engine is the same. */
public enum DeviceModel {
  RXE,
  CONNECTX;

  /** The model of a program's {@code VERBENA_MODEL}. */
  public static DeviceModel named(String name) {
    return switch (name.strip().toLowerCase(Locale.ROOT)) {
      case "", "rxe" -> RXE;
      case "connectx" -> CONNECTX;
      default ->
          throw new ErrnoException(
              ENODEV,
              "VERBENA_MODEL is '%s'. The models are rxe and connectx.",
              name.replaceAll("[^ -~]", "?"));
    };
  }

  public String deviceName(int index) {
    return (this == RXE ? "rxe" : "mlx5_") + index;
  }

  public String firmwareVersion() {
    return this == RXE ? "0.0.0" : ConnectxIdentity.FIRMWARE_MAJOR + ".0.0000";
  }

  public long maxMessageBytes() {
    return this == RXE ? DeviceLimits.MESSAGE_BYTES : 1L << 30;
  }

  /** A ConnectX lists each address for RoCE v1, and then for RoCE v2. */
  int gidsPerAddress() {
    return this == RXE ? 1 : 2;
  }

  int abiVersion() {
    return this == RXE ? 2 : 1;
  }
}
