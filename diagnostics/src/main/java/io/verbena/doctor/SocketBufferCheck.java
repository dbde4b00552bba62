package io.verbena.doctor;

import java.io.IOException;
import java.net.DatagramSocket;
import java.util.Locale;

/** Judges socket buffers, which bound how many packets may be on their way. */
final class SocketBufferCheck {
  /** What a device asks for. */
  static final int WANTED = 4 << 20;

  private SocketBufferCheck() {}

  /** Asks the kernel, since a network namespace hides its limits. */
  static CheckResult here() throws IOException {
    try (DatagramSocket socket = new DatagramSocket(null)) {
      socket.setReceiveBufferSize(WANTED);
      socket.setSendBufferSize(WANTED);
      return judge(
          "buffers",
          "A socket",
          Math.min(socket.getReceiveBufferSize(), socket.getSendBufferSize()),
          "");
    }
  }

  static CheckResult judge(String name, String whose, long bytes, String where) {
    String finding = String.format(Locale.ROOT, "%s gets buffers of %,d KiB", whose, bytes >> 10);
    return bytes >= WANTED
        ? CheckResult.ok(name, finding + ".")
        : CheckResult.warning(
            name,
            finding + ", which keeps the window small, and overflows under several senders.",
            "%ssysctl -w net.core.rmem_max=%d net.core.wmem_max=%2$d".formatted(where, WANTED));
  }
}
