package io.verbena.interop.peer;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbena.verbs.Access;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Device;
import io.verbena.verbs.Extension;
import io.verbena.verbs.Gid;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.MemoryWindow;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.SharedReceiveQueue;
import io.verbena.verbs.Slice;
import io.verbena.verbs.VerbsException;
import io.verbena.verbs.WorkCompletion;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeoutException;

/** The commands that are plain verbs. Each queue pair has a completion queue of its own. */
final class VerbsCommands {
  private static final int DEPTH = 64;
  private static final int READS_AND_ATOMICS = 16;
  private static final Set<Access> REMOTE_RIGHTS =
      Set.of(
          Access.REMOTE_WRITE,
          Access.REMOTE_READ,
          Access.REMOTE_ATOMIC,
          Access.FLUSH_GLOBAL,
          Access.FLUSH_PERSISTENT);

  private final Device device;
  private final List<MemoryRegion> regions = new ArrayList<>();
  private final Map<Integer, QueuePair> queuePairs = new HashMap<>();
  private final Map<Integer, CompletionQueue> completionQueues = new HashMap<>();
  private final Map<Integer, WorkCompletion> lastCompletions = new HashMap<>();
  private final List<SharedReceiveQueue> sharedQueues = new ArrayList<>();
  private final List<MemoryWindow> windows = new ArrayList<>();

  VerbsCommands(Device device) {
    this.device = device;
  }

  PeerMessage register(PeerMessage command) {
    Set<Access> rights = regionRights();
    rights.remove(Access.FLUSH_PERSISTENT);
    return keep(device.allocate(command.number("length"), rights.toArray(Access[]::new)));
  }

  PeerMessage registerFile(PeerMessage command) throws IOException {
    Path path = Files.createTempFile("verbena-region", null);
    try (var file =
        FileChannel.open(
            path,
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            StandardOpenOption.DELETE_ON_CLOSE)) {
      MemorySegment memory =
          file.map(FileChannel.MapMode.READ_WRITE, 0, command.number("length"), Arena.global());
      return keep(device.defaultDomain().register(memory, regionRights().toArray(Access[]::new)));
    }
  }

  private static Set<Access> regionRights() {
    Set<Access> rights = EnumSet.of(Access.LOCAL_WRITE, Access.BIND_WINDOW);
    rights.addAll(REMOTE_RIGHTS);
    return rights;
  }

  private PeerMessage keep(MemoryRegion region) {
    regions.add(region);
    return PeerMessage.ok()
        .with("region", regions.size() - 1)
        .with("address", region.address())
        .with("rkey", region.rkey());
  }

  PeerMessage store(PeerMessage command) {
    slice(command).segment().copyFrom(MemorySegment.ofArray(command.bytes("data")));
    return PeerMessage.ok();
  }

  PeerMessage fetch(PeerMessage command) {
    return PeerMessage.ok().with("data", slice(command).segment().toArray(JAVA_BYTE));
  }

  PeerMessage createSharedQueue() {
    sharedQueues.add(device.defaultDomain().createSharedReceiveQueue(DEPTH, 1));
    return PeerMessage.ok().with("srq", sharedQueues.size() - 1);
  }

  PeerMessage createQueuePair(PeerMessage command) {
    CompletionQueue completions = device.createCompletionQueue(2 * DEPTH);
    QueuePairOptions options =
        switch (QueuePairType.valueOf(command.text("type"))) {
          case RC -> QueuePairOptions.rc(completions, completions);
          case UC -> QueuePairOptions.uc(completions, completions);
          case UD -> QueuePairOptions.ud(completions, completions);
          default -> throw new IllegalArgumentException("rxe has no such type");
        };
    options.sendDepth(DEPTH).receiveDepth(DEPTH);
    if (command.has("srq")) {
      options.sharedReceives(sharedQueues.get(command.integer("srq")));
    }
    QueuePair queuePair = device.defaultDomain().createQueuePair(options);
    queuePairs.put(queuePair.number(), queuePair);
    completionQueues.put(queuePair.number(), completions);
    return PeerMessage.ok().with("qpn", queuePair.number());
  }

  PeerMessage connect(PeerMessage command) {
    QueuePair queuePair = queuePair(command);
    boolean reliable = queuePair.type() == QueuePairType.RC;
    List<Attribute.Value<?>> toReceive = new ArrayList<>();
    toReceive.add(Attribute.ADDRESS_VECTOR.is(path(command)));
    toReceive.add(Attribute.PATH_MTU.is(Mtu.ofBytes(command.integer("mtu"))));
    toReceive.add(Attribute.DEST_QPN.is(command.integer("peer_qpn")));
    toReceive.add(Attribute.RQ_PSN.is(command.integer("receive_psn")));
    List<Attribute.Value<?>> toSend = new ArrayList<>();
    toSend.add(Attribute.SQ_PSN.is(command.integer("send_psn")));
    if (reliable) {
      toReceive.add(Attribute.MAX_DEST_RD_ATOMIC.is(READS_AND_ATOMICS));
      toReceive.add(Attribute.MIN_RNR_TIMER.is(command.integer("rnr_timer")));
      toSend.add(Attribute.TIMEOUT.is(command.integer("ack_timeout")));
      toSend.add(Attribute.RETRY_COUNT.is(7));
      toSend.add(Attribute.RNR_RETRY.is(command.integer("rnr_retry")));
      toSend.add(Attribute.MAX_RD_ATOMIC.is(READS_AND_ATOMICS));
    }
    queuePair.modify(
        QueuePairState.INIT,
        Attribute.PKEY_INDEX.is(0),
        Attribute.PORT.is(1),
        Attribute.ACCESS_FLAGS.is(reliable ? REMOTE_RIGHTS : Set.of(Access.REMOTE_WRITE)));
    queuePair.modify(QueuePairState.RTR, toReceive.toArray(Attribute.Value<?>[]::new));
    queuePair.modify(QueuePairState.RTS, toSend.toArray(Attribute.Value<?>[]::new));
    return PeerMessage.ok();
  }

  PeerMessage useRxeFlushIcrc(PeerMessage command) {
    queuePair(command).modify(QueuePairState.RTS, Attribute.RXE_FLUSH_ICRC.is(true));
    return PeerMessage.ok();
  }

  PeerMessage extensions(PeerMessage command) throws InterruptedException {
    Set<Extension> agreed =
        queuePair(command).extensions(Duration.ofSeconds(command.number("seconds"))).orElseThrow();
    return PeerMessage.ok().with("count", agreed.size());
  }

  PeerMessage state(PeerMessage command) {
    return PeerMessage.ok().with("state", queuePair(command).state().name());
  }

  PeerMessage postReceive(PeerMessage command) {
    ReceiveRequest request = new ReceiveRequest().id(command.number("id")).add(slice(command));
    if (command.has("srq")) {
      sharedQueues.get(command.integer("srq")).postReceive(request);
    } else {
      queuePair(command).postReceive(request);
    }
    return PeerMessage.ok();
  }

  PeerMessage postSend(PeerMessage command) {
    return post(command, request(command));
  }

  /** Posts a request that must be refused at once, and tells why it was. */
  PeerMessage expectRefusal(PeerMessage command) {
    SendRequest request = request(command);
    try {
      post(command, request);
    } catch (VerbsException e) {
      return PeerMessage.ok().with("message", e.getMessage());
    }
    throw new IllegalStateException("The request was taken");
  }

  PeerMessage postAtomicWrite(PeerMessage command) {
    long address = command.number("remote_address");
    return post(
        command,
        new SendRequest().atomicWrite(address, command.integer("rkey"), command.number("value")));
  }

  PeerMessage postFlush(PeerMessage command) {
    long address = command.number("remote_address");
    int rkey = command.integer("rkey");
    var placement = SendRequest.Placement.valueOf(command.text("placement"));
    return post(
        command,
        Boolean.parseBoolean(command.text("whole"))
            ? new SendRequest().flushRegion(address, rkey, placement)
            : new SendRequest().flush(address, rkey, command.number("length"), placement));
  }

  PeerMessage allocateWindow(PeerMessage command) {
    windows.add(
        device.defaultDomain().allocateWindow(MemoryWindow.Type.valueOf(command.text("type"))));
    return PeerMessage.ok().with("window", windows.size() - 1);
  }

  PeerMessage postBind(PeerMessage command) {
    MemoryWindow window = windows.get(command.integer("window"));
    int key = window.nextKey();
    SendRequest bind =
        new SendRequest()
            .bind(window, key, slice(command), Access.REMOTE_WRITE, Access.REMOTE_READ);
    return post(command, bind).with("rkey", key);
  }

  PeerMessage post(PeerMessage command, SendRequest request) {
    queuePair(command).postSend(request.id(command.number("id")).signalled(true));
    return PeerMessage.ok();
  }

  SendRequest request(PeerMessage command) {
    long address = command.number("remote_address");
    int rkey = command.integer("rkey");
    int immediate = command.integer("immediate");
    long operand = command.number("swap_or_add");
    SendRequest request = new SendRequest().add(slice(command));
    switch (SendRequest.Kind.valueOf(command.text("kind"))) {
      case SEND -> request.send();
      case SEND_WITH_IMMEDIATE -> request.sendWithImmediate(immediate);
      case WRITE -> request.write(address, rkey);
      case WRITE_WITH_IMMEDIATE -> request.writeWithImmediate(address, rkey, immediate);
      case READ -> request.read(address, rkey);
      case COMPARE_AND_SWAP ->
          request.compareAndSwap(address, rkey, command.number("compare"), operand);
      case FETCH_AND_ADD -> request.fetchAndAdd(address, rkey, operand);
      case MASKED_FETCH_AND_ADD -> request.maskedFetchAndAdd(address, rkey, 8, operand, 0);
      case SEND_WITH_INVALIDATE -> request.sendWithInvalidate(rkey);
      case LOCAL_INVALIDATE -> request.localInvalidate(rkey).clearEntries();
      default -> throw new IllegalArgumentException("No such verb here");
    }
    return request;
  }

  PeerMessage nextCompletion(PeerMessage command) throws InterruptedException, TimeoutException {
    CompletionQueue completions = completionQueues.get(command.integer("qpn"));
    WorkCompletion done = WorkCompletion.create();
    if (!completions.await(Duration.ofSeconds(command.number("seconds")))
        || !completions.poll(done)) {
      throw new TimeoutException("no completion");
    }
    lastCompletions.put(command.integer("qpn"), done);
    PeerMessage reply = PeerMessage.ok().with("id", done.id()).with("status", done.status().name());
    if (done.status() != CompletionStatus.SUCCESS) {
      return reply.with("explanation", done.explanation());
    }
    reply.with("kind", done.kind().name()).with("length", done.length());
    reply.with("qpn", done.queuePairNumber()).with("source_qpn", done.sourceQueuePairNumber());
    if (done.hasInvalidatedKey()) {
      reply.with("invalidated", done.invalidatedKey());
    }
    return done.hasImmediate() ? reply.with("immediate", done.immediate()) : reply;
  }

  WorkCompletion lastCompletion(PeerMessage command) {
    return lastCompletions.get(command.integer("qpn"));
  }

  static AddressVector path(PeerMessage command) {
    return AddressVector.to(Gid.of(InetAddress.ofLiteral(command.text("peer_address"))))
        .withTrafficClass(command.integer("traffic_class"))
        .withHopLimit(command.integer("hop_limit"));
  }

  QueuePair queuePair(PeerMessage command) {
    return queuePairs.get(command.integer("qpn"));
  }

  private Slice slice(PeerMessage command) {
    return regions
        .get(command.integer("region"))
        .slice(command.number("offset"), command.number("length"));
  }
}
