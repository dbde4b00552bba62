package io.verbena.conformance.serve;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbena.conformance.control.Control;
import io.verbena.conformance.control.Field;
import io.verbena.conformance.control.Flag;
import io.verbena.conformance.control.Message;
import io.verbena.conformance.control.Verb;
import io.verbena.verbs.Access;
import io.verbena.verbs.AddressHandle;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Device;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.MemoryWindow;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.ProtectionDomain;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.SharedReceiveQueue;
import io.verbena.verbs.Slice;
import io.verbena.verbs.WorkCompletion;
import io.verbena.verbs.WorkRequest;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One queue pair with all that it needs, in a protection domain of its own. */
final class Fixture implements AutoCloseable {
  private static final int DEPTH = 16;
  private static final int MAX_DEST_RD_ATOMIC = 4;

  private final Device device;
  private final MemorySegment memory;
  private final Deque<Runnable> cleanUps = new ArrayDeque<>();
  private final ProtectionDomain domain;
  private final CompletionQueue completions;
  private final MemoryRegion local;
  private final MemoryRegion exposed;
  private final QueuePair queuePair;
  private @Nullable SharedReceiveQueue sharedReceives;
  private @Nullable AddressHandle tester;
  private @Nullable MemoryWindow window;

  Fixture(Device device, MemorySegment memory, AddressVector path, Message setup)
      throws ProtocolException {
    this.device = device;
    this.memory = memory.copyFrom(MemorySegment.ofArray(Control.initialMemory()));
    Set<Flag> flags = setup.choices(Field.FLAGS, Flag.class);
    try {
      domain = newDomain();
      completions = device.createCompletionQueue(4 * DEPTH);
      cleanUps.push(completions::close);
      local = domain.register(memory, Access.LOCAL_WRITE);
      cleanUps.push(local::close);
      exposed =
          (flags.contains(Flag.FOREIGN_REGION) ? newDomain() : domain)
              .register(
                  memory.asSlice(0, Control.EXPOSED_BYTES),
                  setup.choices(Field.REGION_ACCESS, Access.class).toArray(Access[]::new));
      cleanUps.push(exposed::close);
      QueuePairOptions options = options(setup).sendDepth(DEPTH).receiveDepth(DEPTH);
      if (flags.contains(Flag.SHARED_RECEIVES)) {
        sharedReceives = domain.createSharedReceiveQueue(DEPTH, 1);
        cleanUps.push(sharedReceives::close);
        options.sharedReceives(sharedReceives);
      }
      queuePair = domain.createQueuePair(options);
      cleanUps.push(queuePair::close);
      if (queuePair.type() == QueuePairType.UD) {
        tester = domain.createAddressHandle(path);
      }
      bringUp(setup, path);
    } catch (ProtocolException | RuntimeException e) {
      close();
      throw e;
    }
  }

  private ProtectionDomain newDomain() {
    ProtectionDomain made = device.allocateProtectionDomain();
    cleanUps.push(made::close);
    return made;
  }

  private QueuePairOptions options(Message setup) throws ProtocolException {
    return switch (setup.choice(Field.TYPE, QueuePairType.class)) {
      case RC -> QueuePairOptions.rc(completions, completions);
      case UC -> QueuePairOptions.uc(completions, completions);
      case UD -> QueuePairOptions.ud(completions, completions);
      case XRC_SEND, XRC_RECEIVE -> throw new ProtocolException("XRC is not served");
    };
  }

  private void bringUp(Message setup, AddressVector path) throws ProtocolException {
    List<Attribute.Value<?>> init =
        new ArrayList<>(List.of(Attribute.PKEY_INDEX.is(0), Attribute.PORT.is(1)));
    List<Attribute.Value<?>> rtr = new ArrayList<>();
    List<Attribute.Value<?>> rts = new ArrayList<>();
    rts.add(Attribute.SQ_PSN.is(setup.integer(Field.SQ_PSN)));
    if (queuePair.type() == QueuePairType.UD) {
      init.add(Attribute.QKEY.is(setup.integer(Field.QKEY)));
    } else {
      init.add(Attribute.ACCESS_FLAGS.is(setup.choices(Field.QP_ACCESS, Access.class)));
      rtr.add(Attribute.ADDRESS_VECTOR.is(path));
      rtr.add(Attribute.PATH_MTU.is(Mtu.ofBytes(setup.integer(Field.PATH_MTU))));
      rtr.add(Attribute.DEST_QPN.is(setup.integer(Field.QPN)));
      rtr.add(Attribute.RQ_PSN.is(setup.integer(Field.RQ_PSN)));
    }
    if (queuePair.type() == QueuePairType.RC) {
      rtr.add(Attribute.MAX_DEST_RD_ATOMIC.is(MAX_DEST_RD_ATOMIC));
      rtr.add(Attribute.MIN_RNR_TIMER.is(setup.integer(Field.MIN_RNR_TIMER)));
      rts.add(Attribute.TIMEOUT.is(setup.integer(Field.TIMEOUT)));
      rts.add(Attribute.RETRY_COUNT.is(setup.integer(Field.RETRY_COUNT)));
      rts.add(Attribute.RNR_RETRY.is(setup.integer(Field.RNR_RETRY)));
      rts.add(Attribute.MAX_RD_ATOMIC.is(setup.integer(Field.MAX_RD_ATOMIC)));
    }
    QueuePairState goal = setup.choice(Field.STATE, QueuePairState.class);
    modify(QueuePairState.INIT, init);
    if (goal != QueuePairState.INIT) {
      modify(QueuePairState.RTR, rtr);
      if (goal != QueuePairState.RTR) {
        modify(QueuePairState.RTS, rts);
      }
    }
  }

  private void modify(QueuePairState to, List<Attribute.Value<?>> attributes) {
    queuePair.modify(to, attributes.toArray(Attribute.Value<?>[]::new));
  }

  Message describe() {
    return new Message(Verb.OK)
        .with(Field.QPN, queuePair.number())
        .with(Field.ADDRESS, exposed.address())
        .with(Field.KEY, exposed.rkey());
  }

  Message answer(Message request) throws ProtocolException, InterruptedException {
    Message reply = new Message(Verb.OK);
    switch (request.verb()) {
      case POST_RECEIVE -> postReceive(fill(new ReceiveRequest(), request));
      case POST_SEND -> queuePair.postSend(sendRequest(request));
      case BIND_WINDOW -> reply.with(Field.KEY, bindWindow(request));
      case DEREGISTER -> exposed.close();
      case AWAIT_COMPLETION -> awaitCompletion(patience(request), reply);
      case AWAIT_EVENT -> awaitEvent(patience(request), reply);
      case QUERY_STATE -> reply.with(Field.STATE, queuePair.state());
      case READ_MEMORY -> reply.with(Field.DATA, memory.toArray(JAVA_BYTE));
      default -> throw new ProtocolException(request.verb() + " is out of place");
    }
    return reply;
  }

  private void postReceive(ReceiveRequest receive) {
    if (sharedReceives == null) {
      queuePair.postReceive(receive);
    } else {
      sharedReceives.postReceive(receive);
    }
  }

  private <R extends WorkRequest<R>> R fill(R work, Message request) throws ProtocolException {
    Slice slice = slice(local, request);
    boolean bad = request.choices(Field.FLAGS, Flag.class).contains(Flag.BAD_LKEY);
    // Another tag: another index might be the key of a region of someone else's.
    int key = bad ? local.lkey() ^ 0x55 : local.lkey();
    return work.id(request.number(Field.ID))
        .add(local.address() + slice.offset(), slice.length(), key);
  }

  private static Slice slice(MemoryRegion region, Message request) throws ProtocolException {
    return region.slice(request.number(Field.OFFSET), request.number(Field.LENGTH));
  }

  private SendRequest sendRequest(Message request) throws ProtocolException {
    Set<Flag> flags = request.choices(Field.FLAGS, Flag.class);
    SendRequest send =
        fill(new SendRequest(), request)
            .signalled(!flags.contains(Flag.UNSIGNALLED))
            .fenced(flags.contains(Flag.FENCED))
            .solicited(flags.contains(Flag.SOLICITED));
    if (tester != null) {
      send.to(tester, request.integer(Field.QPN), request.integer(Field.QKEY));
    }
    long address = request.number(Field.ADDRESS);
    int key = request.integer(Field.KEY);
    SendRequest.Kind kind = request.choice(Field.KIND, SendRequest.Kind.class);
    return switch (kind) {
      case SEND -> send.send();
      case SEND_WITH_IMMEDIATE -> send.sendWithImmediate(request.integer(Field.IMMEDIATE));
      case WRITE -> send.write(address, key);
      case WRITE_WITH_IMMEDIATE ->
          send.writeWithImmediate(address, key, request.integer(Field.IMMEDIATE));
      case READ -> send.read(address, key);
      case FETCH_AND_ADD -> send.fetchAndAdd(address, key, request.number(Field.SWAP_OR_ADD));
      case COMPARE_AND_SWAP ->
          send.compareAndSwap(
              address, key, request.number(Field.COMPARE), request.number(Field.SWAP_OR_ADD));
      default -> throw new ProtocolException(kind + " is not served");
    };
  }

  private int bindWindow(Message request) throws ProtocolException {
    if (window == null) {
      window = domain.allocateWindow(MemoryWindow.Type.TYPE_2);
      cleanUps.push(window::close);
    }
    int key = window.nextKey();
    queuePair.postSend(
        new SendRequest()
            .id(request.number(Field.ID))
            .bind(window, key, slice(exposed, request), Access.REMOTE_WRITE)
            .signalled(true));
    return key;
  }

  private static Duration patience(Message request) throws ProtocolException {
    return Duration.ofMillis(request.number(Field.MILLIS));
  }

  private void awaitCompletion(Duration patience, Message reply) throws InterruptedException {
    WorkCompletion done = WorkCompletion.create();
    if (!completions.poll(done) && !(completions.await(patience) && completions.poll(done))) {
      return;
    }
    reply.with(Field.ID, done.id()).with(Field.STATUS, done.status());
    if (done.status() == CompletionStatus.SUCCESS) {
      reply.with(Field.KIND, done.kind()).with(Field.BYTES, done.length());
      reply.with(Field.SOURCE_QPN, done.sourceQueuePairNumber());
      if (done.hasImmediate()) {
        reply.with(Field.IMMEDIATE, done.immediate());
      }
      if (done.hasInvalidatedKey()) {
        reply.with(Field.KEY, done.invalidatedKey());
      }
    }
  }

  /** Passes over the events that earlier queue pairs left. */
  private void awaitEvent(Duration patience, Message reply) throws InterruptedException {
    for (var event = device.nextEvent(patience);
        event.isPresent();
        event = device.nextEvent(patience)) {
      if (event.get().queuePair().filter(queuePair::equals).isPresent()) {
        reply.with(Field.KIND, event.get().type());
        return;
      }
    }
  }

  @Override
  public void close() {
    while (!cleanUps.isEmpty()) {
      cleanUps.pop().run();
    }
  }
}
