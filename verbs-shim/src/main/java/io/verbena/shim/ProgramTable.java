package io.verbena.shim;

import static io.verbena.linux.Errno.EIO;
import static io.verbena.linux.Errno.ENODEV;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.verbena.device.SoftDevice;
import io.verbena.linux.ErrnoException;
import io.verbena.shim.adapter.HostInterface;
import io.verbena.shim.adapter.RoceLinkLayer;
import io.verbena.shim.adapter.ServedAdapter;
import io.verbena.shim.program.ClientProcess;
import io.verbena.shim.program.LibraryProtocol;
import io.verbena.shim.program.LibraryReply;
import io.verbena.shim.uverbs.UverbsContext;
import io.verbena.verbs.Device;
import io.verbena.verbs.QueuePairStatus;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/** The processes that the daemon serves, by the secret tokens that their requests carry. */
final class ProgramTable {
  private final ServedAdapter adapter;
  private final Path root;
  private final String version = Daemon.version();
  private final DoorbellPoller poller;
  private final RandomGenerator random = new SecureRandom();
  private final Map<Long, ClientProcess> byToken = new LinkedHashMap<>();
  private boolean anyEver;

  ProgramTable(ServedAdapter adapter, Path root, DoorbellPoller poller) {
    this.adapter = adapter;
    this.root = root;
    this.poller = poller;
  }

  boolean isEmpty() {
    return byToken.isEmpty();
  }

  void checkVersion(String library) {
    if (!library.equals(version)) {
      throw new ErrnoException(
          ENODEV,
          "This program's libverbena.so is version %s, and the daemon is %s. `verbena stop` ends the daemon, so that one of the library's version can start.",
          library.replaceAll("[^!-~]", "?"),
          version);
    }
  }

  /** Whether a new daemon for this interface would be like this one. */
  boolean isCurrent(String interfaceName) {
    try {
      return adapter.link() instanceof RoceLinkLayer roce
          && HostInterface.find(interfaceName).equals(roce.attachment());
    } catch (IOException e) {
      throw new ErrnoException(ENODEV, "%s", String.valueOf(e.getMessage()));
    }
  }

  void checkInterface(String name) {
    String own = adapter.link().name();
    if (!name.isEmpty() && !name.equals(own)) {
      throw new ErrnoException(
          ENODEV,
          "This program wants interface %s, and the daemon is in use on %s. `verbena status` shows by what, and `verbena stop` ends it.",
          name,
          own);
    }
  }

  /**
   * Takes the descriptors out of the list, as {@link ClientProcess} does, and returns the token.
   */
  long add(int pid, List<Integer> descriptors) {
    int[] files =
        IntStream.range(0, 3)
            .map(at -> at < descriptors.size() ? descriptors.get(at) : -1)
            .toArray();
    SoftDevice device = adapter.device();
    long token = random.nextLong() | 1;
    byToken.put(
        token,
        new ClientProcess(
            pid, files, poller.transfers, poller.heap, device.conductor(), device.timers()));
    descriptors.subList(0, Math.min(files.length, descriptors.size())).clear();
    anyEver = true;
    return token;
  }

  boolean hasHadAny() {
    return anyEver;
  }

  /** The library's {@code struct registration}. */
  LibraryReply registration(long token, long readableAddress) {
    boolean needsLeave = get(token).memory().needsLeave(readableAddress);
    ByteBuffer registration =
        ByteBuffer.allocate(16 + LibraryProtocol.ROOT_BYTES).order(ByteOrder.nativeOrder());
    registration
        .putLong(token)
        .putInt(needsLeave ? (int) ProcessHandle.current().pid() : 0)
        .putInt(0);
    return LibraryReply.ofBytes(registration.put(root.toString().getBytes(UTF_8)).array())
        .handing(get(token).regions().descriptor(), -1);
  }

  ClientProcess get(long token) {
    ClientProcess program = byToken.get(token);
    if (program == null) {
      throw new ErrnoException(
          EIO,
          "The daemon no longer knows this process, which closed a descriptor that was not its own.");
    }
    return program;
  }

  void remove(long token) {
    requireNonNull(byToken.remove(token)).close();
  }

  /** A context stays under the process that opened it, even if only its children have it now. */
  ActivitySnapshot activity(List<UverbsContext> contexts, IntFunction<List<String>> listenersOf) {
    Device device = adapter.device();
    Map<Integer, QueuePairStatus> byNumber = new HashMap<>();
    device.queuePairs().forEach(pair -> byNumber.put(pair.number(), pair));
    Map<ClientProcess, List<QueuePairStatus>> pairs = new LinkedHashMap<>();
    byToken.values().forEach(program -> pairs.put(program, new ArrayList<>()));
    for (UverbsContext context : contexts) {
      List<QueuePairStatus> own = pairs.computeIfAbsent(context.opener(), _ -> new ArrayList<>());
      context.queuePairs().forEach(pair -> own.add(requireNonNull(byNumber.get(pair.number()))));
    }
    List<ActivitySnapshot.Owner> owners = new ArrayList<>();
    pairs.forEach(
        (program, own) ->
            owners.add(
                new ActivitySnapshot.Owner(
                    program.pid(), program.name(), listenersOf.apply(program.pid()), own)));
    return ActivitySnapshot.of(device::counter, owners);
  }

  DaemonStatus status(DaemonObserver observer, ActivitySnapshot activity) {
    return new DaemonStatus(
        (int) ProcessHandle.current().pid(),
        version,
        ServedAdapter.NAME,
        adapter.link().name(),
        adapter.link().gids().stream().map(gid -> gid.toAddress().getHostAddress()).toList(),
        observer.observation(),
        observer.trouble(),
        activity);
  }
}
