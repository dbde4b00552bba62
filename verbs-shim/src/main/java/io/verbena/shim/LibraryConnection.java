package io.verbena.shim;

import static io.verbena.linux.Errno.EINVAL;
import static io.verbena.linux.Errno.EIO;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbena.fabric.node.ChannelAdapter;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import io.verbena.shim.adapter.IbLinkLayer;
import io.verbena.shim.os.DescriptorReserve;
import io.verbena.shim.os.EpollSet;
import io.verbena.shim.os.SeqpacketSockets;
import io.verbena.shim.program.ClientProcess;
import io.verbena.shim.program.DeviceFile;
import io.verbena.shim.program.LibraryProtocol;
import io.verbena.shim.program.LibraryReply;
import io.verbena.shim.program.LibraryRequest;
import io.verbena.shim.program.PollReadiness;
import io.verbena.shim.umad.IssmFile;
import io.verbena.shim.umad.UmadFile;
import io.verbena.shim.uverbs.UverbsContext;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** One connection. Its first request makes it a process's own, a device file or a channel. */
final class LibraryConnection {
  /** The log of a daemon that was started on demand is in memory. */
  private static final int MOST_FAULTS_LOGGED = 16;

  private static final AtomicInteger FAULTS_LOGGED = new AtomicInteger();

  private final AdapterServer server;
  private final int fd;
  private final int pid;
  private long token;
  private @Nullable DeviceFile file;

  LibraryConnection(AdapterServer server, int fd, int pid) {
    this.server = server;
    this.fd = fd;
    this.pid = pid;
    server.adapter.watcher().watch(fd, EpollSet.READABLE, _ -> onReadable());
  }

  private void onReadable() {
    SeqpacketSockets.Message message = server.sockets.receive(fd, SeqpacketSockets.DONT_WAIT);
    if (message == null) {
      return;
    }
    ByteBuffer bytes = message.bytes();
    if (bytes.limit() < LibraryProtocol.REQUEST_HEADER) {
      message.descriptors().forEach(Libc::close);
      close();
    } else if (!message.descriptors().isEmpty()) {
      // What is taken out of this list stays open.
      List<Integer> descriptors = new ArrayList<>(message.descriptors());
      int replySocket = descriptors.removeFirst();
      if (bytes.getInt(0) == LibraryProtocol.STOP) {
        server.stop(replySocket);
      } else {
        answer(bytes, descriptors, replySocket);
        Libc.close(replySocket);
      }
      descriptors.forEach(Libc::close);
    }
  }

  private void answer(ByteBuffer bytes, List<Integer> descriptors, int replySocket) {
    ByteBuffer data =
        bytes.slice(LibraryProtocol.REQUEST_HEADER, bytes.limit() - LibraryProtocol.REQUEST_HEADER);
    int kind = bytes.getInt(0);
    long word = bytes.getLong(Long.BYTES);
    List<String> explanations = new ArrayList<>();
    ClientProcess program = null;
    LibraryReply reply;
    try {
      if (kind == LibraryProtocol.PROGRAM) {
        reply = registerProcess(UTF_8.decode(data).toString(), word, descriptors);
      } else if (kind == LibraryProtocol.STATUS) {
        reply = status();
      } else {
        program = server.programs.get(word);
        reply = serve(kind, new LibraryRequest(program, data, descriptors));
      }
    } catch (ErrnoException e) {
      explanations.add(e.explanation());
      reply = LibraryReply.error(e.errno());
    } catch (RuntimeException e) {
      // One program's request must not end the others' work.
      if (FAULTS_LOGGED.getAndUpdate(count -> Math.min(count + 1, MOST_FAULTS_LOGGED))
          < MOST_FAULTS_LOGGED) {
        System.getLogger(Daemon.class.getName())
            .log(System.Logger.Level.ERROR, "A request failed", e);
      }
      explanations.add("Internal error in the daemon: " + e);
      reply = LibraryReply.error(EIO);
    }
    if (file != null) {
      explanations.addAll(0, file.notes().take());
    }
    if (reply != null) {
      reply.send(
          server.sockets,
          replySocket,
          ClientProcess.lines(program == null ? explanations : program.untold(explanations)));
    }
  }

  /** Null if this daemon is making way for another, which the library will then start. */
  private @Nullable LibraryReply registerProcess(
      String text, long readableAddress, List<Integer> descriptors) {
    String[] parts = (text + "\0").split("\0", -1);
    checkUnused();
    server.programs.checkVersion(parts[0]);
    ObservationSettings wanted = ObservationSettings.of(List.of(parts));
    if (server.isLeaving()
        || (server.isReplaceable()
            && !(server.programs.isCurrent(parts[1]) && server.observation().equals(wanted)))) {
      server.leave();
      return null;
    }
    server.programs.checkInterface(parts[1]);
    server.observation().checkCovers(wanted);
    server.refresh();
    descriptors.forEach(DescriptorReserve::checkMayKeep);
    int maps = descriptors.isEmpty() ? -1 : descriptors.removeFirst();
    token = server.programs.add(pid, maps, descriptors.isEmpty() ? -1 : descriptors.removeFirst());
    return server.programs.registration(token, readableAddress);
  }

  private void checkUnused() {
    if (token != 0 || file != null) {
      throw ErrnoException.quietly(EINVAL);
    }
    DescriptorReserve.checkMayKeep(fd);
  }

  private LibraryReply serve(int kind, LibraryRequest request) {
    switch (kind) {
      case LibraryProtocol.UVERBS -> {
        checkUnused();
        UverbsContext context = server.openContext(request.program());
        file = context;
        return LibraryReply.of().handing(context.descriptor(), -1);
      }
      case LibraryProtocol.RDMA_CM -> {
        checkUnused();
        file = server.cm.open(new PollReadiness(server.sockets, fd, request));
      }
      case LibraryProtocol.UMAD -> {
        checkUnused();
        file = new UmadFile(node().device().mads(), new PollReadiness(server.sockets, fd, request));
      }
      case LibraryProtocol.ISSM -> {
        checkUnused();
        file = new IssmFile(node());
      }
      case LibraryProtocol.LOCATE -> {
        return FabricAddressLookup.find(
            node().port().directory(), UTF_8.decode(request.data()).toString());
      }
      case LibraryProtocol.COMMAND -> {
        if (file == null) {
          throw ErrnoException.quietly(EINVAL);
        }
        return file.execute(request);
      }
      case LibraryProtocol.REFRESH -> server.refresh();
      case LibraryProtocol.NOTES -> {}
      default -> throw ErrnoException.quietly(EINVAL);
    }
    return LibraryReply.of();
  }

  private ChannelAdapter node() {
    if (server.adapter.link() instanceof IbLinkLayer(ChannelAdapter node)) {
      return node;
    }
    throw ErrnoException.quietly(EINVAL);
  }

  /** It goes in a file, since it can be larger than any message. */
  private LibraryReply status() {
    int memory = Libc.memoryFile("verbena-status");
    try (DataOutputStream out =
        new DataOutputStream(
            new BufferedOutputStream(Files.newOutputStream(Path.of("/proc/self/fd/" + memory))))) {
      server.status().writeTo(out);
    } catch (IOException e) {
      Libc.close(memory);
      throw new UncheckedIOException(e);
    }
    return LibraryReply.of().handing(memory, -1);
  }

  void close() {
    server.adapter.watcher().forget(fd);
    server.ended(this, file);
    if (file != null) {
      file.close();
    }
    if (token != 0) {
      server.programs.remove(token);
    }
    Libc.close(fd);
  }
}
