package io.verbena.examples;

import static java.lang.foreign.ValueLayout.JAVA_INT;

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
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Copies a file: the data goes by WRITE, and small SENDs say when.
 *
 * <p>The receiver lends a buffer. The sender WRITEs a piece of the file there, which the receiver
 * cannot notice, and so SENDs its length after it. The receiver stores the piece, and answers once
 * the buffer is free again. A piece of length 0 ends the file, and its answer means that the file
 * is on disk. Until then the copy has another name, so half a file never passes for a whole one.
 */
final class FileCopy {
  static final int PORT = 7472;
  static final int PIECE = 4 << 20;
  private static final ValueLayout.OfInt LENGTH = JAVA_INT.withOrder(ByteOrder.BIG_ENDIAN);

  private FileCopy() {}

  /** Returns the number of bytes, once the receiver has them all on disk. */
  static long send(Device device, Path file, InetAddress host) throws IOException {
    try (FileChannel in = FileChannel.open(file);
        MemoryRegion piece = device.allocate(PIECE);
        MemoryRegion note = device.allocate(Integer.BYTES);
        Connection receiver = device.connect(new InetSocketAddress(host, PORT))) {
      RemoteMemory buffer = RemoteMemory.from(receiver.privateData());
      long total = 0;
      int length;
      do {
        length = Math.max(0, in.read(piece.segment().asByteBuffer()));
        receiver.write(piece.slice(0, length), buffer.slice(0, length));
        note.segment().set(LENGTH, 0, length);
        receiver.send(note.all());
        if (receiver.receive(note.all()) < 0) {
          throw new IOException("The receiver gave up after " + total + " bytes.");
        }
        total += length;
      } while (length > 0);
      // The receiver hangs up first, or its last SEND could be cut off.
      receiver.receive(note.all());
      return total;
    }
  }

  /** Takes one file. The receiver names it, so a sender cannot choose what is written. */
  static void receive(Device device, Listener listener, Path file) throws IOException {
    Path partial = Path.of(file + ".part");
    FileChannel out =
        FileChannel.open(partial, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
    partial.toFile().deleteOnExit(); // For Ctrl-C, which runs no finally block.
    try (out;
        MemoryRegion piece = device.allocate(PIECE, Access.REMOTE_WRITE);
        MemoryRegion note = device.allocate(Integer.BYTES);
        Connection sender =
            listener.accept(new ConnectOptions().privateData(piece.remote().toBytes()))) {
      for (int length; (length = nextLength(sender, note.all())) > 0; ) {
        ByteBuffer bytes = piece.slice(0, length).segment().asByteBuffer();
        while (bytes.hasRemaining()) {
          out.write(bytes);
        }
        sender.send(note.all());
      }
      out.force(true);
      Files.move(partial, file);
      sender.send(note.all());
    } finally {
      Files.deleteIfExists(partial);
    }
  }

  private static int nextLength(Connection sender, Slice note) throws IOException {
    if (sender.receive(note) != note.length()) {
      throw new IOException("The sender left before the end of the file.");
    }
    int length = note.segment().get(LENGTH, 0);
    if (length < 0 || length > PIECE) {
      throw new IOException("The sender announced a piece of " + length + " bytes.");
    }
    return length;
  }

  public static void main(String[] words) {
    try {
      switch (words.length == 3 ? words[0] : "") {
        case "local" -> bothEnds(Path.of(words[1]), unused(words[2]));
        case "receive" -> receiveOn(InetAddress.getByName(words[1]), unused(words[2]));
        case "send" -> sendTo(InetAddress.getByName(words[1]), Path.of(words[2]));
        default -> {
          System.err.println(
              "usage: FileCopy local FROM TO | receive ADDRESS FILE | send HOST FILE");
          System.exit(2);
        }
      }
    } catch (IOException | VerbsException e) {
      System.err.println(e);
      System.exit(1);
    }
  }

  private static Path unused(String name) throws IOException {
    if (Files.exists(Path.of(name))) {
      throw new FileAlreadyExistsException(name);
    }
    return Path.of(name);
  }

  private static void bothEnds(Path from, Path to) throws IOException {
    if (!Files.exists(from)) {
      throw new NoSuchFileException(from.toString());
    }
    // The device closes first, which ends a receiver that is still waiting.
    try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
        Device device = Device.open(new DeviceOptions().loopback())) {
      Listener listener = device.listen(PORT);
      threads.execute(
          () -> {
            try (listener) {
              receive(device, listener, to);
            } catch (IOException | VerbsException e) {
              System.err.println("Receiver: " + e);
            }
          });
      sendTo(device.port().gids().getFirst().address(), from);
    }
  }

  private static void receiveOn(InetAddress address, Path file) throws IOException {
    try (Device device = Device.open(new DeviceOptions().address(address));
        Listener listener = device.listen(PORT)) {
      IO.println("Waiting on " + address.getHostAddress());
      receive(device, listener, file);
    }
  }

  private static void sendTo(InetAddress host, Path file) throws IOException {
    try (Device device = Device.open(new DeviceOptions().reaching(host))) {
      IO.println("Copied " + send(device, file, host) + " bytes");
    }
  }
}
