package io.verbena.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbena.verbs.Access;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Listener;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.RemoteMemory;
import io.verbena.verbs.Slice;
import io.verbena.verbs.VerbsException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.util.Optional;

/**
 * A key-value store whose server only lends memory: clients get and put with READ, WRITE and
 * atomics, and no server code runs for either.
 *
 * <pre>
 * | bytes of the heap in use | slot 0 | slot 1 | ... | heap: key NUL value, key NUL value, ... |
 * </pre>
 *
 * <p>A READ that meets a WRITE can return half of each, so no record is ever changed. A put writes
 * a new record where nobody looks yet, then points a slot at it with one compare-and-swap. Nothing
 * is locked, so a client that dies holds nobody up. The price is that the heap only fills.
 */
final class KeyValue implements AutoCloseable {
  static final int SLOTS = 1024;
  static final int MAX_RECORD = 1 << 16;
  private static final int PORT = 7471;
  private static final long HEAP = Long.BYTES * (1L + SLOTS);
  private static final long EMPTY = 0;

  private final Connection server;
  private final RemoteMemory table;
  private final MemoryRegion buffer;

  /** A client, for one thread at a time. */
  KeyValue(Device device, InetAddress host) throws IOException {
    server = device.connect(new InetSocketAddress(host, PORT));
    table = RemoteMemory.from(server.privateData());
    buffer = device.allocate(MAX_RECORD);
  }

  Optional<String> get(String key) throws IOException {
    String prefix = prefix(key);
    for (int probe = 0; probe < SLOTS; probe++) {
      // Adding 0 loads the slot in one piece, which a READ does not promise.
      long pointer = server.fetchAndAdd(slot(key, probe), 0);
      if (pointer == EMPTY) {
        break;
      }
      String record = read(pointer);
      if (record.startsWith(prefix)) {
        return Optional.of(record.substring(prefix.length()));
      }
    }
    return Optional.empty();
  }

  void put(String key, String value) throws IOException {
    String prefix = prefix(key);
    long pointer = append(prefix + value);
    for (int probe = 0; probe < SLOTS; probe++) {
      RemoteMemory slot = slot(key, probe);
      long seen = server.compareAndSwap(slot, EMPTY, pointer);
      if (seen == EMPTY) {
        return;
      }
      // A slot keeps its first key for ever. If this swap loses to another put of the key, it is
      // as if ours came just before that one, so there is no need to try again.
      if (read(seen).startsWith(prefix)) {
        server.compareAndSwap(slot, seen, pointer);
        return;
      }
    }
    throw new IOException("The table is full: it holds " + SLOTS + " keys.");
  }

  /** Writes a record to a piece of the heap that is ours alone. Returns its offset and length. */
  private long append(String record) throws IOException {
    byte[] bytes = record.getBytes(UTF_8);
    if (bytes.length > MAX_RECORD) {
      throw new IOException("A key and its value must be under " + MAX_RECORD + " bytes.");
    }
    long offset = HEAP + server.fetchAndAdd(table.slice(0, Long.BYTES), bytes.length);
    if (offset + bytes.length > table.length()) {
      throw new IOException("The heap is full. Start the server again to empty it.");
    }
    Slice local = buffer.slice(0, bytes.length);
    local.segment().copyFrom(MemorySegment.ofArray(bytes));
    server.write(local, table.slice(offset, bytes.length));
    return offset << 32 | bytes.length;
  }

  private String read(long pointer) throws IOException {
    Slice local = buffer.slice(0, pointer & 0xffff_ffffL);
    server.read(table.slice(pointer >>> 32, local.length()), local);
    return new String(local.segment().toArray(ValueLayout.JAVA_BYTE), UTF_8);
  }

  private RemoteMemory slot(String key, int probe) {
    return table.slice(
        Long.BYTES * (1L + Math.floorMod(key.hashCode() + probe, SLOTS)), Long.BYTES);
  }

  private static String prefix(String key) throws IOException {
    if (key.contains("\0")) {
      throw new IOException("A key cannot hold NUL.");
    }
    return key + "\0";
  }

  @Override
  public void close() {
    server.close();
    buffer.close();
  }

  /** Lends a table to all who connect, on a thread that ends when the device closes. */
  static Thread serve(Device device, int heapBytes) throws IOException {
    MemoryRegion table =
        device.allocate(
            HEAP + heapBytes, Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC);
    ConnectOptions offer = new ConnectOptions().privateData(table.remote().toBytes());
    Listener listener = device.listen(PORT);
    return Thread.startVirtualThread(
        () -> {
          try (listener) {
            while (true) {
              Connection client = listener.accept(offer);
              Thread.startVirtualThread(() -> closeWhenGone(client, table.slice(0, 0)));
            }
          } catch (SocketException _) {
            // The device has closed.
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  /** Clients send nothing, but a receive also notices one that has died. */
  private static void closeWhenGone(Connection client, Slice nothing) {
    try (client) {
      client.receive(nothing);
    } catch (IOException _) {
      // It left nothing to clean up.
    }
  }

  public static void main(String[] words) throws InterruptedException {
    try {
      // A command, and how many words follow it.
      switch (words.length == 0 ? "" : words[0] + " " + (words.length - 1)) {
        case "" -> demo();
        case "serve 1" -> serveForEver(InetAddress.getByName(words[1]));
        case "get 2", "put 3" -> ask(InetAddress.getByName(words[1]), words);
        default -> {
          System.err.println("usage: KeyValue [serve ADDRESS | put HOST KEY VALUE | get HOST KEY]");
          System.exit(2);
        }
      }
    } catch (IOException | VerbsException e) {
      System.err.println(e);
      System.exit(1);
    }
  }

  private static void demo() throws IOException {
    try (Device server = Device.open(new DeviceOptions().loopback());
        Device client = Device.open(new DeviceOptions().loopback())) {
      serve(server, 1 << 20);
      try (KeyValue store = new KeyValue(client, server.port().gids().getFirst().address())) {
        store.put("greeting", "hello");
        store.put("greeting", "hello over RDMA");
        IO.println("greeting = " + store.get("greeting").orElseThrow());
      }
    }
  }

  private static void serveForEver(InetAddress address) throws IOException, InterruptedException {
    try (Device device = Device.open(new DeviceOptions().address(address))) {
      Thread server = serve(device, 64 << 20);
      IO.println("Serving on " + address.getHostAddress());
      server.join();
    }
  }

  private static void ask(InetAddress host, String[] words) throws IOException {
    try (Device device = Device.open(new DeviceOptions().reaching(host));
        KeyValue store = new KeyValue(device, host)) {
      if (words[0].equals("put")) {
        store.put(words[2], words[3]);
      } else {
        IO.println(store.get(words[2]).orElseThrow(() -> new IOException("There is no such key.")));
      }
    }
  }
}
