package io.verbena.shim.adapter;

import static io.verbena.linux.Errno.ENODEV;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import java.io.File;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A directory that holds the files of each {@link DeviceList}. It is private until published. */
public final class SysfsDirectory {
  /** A device has about a hundred files, and each takes a block. */
  private static final long LEAST_FREE_BYTES = 1 << 20;

  private static final Set<PosixFilePermission> PUBLIC_DIRECTORY =
      PosixFilePermissions.fromString("rwxr-xr-x");
  private static final Set<PosixFilePermission> PUBLIC_FILE =
      PosixFilePermissions.fromString("rw-r--r--");

  private final Path root;
  private final Map<String, String> written = new HashMap<>();
  private long looks;
  private long latestWritten;

  /**
   * Makes the directory, and removes any that a daemon which was killed left behind.
   *
   * @param node the name of a fabric's adapter, or "" for the RoCE device
   */
  public SysfsDirectory(String node) throws IOException {
    Path parent = chooseParent();
    // No name has a plus sign, so no prefix starts with another.
    String prefix =
        "verbena-%d-%s%s"
            .formatted(
                Libc.user(),
                Files.getAttribute(Path.of("/proc/self/ns/net"), "unix:ino"),
                node.isEmpty() ? "-" : "+" + node + "+");
    try (DirectoryStream<Path> stale = Files.newDirectoryStream(parent, prefix + "*")) {
      for (Path directory : stale) {
        delete(directory);
      }
    }
    root = Files.createTempDirectory(parent, prefix);
  }

  /** That of the system service, which all users can read. */
  public static SysfsDirectory ofService() throws IOException {
    SysfsDirectory files = new SysfsDirectory("@system");
    files.publish();
    return files;
  }

  private static Path chooseParent() throws IOException {
    List<String> obstacles = new ArrayList<>();
    for (String name :
        Stream.of(
                "/dev/shm",
                System.getenv("TMPDIR"),
                System.getProperty("java.io.tmpdir"),
                "/var/tmp",
                System.getenv("XDG_RUNTIME_DIR"),
                "/run")
            .filter(place -> place != null && place.startsWith("/"))
            .distinct()
            .toList()) {
      File place = new File(name);
      if (!place.isDirectory()) {
        obstacles.add(name + " is missing");
      } else if (!place.canWrite()) {
        obstacles.add(name + " is not writable");
      } else if (place.getTotalSpace() > 0 && place.getUsableSpace() < LEAST_FREE_BYTES) {
        obstacles.add(name + " is full");
      } else {
        return place.toPath();
      }
    }
    throw new IOException(
        "The device's files need a directory with 1 MiB free, and %s. Mount a tmpfs on /dev/shm, or name a directory in TMPDIR."
            .formatted(String.join(", ", obstacles)));
  }

  /** Lets all users read the files, as they can a kernel's. */
  public void publish() {
    try {
      if (isOurs(root)) {
        Files.setPosixFilePermissions(root, PUBLIC_DIRECTORY);
      }
    } catch (IOException e) {
      throw new ErrnoException(
          ENODEV, "The daemon cannot let other users read the device's files: %s.", e);
    }
  }

  /** Others can write to its parent, so a directory that was removed may be theirs by now. */
  private static boolean isOurs(Path directory) throws IOException {
    try {
      return Files.getAttribute(directory, "unix:uid", LinkOption.NOFOLLOW_LINKS)
          .equals(Libc.user());
    } catch (NoSuchFileException _) {
      return false;
    }
  }

  public Path root() {
    return root;
  }

  /** Looks at the devices. Returns what writes the files that have changed, on any thread. */
  public Supplier<Path> refresh(List<DeviceList> lists) {
    Map<String, String> files = new LinkedHashMap<>();
    lists.forEach(
        list ->
            SysfsContents.describe(
                list, (path, line) -> files.put(list.directory() + "/" + path, line)));
    long number = ++looks;
    return () -> {
      try {
        write(files, number);
        return root;
      } catch (IOException e) {
        throw new ErrnoException(ENODEV, "The daemon cannot write the device's files: %s.", e);
      }
    };
  }

  private synchronized void write(Map<String, String> files, long look) throws IOException {
    if (look < latestWritten || !isOurs(root)) {
      return;
    }
    latestWritten = look;
    Set<String> directories =
        files.keySet().stream().map(SysfsDirectory::listOf).collect(Collectors.toSet());
    for (String name : List.copyOf(written.keySet())) {
      if (!files.containsKey(name)) {
        delete(root.resolve(directories.contains(listOf(name)) ? name : listOf(name)));
        written.remove(name);
      }
    }
    for (Map.Entry<String, String> file : files.entrySet()) {
      if (!file.getValue().equals(written.get(file.getKey()))) {
        write(file.getKey(), file.getValue());
        written.put(file.getKey(), file.getValue());
      }
    }
  }

  private static String listOf(String name) {
    return name.substring(0, name.indexOf('/'));
  }

  /** A reader never finds a file empty, and one that keeps a counter open sees it grow. */
  private void write(String name, String line) throws IOException {
    Path file = root.resolve(name);
    if (name.endsWith("/")) {
      makeDirectory(file);
    } else if (name.endsWith("@")) {
      makeDirectory(requireNonNull(file.getParent()));
      Path link = root.resolve(name.substring(0, name.length() - 1));
      Files.deleteIfExists(link);
      Files.createSymbolicLink(link, Path.of(line));
    } else if (line.getBytes(UTF_8).length
        < written.getOrDefault(name, "").getBytes(UTF_8).length) {
      Files.move(
          Files.setPosixFilePermissions(
              Files.writeString(root.resolve("next"), line + "\n"), PUBLIC_FILE),
          file,
          StandardCopyOption.ATOMIC_MOVE);
    } else {
      makeDirectory(requireNonNull(file.getParent()));
      Files.writeString(file, line + "\n", StandardOpenOption.CREATE, StandardOpenOption.WRITE);
      Files.setPosixFilePermissions(file, PUBLIC_FILE);
    }
  }

  /** The root alone decides who can read, whatever the umask. */
  private void makeDirectory(Path directory) throws IOException {
    if (!directory.equals(root) && !Files.isDirectory(directory)) {
      makeDirectory(requireNonNull(directory.getParent()));
      Files.setPosixFilePermissions(Files.createDirectory(directory), PUBLIC_DIRECTORY);
    }
  }

  public synchronized void close() throws IOException {
    delete(root);
  }

  private static void delete(Path directory) throws IOException {
    if (!isOurs(directory)) {
      return;
    }
    try (Stream<Path> files = Files.walk(directory)) {
      for (Path file : files.toList().reversed()) {
        Files.deleteIfExists(file);
      }
    }
  }
}
