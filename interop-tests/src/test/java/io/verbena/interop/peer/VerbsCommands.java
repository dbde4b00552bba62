package io.verbena.interop.peer;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbena.verbs.Access;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Device;
import io.verbena.verbs.Gid;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.Slice;
import io.verbena.verbs.WorkCompletion;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeoutException;

/** The commands that are plain verbs. Each queue pair has a completion queue of its own. */
final class VerbsCommands {
  private static final int DEPTH = 64;
  private static final int READS_AND_ATOMICS = 16;
  private static final Access[] REMOTE_RIGHTS = {
    Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC
  };

  private final Device device;
  private final List<MemoryRegion> regions = new ArrayList<>();
  private final Map<Integer, QueuePair> queuePairs = new HashMap<>();
  private final Map<Integer, CompletionQueue> completionQueues = new HashMap<>();

  VerbsCommands(Device device) {
    this.device = device;
  }

  Message register(Message command) {
    MemoryRegion region = device.allocate(command.number("length"), REMOTE_RIGHTS);
    regions.add(region);
    return Message.ok()
        .with("region", regions.size() - 1)
        .with("address", region.address())
        .with("rkey", region.rkey());
  }

  Message store(Message command) {
    slice(command).segment().copyFrom(MemorySegment.ofArray(command.bytes("data")));
    return Message.ok();
  }

  Message fetch(Message command) {
    return Message.ok().with("data", slice(command).segment().toArray(JAVA_BYTE));
  }

  Message createQueuePair() {
    CompletionQueue completions = device.createCompletionQueue(2 * DEPTH);
    QueuePairOptions options =
        QueuePairOptions.rc(completions, completions).sendDepth(DEPTH).receiveDepth(DEPTH);
    QueuePair queuePair = device.defaultDomain().createQueuePair(options);
    queuePairs.put(queuePair.number(), queuePair);
    completionQueues.put(queuePair.number(), completions);
    return Message.ok().with("qpn", queuePair.number());
  }

  Message connect(Message command) {
    AddressVector path =
        AddressVector.to(Gid.of(InetAddress.ofLiteral(command.text("peer_address"))))
            .withTrafficClass(command.integer("traffic_class"))
            .withHopLimit(command.integer("hop_limit"));
    QueuePair queuePair = queuePair(command);
    queuePair.modify(
        QueuePairState.INIT,
        Attribute.PKEY_INDEX.is(0),
        Attribute.PORT.is(1),
        Attribute.ACCESS_FLAGS.is(Set.of(REMOTE_RIGHTS)));
    queuePair.modify(
        QueuePairState.RTR,
        Attribute.ADDRESS_VECTOR.is(path),
        Attribute.PATH_MTU.is(Mtu.ofBytes(command.integer("mtu"))),
        Attribute.DEST_QPN.is(command.integer("peer_qpn")),
        Attribute.RQ_PSN.is(command.integer("receive_psn")),
        Attribute.MAX_DEST_RD_ATOMIC.is(READS_AND_ATOMICS),
        Attribute.MIN_RNR_TIMER.is(command.integer("rnr_timer")));
    queuePair.modify(
        QueuePairState.RTS,
        Attribute.SQ_PSN.is(command.integer("send_psn")),
        Attribute.TIMEOUT.is(command.integer("ack_timeout")),
        Attribute.RETRY_COUNT.is(7),
        Attribute.RNR_RETRY.is(command.integer("rnr_retry")),
        Attribute.MAX_RD_ATOMIC.is(READS_AND_ATOMICS));
    return Message.ok();
  }

  Message state(Message command) {
    return Message.ok().with("state", queuePair(command).state().name());
  }

  Message postReceive(Message command) {
    queuePair(command)
        .postReceive(new ReceiveRequest().id(command.number("id")).add(slice(command)));
    return Message.ok();
  }

  Message postSend(Message command) {
    long address = command.number("remote_address");
    int rkey = command.integer("rkey");
    int immediate = command.integer("immediate");
    long operand = command.number("swap_or_add");
    SendRequest request = new SendRequest().id(command.number("id")).signalled(true);
    switch (SendRequest.Kind.valueOf(command.text("kind"))) {
      case SEND -> request.send();
      case SEND_WITH_IMMEDIATE -> request.sendWithImmediate(immediate);
      case WRITE -> request.write(address, rkey);
      case WRITE_WITH_IMMEDIATE -> request.writeWithImmediate(address, rkey, immediate);
      case READ -> request.read(address, rkey);
      case COMPARE_AND_SWAP ->
          request.compareAndSwap(address, rkey, command.number("compare"), operand);
      case FETCH_AND_ADD -> request.fetchAndAdd(address, rkey, operand);
      default -> throw new IllegalArgumentException("No such verb here");
    }
    queuePair(command).postSend(request.add(slice(command)));
    return Message.ok();
  }

  Message nextCompletion(Message command) throws InterruptedException, TimeoutException {
    CompletionQueue completions = completionQueues.get(command.integer("qpn"));
    WorkCompletion done = WorkCompletion.create();
    if (!completions.await(Duration.ofSeconds(command.number("seconds")))
        || !completions.poll(done)) {
      throw new TimeoutException("no completion");
    }
    Message reply = Message.ok().with("id", done.id()).with("status", done.status().name());
    if (done.status() != CompletionStatus.SUCCESS) {
      return reply.with("explanation", done.explanation());
    }
    reply.with("kind", done.kind().name()).with("length", done.length());
    return done.hasImmediate() ? reply.with("immediate", done.immediate()) : reply;
  }

  private QueuePair queuePair(Message command) {
    return queuePairs.get(command.integer("qpn"));
  }

  private Slice slice(Message command) {
    return regions
        .get(command.integer("region"))
        .slice(command.number("offset"), command.number("length"));
  }
}
