package io.verbena.shim.program;

import static java.util.Objects.requireNonNull;

import io.verbena.engine.Conductor;
import io.verbena.linux.Errno;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import io.verbena.memory.Memory;
import io.verbena.shim.os.DescriptorReserve;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;

/** A file that a program has handed over, and that the daemon keeps from being forgotten. */
public final class HeldFile {
  private static final int F_DUPFD_CLOEXEC = 1030;

  private final UserQuota user;
  private int fd;

  /** Keeps a copy of a descriptor. */
  public HeldFile(int descriptor, UserQuota user) {
    this.user = user;
    user.takeDescriptors();
    fd = Libc.call("fcntl", descriptor, F_DUPFD_CLOEXEC, 0);
    try {
      DescriptorReserve.checkMayKeep(fd < 0 ? Integer.MAX_VALUE : fd);
    } catch (ErrnoException e) {
      Libc.close(fd);
      user.giveBackDescriptors();
      throw e;
    }
  }

  private static Path pathOf(int descriptor) {
    return Path.of("/proc/self/fd/" + descriptor);
  }

  /** What two descriptors have in common only if they are of one file. For the conductor. */
  public static Object identityOf(int descriptor) {
    try {
      return requireNonNull(
          Files.readAttributes(pathOf(descriptor), BasicFileAttributes.class).fileKey());
    } catch (IOException e) {
      throw new ErrnoException(Errno.EINVAL, "The daemon cannot identify the file: %s.", e);
    }
  }

  /** Refuses a file that {@link #force} could not use. For the conductor. */
  public static int checkCanForce(int descriptor) {
    if (!Files.isRegularFile(pathOf(descriptor)) || !Files.isReadable(pathOf(descriptor))) {
      throw new ErrnoException(
          Errno.EINVAL, "FLUSH_PERSISTENT needs a regular file that the daemon's user may read.");
    }
    return descriptor;
  }

  /** Waits until the file's dirty pages are on its storage. For the conductor. */
  synchronized void force() {
    try (FileChannel file = FileChannel.open(pathOf(fd))) {
      file.force(false);
    } catch (IOException e) {
      throw new Memory.Gone(
          fd < 0
              ? "it has been deregistered"
              : "its file cannot be written (" + e.getMessage() + ")");
    }
  }

  /** Letting go of a file may have to wait for its file system. */
  public void close(Conductor conductor) {
    conductor.offload(this::closeNow, _ -> user.giveBackDescriptors());
  }

  private synchronized int closeNow() {
    Libc.close(fd);
    fd = -1;
    return fd;
  }
}
