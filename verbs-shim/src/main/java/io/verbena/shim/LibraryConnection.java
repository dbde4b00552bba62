package io.verbena.shim;

import static io.verbena.linux.Errno.EINVAL;
import static io.verbena.linux.Errno.EIO;
import static io.verbena.linux.Errno.EMFILE;
import static io.verbena.linux.Errno.ENOMEM;
import static io.verbena.linux.Errno.EPERM;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbena.device.DeviceLoop;
import io.verbena.engine.Conductor;
import io.verbena.fabric.node.ChannelAdapter;
import io.verbena.linux.EpollSet;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import io.verbena.linux.SeqpacketSockets;
import io.verbena.shim.adapter.DeviceList;
import io.verbena.shim.adapter.DeviceModel;
import io.verbena.shim.adapter.IbLinkLayer;
import io.verbena.shim.os.DescriptorReserve;
import io.verbena.shim.program.ClientProcess;
import io.verbena.shim.program.DeviceFile;
import io.verbena.shim.program.LibraryProtocol;
import io.verbena.shim.program.LibraryReply;
import io.verbena.shim.program.LibraryRequest;
import io.verbena.shim.program.PollReadiness;
import io.verbena.shim.program.ProcFiles;
import io.verbena.shim.program.SlowSteps;
import io.verbena.shim.strict.StrictCompletionQueue;
import io.verbena.shim.strict.StrictProgram;
import io.verbena.shim.umad.IssmFile;
import io.verbena.shim.umad.UmadFile;
import io.verbena.shim.uverbs.UverbsContext;
import io.verbena.verbs.Port;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** One connection. Its first request makes it a process's own, a device file or a channel. */
final class LibraryConnection {
  /** The log of a daemon that was started on demand is in memory. */
  private static final int MOST_FAULTS_LOGGED = 16;

  private static final int MOST_POSTPONED = 16;

  private static final String SLOW_REQUESTS = "slow requests";
  private static final int MOST_SLOW_REQUESTS = 4096;
  private static final int PR_SET_DUMPABLE = 4;
  private static final int MODEL_PART = 5;

  private static final AtomicInteger FAULTS_LOGGED = new AtomicInteger();

  private final AdapterServer server;
  private final int fd;
  private final ClientIdentity client;
  private final DaemonQueries queries;

  /** The event loop of the process, or of the one that opened the file. */
  private ProgramLoops.Loop loop;

  private long token;
  private int postponed;
  private boolean counted;
  private boolean closed;
  private @Nullable DeviceFile file;
  private @Nullable DeviceList devices;
  private Runnable beforeClose = () -> {};

  LibraryConnection(AdapterServer server, int fd, ClientIdentity client) {
    this.server = server;
    this.fd = fd;
    this.client = client;
    queries = new DaemonQueries(server, client);
    loop = server.loops.first();
    server.poller.watcher.watch(fd, EpollSet.READABLE, _ -> onReadable());
  }

  /** A request that is being answered. What is taken out of its descriptors stays open. */
  private record Call(
      ByteBuffer bytes,
      int senderPid,
      int replySocket,
      List<Integer> descriptors,
      SlowSteps steps) {}

  private void onReadable() {
    SeqpacketSockets.Message message = server.sockets.receive(fd, SeqpacketSockets.DONT_WAIT);
    if (message == null) {
      return;
    }
    ByteBuffer bytes = message.bytes();
    if (bytes.limit() < LibraryProtocol.REQUEST_HEADER) {
      message.descriptors().forEach(Libc::close);
      close();
      return;
    }
    // Any message, and not only WAKE, may stand for a doorbell or for a log that is filling.
    if (file instanceof UverbsContext context) {
      loop.engine.execute(() -> loop.contexts.watch(context));
    } else if (token != 0) {
      loop.engine.execute(server.programs.get(token).regions()::readLog);
    }
    if (!message.descriptors().isEmpty()) {
      List<Integer> descriptors = new ArrayList<>(message.descriptors());
      int replySocket = descriptors.removeFirst();
      if (bytes.getInt(0) == LibraryProtocol.STOP && isFresh() && client.uid() == Libc.user()) {
        server.stop(replySocket);
        descriptors.forEach(Libc::close);
      } else {
        ByteBuffer copy = ByteBuffer.allocate(bytes.limit()).order(bytes.order()).put(bytes).flip();
        run(new Call(copy, message.senderPid(), replySocket, descriptors, new SlowSteps()));
      }
    }
  }

  /** A program's connections may outlast its rights, so only a new one can manage the daemon. */
  private boolean isFresh() {
    return client.byName() && token == 0 && file == null;
  }

  private void run(Call call) {
    try {
      if (!closed) {
        DeviceLoop engine = loopFor(call).engine;
        engine.execute(
            () -> {
              // A program must not hear of a disconnection, or act on one, ahead of the data before
              // it.
              engine.catchUp();
              answer(call);
            });
      }
    } catch (SlowSteps.Postponed later) {
      if (postpone(call, later)) {
        return;
      }
    }
    Libc.close(call.replySocket);
    call.descriptors.forEach(Libc::close);
  }

  private ProgramLoops.Loop loopFor(Call call) {
    return file instanceof UverbsContext
        ? loop
        : server.programs.loopOf(call.bytes.getLong(Long.BYTES));
  }

  private boolean postpone(Call call, SlowSteps.Postponed later) {
    String trouble = "This user has too many requests under way.";
    if (client.quota().tryTake(SLOW_REQUESTS, 1, MOST_SLOW_REQUESTS)) {
      try {
        later.thenRun(
            () -> {
              client.quota().giveBack(SLOW_REQUESTS, 1);
              countPostponed(-1);
              run(call);
            });
        countPostponed(1);
        return true;
      } catch (OutOfMemoryError e) {
        client.quota().giveBack(SLOW_REQUESTS, 1);
        trouble = "The daemon cannot start a thread: " + e.getMessage();
      }
    }
    LibraryReply.error(ENOMEM)
        .send(server.sockets, call.replySocket, ClientProcess.lines(List.of(trouble)));
    return false;
  }

  /** Each takes a thread and a descriptor, so beyond a few no more requests are read. */
  private void countPostponed(int change) {
    boolean wasFull = postponed >= MOST_POSTPONED;
    postponed += change;
    if (!closed && wasFull != (postponed >= MOST_POSTPONED)) {
      server.poller.watcher.change(fd, wasFull ? EpollSet.READABLE : 0);
    }
  }

  private void answer(Call call) {
    ByteBuffer bytes = call.bytes;
    ByteBuffer data =
        bytes.slice(LibraryProtocol.REQUEST_HEADER, bytes.limit() - LibraryProtocol.REQUEST_HEADER);
    int kind = bytes.getInt(0);
    boolean populated = bytes.getInt(Integer.BYTES) != 0;
    long word = bytes.getLong(Long.BYTES);
    List<String> explanations = new ArrayList<>();
    ClientProcess program = null;
    LibraryReply reply;
    try {
      if (kind == LibraryProtocol.PROGRAM) {
        reply = introduce(UTF_8.decode(data).toString(), word, populated, call, explanations);
      } else if (kind == LibraryProtocol.STATUS && isFresh()) {
        reply = queries.status(call.steps);
      } else if (kind == LibraryProtocol.FAULT && isFresh()) {
        reply = queries.fault(UTF_8.decode(data).toString(), call.steps);
      } else if (kind == LibraryProtocol.STATUS || kind == LibraryProtocol.STOP) {
        reply = LibraryReply.error(EPERM);
      } else if (kind == LibraryProtocol.CONNECT) {
        reply = connect();
      } else {
        // A child may find its parent's token in its own memory, and may have fewer rights.
        program =
            server.programs.get(
                word,
                named ->
                    client.isUserOf(named)
                        && (kind != LibraryProtocol.COMMAND || named.pid() == call.senderPid));
        if (file == null) {
          loop = token == 0 ? server.programs.loopOf(word) : loop;
        } else if (file instanceof UverbsContext) {
          // A child registers its own memory with the device that it inherited.
          loop.engine.tieTo(server.programs.loopOf(word).engine);
        }
        reply =
            serve(kind, new LibraryRequest(program, data, call.descriptors, populated, call.steps));
      }
    } catch (ErrnoException e) {
      explanations.add(e.explanation());
      reply = LibraryReply.error(e.errno());
    } catch (SlowSteps.Postponed later) {
      throw later;
    } catch (OutOfMemoryError _) {
      explanations.add("The daemon is out of memory. Give it a larger -Xmx in VERBENA_JAVA_OPTS.");
      reply = LibraryReply.error(ENOMEM);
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
      StrictProgram strict = program == null ? null : server.programs.strictOf(program);
      reply.send(
          server.sockets,
          call.replySocket,
          ClientProcess.lines(strict == null ? List.of() : strict.takeLines())
              + ClientProcess.lines(program == null ? explanations : program.untold(explanations)));
    }
  }

  /** Null if this daemon is making way for another, which the library will then start. */
  private @Nullable LibraryReply introduce(
      String text, long readableAddress, boolean undumpable, Call call, List<String> explanations) {
    String[] parts = (text + "\0").split("\0", -1);
    checkUnused();
    if (undumpable) {
      becomeUndumpable();
    }
    server.programs.checkVersion(parts[0]);
    ObservationSettings wanted = ObservationSettings.of(List.of(parts));
    Conductor conductor = server.device.conductor();
    InheritedLimits.Comparison limits =
        call.steps.await(
            "limits", conductor, () -> () -> InheritedLimits.compareWith(client.pid()));
    // A program of the daemon's own user gains nothing by other files, and qemu-user makes some up.
    boolean ownUser = client.byName() && !server.isService();
    if (!ownUser) {
      var _ = call.steps.await("files", conductor, () -> () -> ProcFiles.check(call.descriptors));
    }
    if (server.isLeaving()
        || (server.isReplaceable()
            && client.byName()
            && ((limits.replace() && server.programs.hasHadAny())
                || call.steps.await("port", conductor, server.source::prepareComparison)
                || !server.observation().equals(wanted)))) {
      server.leave();
      return null;
    }

    server.observation().checkCovers(wanted, server.isService());
    call.steps.await("host", conductor, server.source::prepareReading).run();
    if (devices == null) {
      devices =
          server.programs.reserveDevices(
              parts[1], DeviceModel.named(parts.length > MODEL_PART ? parts[MODEL_PART] : ""));
    }
    server.refresh(call.steps);
    call.descriptors.forEach(DescriptorReserve::checkMayKeep);
    token =
        server.programs.add(
            client.byName() ? client : client.derivedFor(call.senderPid),
            call.descriptors,
            devices);
    loop = server.programs.loopOf(token);
    if (undumpable || !ownUser) {
      server.programs.get(token).memory().stopCopyingByPid();
    }
    // A fabric's port has only its state to tell, which sysfs shows and a failing verb explains.
    if (server.device.port().linkLayer() != Port.LinkLayer.INFINIBAND) {
      explanations.addAll(server.device.port().caveats());
    }
    if (server.isOnDemand() && !limits.stricter().isEmpty()) {
      explanations.add(
          "The daemon is in use by a job under %s, which it cannot shed without privilege, so this program shares that. Start `verbena daemon` outside any job to avoid it."
              .formatted(String.join(" and ", limits.stricter())));
    }
    return server.programs.registration(token, readableAddress);
  }

  private void checkUnused() {
    if (token != 0 || file != null) {
      throw ErrnoException.quietly(EINVAL);
    }
    DescriptorReserve.checkMayKeep(fd);
    if (!counted) {
      client.quota().takeDescriptors();
      counted = true;
    }
  }

  /** Otherwise its user could reach an undumpable program's memory through the daemon. */
  private static void becomeUndumpable() {
    Libc.require("prctl", PR_SET_DUMPABLE, 0, 0, 0, 0);
  }

  private LibraryReply connect() {
    int[] ends = server.sockets.pair();
    server.sockets.askForSenders(ends[0]);
    if (!server.admit(ends[0], client.derivedFor(0))) {
      Libc.close(ends[1]);
      throw new ErrnoException(
          EMFILE,
          "The daemon has no descriptor left for this user. Close some channels or devices.");
    }
    return LibraryReply.of().handing(ends[1], -1);
  }

  private void protect(ClientProcess program, boolean changedUser) {
    becomeUndumpable();
    program.memory().stopCopyingByPid();
    if (changedUser) {
      server.publishFiles();
    }
  }

  private LibraryReply serve(int kind, LibraryRequest request) {
    switch (kind) {
      case LibraryProtocol.UVERBS -> {
        checkUnused();
        UverbsContext context =
            server.openContext(
                server.programs.devicesOf(request.program()).get(firstInt(request.data())),
                request.program(),
                loop);
        file = context;
        return LibraryReply.of().handing(context.descriptor(), -1);
      }
      case LibraryProtocol.RDMA_CM -> {
        checkUnused();
        file =
            server.cm.open(
                new PollReadiness(server.sockets, fd, request),
                server.programs.devicesOf(request.program()));
        StrictProgram strict = server.programs.strictOf(request.program());
        if (strict != null) {
          beforeClose = strict.openChannel(file::unfreedIdentifiers);
        }
      }
      case LibraryProtocol.UMAD -> {
        checkUnused();
        file =
            new UmadFile(
                node().device().mads(),
                new PollReadiness(server.sockets, fd, request),
                request.program().heap());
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
      case LibraryProtocol.NETLINK -> {
        return queries.netlink(request);
      }
      case LibraryProtocol.REFRESH -> server.refresh(request.slowSteps());
      case LibraryProtocol.PROTECT -> protect(request.program(), firstInt(request.data()) != 0);
      case LibraryProtocol.NOTES -> {}
      case LibraryProtocol.FAULT ->
          server.faults.serveOwn(
              UTF_8.decode(request.data()).toString(), client, request.program());
      case LibraryProtocol.STRICT -> server.programs.makeStrict(request);
      case LibraryProtocol.POLLED -> strictQueue(request).onPolled();
      case LibraryProtocol.EXTENDED_CQ -> strictQueue(request).markExtended();
      case LibraryProtocol.VERDICT -> {
        StrictProgram strict = server.programs.strictOf(request.program());
        return LibraryReply.ofBytes(
            new byte[] {(byte) (strict != null && strict.verdict() ? 1 : 0)});
      }
      default -> throw ErrnoException.quietly(EINVAL);
    }
    return LibraryReply.of();
  }

  private StrictCompletionQueue strictQueue(LibraryRequest request) {
    StrictCompletionQueue queue =
        file instanceof UverbsContext context
            ? context.strictQueue(firstInt(request.data()))
            : null;
    if (queue == null) {
      throw ErrnoException.quietly(EINVAL);
    }
    return queue;
  }

  private static int firstInt(ByteBuffer data) {
    return data.limit() < Integer.BYTES ? 0 : data.order(ByteOrder.nativeOrder()).getInt(0);
  }

  private ChannelAdapter node() {
    if (server.source.lists().getFirst().get(0).link()
        instanceof IbLinkLayer(ChannelAdapter node)) {
      return node;
    }
    throw ErrnoException.quietly(EINVAL);
  }

  void close() {
    loop.engine.execute(this::closeInLoop);
  }

  private void closeInLoop() {
    closed = true;
    if (file instanceof UverbsContext context) {
      loop.contexts.remove(context);
    }
    server.poller.watcher.forget(fd);
    server.ended(this, client, file);
    if (counted) {
      client.quota().giveBackDescriptors();
    }
    beforeClose.run();
    if (file != null) {
      file.close();
    }
    if (token != 0) {
      server.faults.onEnded(server.programs.get(token));
      server.programs.remove(token);
    }
    if (devices != null) {
      server.programs.releaseDevices(devices);
    }
    Libc.close(fd);
  }
}
