package io.verbena.shim;

import static io.verbena.shim.os.Errno.EINVAL;
import static io.verbena.shim.os.Errno.EIO;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbena.node.ChannelAdapter;
import io.verbena.shim.adapter.IbLayer;
import io.verbena.shim.os.Descriptors;
import io.verbena.shim.os.Libc;
import io.verbena.shim.os.Refused;
import io.verbena.shim.os.Sockets;
import io.verbena.shim.os.Watcher;
import io.verbena.shim.program.DeviceFile;
import io.verbena.shim.program.Program;
import io.verbena.shim.program.Protocol;
import io.verbena.shim.program.Readiness;
import io.verbena.shim.program.Reply;
import io.verbena.shim.program.Request;
import io.verbena.shim.umad.MadFile;
import io.verbena.shim.umad.SmFile;
import io.verbena.shim.uverbs.Context;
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

/** One connection. Its first request makes it a process's lifeline, a device file or a channel. */
final class Session {
  /** The log of a daemon that was started on demand is in memory. */
  private static final int MOST_FAULTS_LOGGED = 16;

  private static final AtomicInteger FAULTS_LOGGED = new AtomicInteger();

  private final Server server;
  private final int fd;
  private final int pid;
  private long token;
  private @Nullable DeviceFile file;

  Session(Server server, int fd, int pid) {
    this.server = server;
    this.fd = fd;
    this.pid = pid;
    server.adapter.watcher().watch(fd, Watcher.READABLE, _ -> onReadable());
  }

  private void onReadable() {
    Sockets.Message message = server.sockets.receive(fd, Sockets.DONT_WAIT);
    if (message == null) {
      return;
    }
    ByteBuffer bytes = message.bytes();
    if (bytes.limit() < Protocol.REQUEST_HEADER) {
      message.descriptors().forEach(Libc::close);
      close();
    } else if (!message.descriptors().isEmpty()) {
      // What is taken out of this list stays open.
      List<Integer> descriptors = new ArrayList<>(message.descriptors());
      int replySocket = descriptors.removeFirst();
      if (bytes.getInt(0) == Protocol.STOP) {
        server.stop(replySocket);
      } else {
        answer(bytes, descriptors, replySocket);
        Libc.close(replySocket);
      }
      descriptors.forEach(Libc::close);
    }
  }

  private void answer(ByteBuffer bytes, List<Integer> descriptors, int replySocket) {
    ByteBuffer data = bytes.slice(Protocol.REQUEST_HEADER, bytes.limit() - Protocol.REQUEST_HEADER);
    int kind = bytes.getInt(0);
    long word = bytes.getLong(Long.BYTES);
    List<String> explanations = new ArrayList<>();
    Program program = null;
    Reply reply;
    try {
      if (kind == Protocol.PROGRAM) {
        reply = introduce(UTF_8.decode(data).toString(), word, descriptors);
      } else if (kind == Protocol.STATUS) {
        reply = status();
      } else {
        program = server.programs.get(word);
        reply = serve(kind, new Request(program, data, descriptors));
      }
    } catch (Refused e) {
      explanations.add(e.explanation());
      reply = Reply.error(e.errno());
    } catch (RuntimeException e) {
      // One program's request must not end the others' work.
      if (FAULTS_LOGGED.getAndUpdate(count -> Math.min(count + 1, MOST_FAULTS_LOGGED))
          < MOST_FAULTS_LOGGED) {
        System.getLogger(Daemon.class.getName())
            .log(System.Logger.Level.ERROR, "A request failed", e);
      }
      explanations.add("Internal error in the daemon: " + e);
      reply = Reply.error(EIO);
    }
    if (file != null) {
      explanations.addAll(0, file.notes().take());
    }
    if (reply != null) {
      reply.send(
          server.sockets,
          replySocket,
          Program.lines(program == null ? explanations : program.untold(explanations)));
    }
  }

  /** Null if this daemon is making way for another, which the library will then start. */
  private @Nullable Reply introduce(String text, long readableAddress, List<Integer> descriptors) {
    String[] parts = (text + "\0").split("\0", -1);
    checkUnused();
    server.programs.checkVersion(parts[0]);
    Observation wanted = Observation.of(List.of(parts));
    if (server.isLeaving()
        || (server.isReplaceable()
            && !(server.programs.isCurrent(parts[1]) && server.observation().equals(wanted)))) {
      server.leave();
      return null;
    }
    server.programs.checkInterface(parts[1]);
    server.observation().checkCovers(wanted);
    server.refresh();
    descriptors.forEach(Descriptors::checkMayKeep);
    int maps = descriptors.isEmpty() ? -1 : descriptors.removeFirst();
    token = server.programs.add(pid, maps, descriptors.isEmpty() ? -1 : descriptors.removeFirst());
    return server.programs.welcome(token, readableAddress);
  }

  private void checkUnused() {
    if (token != 0 || file != null) {
      throw Refused.quietly(EINVAL);
    }
    Descriptors.checkMayKeep(fd);
  }

  private Reply serve(int kind, Request request) {
    switch (kind) {
      case Protocol.UVERBS -> {
        checkUnused();
        Context context = server.openContext(request.program());
        file = context;
        return Reply.of().handing(context.descriptor(), -1);
      }
      case Protocol.RDMA_CM -> {
        checkUnused();
        file = server.cm.open(new Readiness(server.sockets, fd, request));
      }
      case Protocol.UMAD -> {
        checkUnused();
        file = new MadFile(node().host().mads(), new Readiness(server.sockets, fd, request));
      }
      case Protocol.ISSM -> {
        checkUnused();
        file = new SmFile(node());
      }
      case Protocol.LOCATE -> {
        return Locations.find(node().port().directory(), UTF_8.decode(request.data()).toString());
      }
      case Protocol.COMMAND -> {
        if (file == null) {
          throw Refused.quietly(EINVAL);
        }
        return file.execute(request);
      }
      case Protocol.REFRESH -> server.refresh();
      case Protocol.NOTES -> {}
      default -> throw Refused.quietly(EINVAL);
    }
    return Reply.of();
  }

  private ChannelAdapter node() {
    if (server.adapter.link() instanceof IbLayer(ChannelAdapter node)) {
      return node;
    }
    throw Refused.quietly(EINVAL);
  }

  /** It goes in a file, since it can be larger than any message. */
  private Reply status() {
    int memory = Libc.memoryFile("verbena-status");
    try (DataOutputStream out =
        new DataOutputStream(
            new BufferedOutputStream(Files.newOutputStream(Path.of("/proc/self/fd/" + memory))))) {
      server.status().writeTo(out);
    } catch (IOException e) {
      Libc.close(memory);
      throw new UncheckedIOException(e);
    }
    return Reply.of().handing(memory, -1);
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
