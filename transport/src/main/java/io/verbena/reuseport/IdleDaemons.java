package io.verbena.reuseport;

import io.verbena.linux.KernelFiles;
import io.verbena.linux.Libc;
import io.verbena.linux.SeqpacketSockets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;

/** Asks daemons that have no program to end, and so to give up their UDP port. */
public final class IdleDaemons {
  private static final String PREFIX = "verbena-idle/";
  private static final Pattern LISTED =
      Pattern.compile("@(" + PREFIX + "\\d{1,10})$", Pattern.MULTILINE);
  private static final Duration PATIENCE = Duration.ofSeconds(3);

  private IdleDaemons() {}

  /**
   * Where this user's daemon takes the request, which is any connection. It closes that at once if
   * it is in use, and else when its port is free.
   */
  public static String socketName() {
    return PREFIX + Integer.toUnsignedString(Libc.user());
  }

  /** Asks those of all users in this network namespace. Returns whether there were any. */
  public static boolean askToLeave() {
    SeqpacketSockets sockets = new SeqpacketSockets();
    List<Integer> connections =
        LISTED
            .matcher(KernelFiles.read(Path.of("/proc/self/net/unix")).orElse(""))
            .results()
            .map(found -> found.group(1))
            .distinct()
            .map(sockets::connectWithoutWaiting)
            .filter(fd -> fd >= 0)
            .toList();
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    for (int fd : connections) {
      sockets.awaitReadable(fd, Duration.ofNanos(Math.max(0, deadline - System.nanoTime())));
      Libc.close(fd);
    }
    return !connections.isEmpty();
  }
}
