package io.verbena.loop;

import io.netty.channel.uring.IoUring;
import io.verbena.verbs.IoMode;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Chooses among epoll, io_uring and NIO, by what this host allows. */
public final class IoModeSelector {
  private IoModeSelector() {}

  /** Trains move by the same system calls under both, and more hosts allow epoll. */
  public static IoMode choose(Optional<IoMode> demanded) throws IOException {
    NettyVersion.check();
    if (demanded.isEmpty()) {
      return obstacleTo(IoMode.EPOLL) == null ? IoMode.EPOLL : IoMode.NIO;
    }
    String obstacle = obstacleTo(demanded.get());
    if (obstacle != null) {
      throw new IOException(
          "I/O by %s is not available here: %s. Leave the choice to the device."
              .formatted(demanded.get(), obstacle));
    }
    return demanded.get();
  }

  private static @Nullable String obstacleTo(IoMode io) {
    return switch (io) {
      case NIO -> null;
      case LIBIBVERBS -> "the software device has sockets of its own";
      case SIMULATED -> "simulated devices come from a SimulatedNetwork";
      case EPOLL, IO_URING -> {
        if (!isSupportedLinux()) {
          yield "it needs Linux on x86-64 or AArch64";
        }
        Throwable cause = io == IoMode.EPOLL ? null : IoUring.unavailabilityCause();
        yield cause == null ? null : cause.toString();
      }
    };
  }

  public static boolean isSupportedLinux() {
    return System.getProperty("os.name").equals("Linux")
        && List.of("amd64", "aarch64").contains(System.getProperty("os.arch"));
  }
}
