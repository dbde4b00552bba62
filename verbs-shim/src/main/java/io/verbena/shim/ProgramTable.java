package io.verbena.shim;

import static io.verbena.linux.Errno.EINVAL;
import static io.verbena.linux.Errno.EIO;
import static io.verbena.linux.Errno.ENODEV;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.verbena.linux.ErrnoException;
import io.verbena.shim.adapter.AdapterSource;
import io.verbena.shim.adapter.DeviceList;
import io.verbena.shim.adapter.DeviceModel;
import io.verbena.shim.adapter.LinkLayer;
import io.verbena.shim.os.DescriptorReserve;
import io.verbena.shim.program.ClientProcess;
import io.verbena.shim.program.LibraryProtocol;
import io.verbena.shim.program.LibraryReply;
import io.verbena.shim.program.LibraryRequest;
import io.verbena.shim.program.ProcFiles;
import io.verbena.shim.strict.StrictProgram;
import io.verbena.shim.uverbs.UverbsContext;
import io.verbena.verbs.Device;
import io.verbena.verbs.QueuePairStatus;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The processes that the daemon serves, by the secret tokens that their requests carry. */
final class ProgramTable {
  private final AdapterSource source;
  private final Path root;
  private final String version = Daemon.version();
  private final DoorbellPoller poller;
  private final ProgramLoops loops;
  private final RandomGenerator random = new SecureRandom();
  private final Map<Long, ClientProcess> byToken = new LinkedHashMap<>();
  private final Map<ClientProcess, DeviceList> devices = new HashMap<>();

  /** How many programs have each list, or are about to. */
  private final Map<DeviceList, Integer> users = new LinkedHashMap<>();

  private final Map<ClientProcess, StrictProgram> strict = new HashMap<>();

  private final Map<Long, ProgramLoops.Loop> loopsByToken = new HashMap<>();

  private boolean anyEver;

  ProgramTable(AdapterSource source, Path root, DoorbellPoller poller, ProgramLoops loops) {
    this.loops = loops;
    this.source = source;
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

  /** Chooses the devices of a program, which names its interfaces or none. */
  DeviceList reserveDevices(String interfaces, DeviceModel model) {
    DeviceList list = source.listFor(interfaces, model, users.keySet());
    users.merge(list, 1, Integer::sum);
    return list;
  }

  void releaseDevices(DeviceList list) {
    users.computeIfPresent(list, (_, count) -> count == 1 ? null : count - 1);
  }

  DeviceList devicesOf(ClientProcess program) {
    return requireNonNull(devices.get(program));
  }

  /**
   * Takes the descriptors out of the list, as {@link ClientProcess} does, and returns the token.
   */
  long add(ClientIdentity client, List<Integer> descriptors, DeviceList list) {
    int[] files =
        IntStream.range(0, ProcFiles.NAMES.size())
            .map(at -> at < descriptors.size() ? descriptors.get(at) : -1)
            .toArray();
    ProgramLoops.Loop loop = loops.choose();
    long token = random.nextLong() | 1;
    byToken.put(
        token,
        new ClientProcess(
            client.pid(),
            files,
            loop.contexts.transfers,
            poller.heap.open(client.quota()),
            loop.engine,
            loop.engine.timers()));
    loopsByToken.put(token, loop);
    loop.countPrograms(1);
    descriptors.subList(0, Math.min(files.length, descriptors.size())).clear();
    devices.put(get(token), list);
    anyEver = true;
    return token;
  }

  /** Serves REQUEST_STRICT, which comes before a process opens anything. */
  void makeStrict(LibraryRequest request) {
    if (strict.containsKey(request.program())) {
      throw ErrnoException.quietly(EINVAL);
    }
    request.descriptors().forEach(DescriptorReserve::checkMayKeep);
    int supervisor = request.descriptors().isEmpty() ? -1 : request.descriptors().removeFirst();
    strict.put(
        request.program(),
        new StrictProgram(
            UTF_8.decode(request.data()).toString(), supervisor, source.device().keys()));
  }

  @Nullable StrictProgram strictOf(ClientProcess program) {
    return strict.get(program);
  }

  /** The event loop of a process, or the first if there is no such process. */
  ProgramLoops.Loop loopOf(long token) {
    return loopsByToken.getOrDefault(token, loops.first());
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
    return LibraryReply.ofBytes(
            registration
                .put(root.resolve(devicesOf(get(token)).directory()).toString().getBytes(UTF_8))
                .array())
        .handing(get(token).regions().descriptor(), -1);
  }

  ClientProcess get(long token) {
    return get(token, _ -> true);
  }

  /** A token that is not the asker's to use is as good as unknown. */
  ClientProcess get(long token, Predicate<ClientProcess> allowed) {
    ClientProcess program = byToken.get(token);
    if (program == null || !allowed.test(program)) {
      throw new ErrnoException(
          EIO,
          "The daemon no longer knows this process, which closed a descriptor that was not its own.");
    }
    return program;
  }

  void remove(long token) {
    ClientProcess program = requireNonNull(byToken.remove(token));
    devices.remove(program);
    requireNonNull(loopsByToken.remove(token)).countPrograms(-1);
    StrictProgram checked = strict.remove(program);
    if (checked != null) {
      checked.end();
    }
    program.close();
  }

  /** A context stays under the process that opened it, even if only its children have it now. */
  ActivitySnapshot activity(
      List<UverbsContext> contexts,
      Function<ClientProcess, List<String>> listenersOf,
      Predicate<ClientProcess> shown) {
    Device device = source.device();
    Map<Integer, QueuePairStatus> byNumber = new HashMap<>();
    device.queuePairs().forEach(pair -> byNumber.put(pair.number(), pair));
    Map<ClientProcess, List<QueuePairStatus>> pairs = new LinkedHashMap<>();
    byToken.values().forEach(program -> pairs.put(program, new ArrayList<>()));
    for (UverbsContext context : contexts) {
      List<QueuePairStatus> own = pairs.computeIfAbsent(context.opener(), _ -> new ArrayList<>());
      context.queuePairs().forEach(pair -> own.add(requireNonNull(byNumber.get(pair.number()))));
    }
    pairs.keySet().removeIf(shown.negate());
    List<ActivitySnapshot.Owner> owners = new ArrayList<>();
    pairs.forEach(
        (program, own) ->
            owners.add(
                new ActivitySnapshot.Owner(
                    program.pid(), program.name(), listenersOf.apply(program), own)));
    return ActivitySnapshot.of(device::counter, owners);
  }

  /** Programs can have different devices. These are those of the oldest, or else of the last. */
  private List<DaemonStatus.ServedDevice> describeDevices() {
    DeviceList list = users.keySet().stream().findFirst().orElse(source.lists().getLast());
    return IntStream.range(0, list.adapters().size())
        .mapToObj(
            index -> {
              LinkLayer link = list.get(index).link();
              List<String> gids =
                  link.gids().stream().map(gid -> gid.toAddress().getHostAddress()).toList();
              return new DaemonStatus.ServedDevice(
                  list.nameOf(index), link.name(), link.state(), gids);
            })
        .toList();
  }

  DaemonStatus status(DaemonObserver observer, ActivitySnapshot activity) {
    return new DaemonStatus(
        (int) ProcessHandle.current().pid(),
        version,
        describeDevices(),
        observer.observation(),
        observer.trouble(),
        activity);
  }

  Collection<ClientProcess> all() {
    return byToken.values();
  }
}
