import io.verbena.verbs.Access;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Device;
import io.verbena.verbs.GidEntry;
import io.verbena.verbs.Listener;
import io.verbena.verbs.RemoteMemory;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.foreign.MemorySegment;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Answers each line of its input with a line, as peer.c does. */
final class JavaPeer {
  static final int MESSAGE = 20_000;

  final Map<String, Connection> byPort = new ConcurrentHashMap<>();
  final Map<String, Future<?>> repeating = new ConcurrentHashMap<>();
  final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
  Device device;

  void main() throws Exception {
    try (Device opened = Device.open()) {
      device = opened;
      device.port().caveats().forEach(System.err::println);
      var input = new BufferedReader(new InputStreamReader(System.in));
      for (String line; (line = input.readLine()) != null; ) {
        IO.println(answer(line.split(" ")));
      }
    }
  }

  Object answer(String[] words) throws Exception {
    return switch (words[0]) {
      case "pid" -> ProcessHandle.current().pid();
      case "listen" -> serve(Integer.parseInt(words[1]));
      case "connect" -> connect(words[1], words[2]);
      case "repeat" -> repeat(words[1]);
      case "check" -> check(words[1]);
      case "event" -> device.nextEvent(Duration.ofSeconds(30)).orElseThrow().type();
      case "state" -> device.port().state();
      case "mtu" -> device.port().activeMtu().bytes();
      case "gids" -> numbered(device.port().gids());
      case "usable" -> numbered(Device.usableAddresses());
      default -> throw new IllegalArgumentException(words[0]);
    };
  }

  String serve(int port) throws IOException {
    Listener listener;
    try {
      listener = device.listen(port);
    } catch (BindException _) {
      return "in use";
    }
    threads.submit(
        () -> {
          while (true) {
            var memory = device.allocate(MESSAGE, Access.REMOTE_READ, Access.REMOTE_WRITE);
            listener.accept(new ConnectOptions().privateData(memory.remote().toBytes()));
          }
        });
    return "ok";
  }

  String connect(String host, String port) throws IOException {
    byPort.put(port, device.connect(new InetSocketAddress(host, Integer.parseInt(port))));
    return "ok";
  }

  /** Keeps a connection busy until its next check, which fails if any round has. */
  String repeat(String port) {
    var rounds =
        new FutureTask<>(
            () -> {
              while (repeating.containsKey(port)) {
                writeAndReadBack(byPort.get(port));
              }
              return null;
            });
    repeating.put(port, rounds);
    threads.execute(rounds);
    return "ok";
  }

  String check(String port) throws Exception {
    if (repeating.containsKey(port)) {
      repeating.remove(port).get();
    }
    writeAndReadBack(byPort.get(port));
    return "ok";
  }

  void writeAndReadBack(Connection peer) throws IOException {
    RemoteMemory remote = RemoteMemory.from(peer.privateData()).slice(0, MESSAGE);
    byte[] sent = new byte[MESSAGE];
    ThreadLocalRandom.current().nextBytes(sent);
    try (var local = device.allocate(MESSAGE)) {
      local.segment().copyFrom(MemorySegment.ofArray(sent));
      peer.write(local.all(), remote);
      local.segment().fill((byte) 0);
      peer.read(remote, local.all());
      if (local.segment().mismatch(MemorySegment.ofArray(sent)) >= 0) {
        throw new IOException("Other bytes came back.");
      }
    }
  }

  String numbered(List<GidEntry> gids) {
    return IntStream.range(0, gids.size())
        .mapToObj(index -> index + "=" + gids.get(index).address().getHostAddress())
        .collect(Collectors.joining(" "));
  }
}
