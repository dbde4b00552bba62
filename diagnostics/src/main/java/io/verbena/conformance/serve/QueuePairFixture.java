package io.verbena.conformance.serve;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbena.conformance.control.TesterCommand;
import io.verbena.conformance.control.TesterConnection;
import io.verbena.conformance.control.TesterField;
import io.verbena.conformance.control.TesterFlag;
import io.verbena.conformance.control.TesterMessage;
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
final class QueuePairFixture implements AutoCloseable {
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

  QueuePairFixture(Device device, MemorySegment memory, AddressVector path, TesterMessage setup)
      throws ProtocolException {
    this.device = device;
    this.memory = memory.copyFrom(MemorySegment.ofArray(TesterConnection.initialMemory()));
    Set<TesterFlag> flags = setup.choices(TesterField.FLAGS, TesterFlag.class);
    try {
      domain = newDomain();
      completions = device.createCompletionQueue(4 * DEPTH);
      cleanUps.push(completions::close);
      local = domain.register(memory, Access.LOCAL_WRITE);
      cleanUps.push(local::close);
      exposed =
          (flags.contains(TesterFlag.FOREIGN_REGION) ? newDomain() : domain)
              .register(
                  memory.asSlice(0, TesterConnection.EXPOSED_BYTES),
                  setup.choices(TesterField.REGION_ACCESS, Access.class).toArray(Access[]::new));
      cleanUps.push(exposed::close);
      QueuePairOptions options = options(setup).sendDepth(DEPTH).receiveDepth(DEPTH);
      if (flags.contains(TesterFlag.SHARED_RECEIVES)) {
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

  private QueuePairOptions options(TesterMessage setup) throws ProtocolException {
    return switch (setup.choice(TesterField.TYPE, QueuePairType.class)) {
      case RC -> QueuePairOptions.rc(completions, completions);
      case UC -> QueuePairOptions.uc(completions, completions);
      case UD -> QueuePairOptions.ud(completions, completions);
      case XRC_SEND, XRC_RECEIVE -> throw new ProtocolException("XRC is not served");
    };
  }

  private void bringUp(TesterMessage setup, AddressVector path) throws ProtocolException {
    List<Attribute.Value<?>> init =
        new ArrayList<>(List.of(Attribute.PKEY_INDEX.is(0), Attribute.PORT.is(1)));
    List<Attribute.Value<?>> rtr = new ArrayList<>();
    List<Attribute.Value<?>> rts = new ArrayList<>();
    rts.add(Attribute.SQ_PSN.is(setup.integer(TesterField.SQ_PSN)));
    if (queuePair.type() == QueuePairType.UD) {
      init.add(Attribute.QKEY.is(setup.integer(TesterField.QKEY)));
    } else {
      init.add(Attribute.ACCESS_FLAGS.is(setup.choices(TesterField.QP_ACCESS, Access.class)));
      rtr.add(Attribute.ADDRESS_VECTOR.is(path));
      rtr.add(Attribute.PATH_MTU.is(Mtu.ofBytes(setup.integer(TesterField.PATH_MTU))));
      rtr.add(Attribute.DEST_QPN.is(setup.integer(TesterField.QPN)));
      rtr.add(Attribute.RQ_PSN.is(setup.integer(TesterField.RQ_PSN)));
    }
    if (queuePair.type() == QueuePairType.RC) {
      rtr.add(Attribute.MAX_DEST_RD_ATOMIC.is(MAX_DEST_RD_ATOMIC));
      rtr.add(Attribute.MIN_RNR_TIMER.is(setup.integer(TesterField.MIN_RNR_TIMER)));
      rts.add(Attribute.TIMEOUT.is(setup.integer(TesterField.TIMEOUT)));
      rts.add(Attribute.RETRY_COUNT.is(setup.integer(TesterField.RETRY_COUNT)));
      rts.add(Attribute.RNR_RETRY.is(setup.integer(TesterField.RNR_RETRY)));
      rts.add(Attribute.MAX_RD_ATOMIC.is(setup.integer(TesterField.MAX_RD_ATOMIC)));
    }
    QueuePairState goal = setup.choice(TesterField.STATE, QueuePairState.class);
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

  TesterMessage describe() {
    return new TesterMessage(TesterCommand.OK)
        .with(TesterField.QPN, queuePair.number())
        .with(TesterField.ADDRESS, exposed.address())
        .with(TesterField.KEY, exposed.rkey());
  }

  TesterMessage answer(TesterMessage request) throws ProtocolException, InterruptedException {
    TesterMessage reply = new TesterMessage(TesterCommand.OK);
    switch (request.command()) {
      case POST_RECEIVE -> postReceive(fill(new ReceiveRequest(), request));
      case POST_SEND -> queuePair.postSend(sendRequest(request));
      case BIND_WINDOW -> reply.with(TesterField.KEY, bindWindow(request));
      case DEREGISTER -> exposed.close();
      case AWAIT_COMPLETION -> awaitCompletion(timeout(request), reply);
      case AWAIT_EVENT -> awaitEvent(timeout(request), reply);
      case QUERY_STATE -> reply.with(TesterField.STATE, queuePair.state());
      case READ_MEMORY -> reply.with(TesterField.DATA, memory.toArray(JAVA_BYTE));
      default -> throw new ProtocolException(request.command() + " is out of place");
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

  private <R extends WorkRequest<R>> R fill(R work, TesterMessage request)
      throws ProtocolException {
    Slice slice = slice(local, request);
    boolean bad =
        request.choices(TesterField.FLAGS, TesterFlag.class).contains(TesterFlag.BAD_LKEY);
    // Another tag: another index might be the key of a region of someone else's.
    int key = bad ? local.lkey() ^ 0x55 : local.lkey();
    return work.id(request.number(TesterField.ID))
        .add(local.address() + slice.offset(), slice.length(), key);
  }

  private static Slice slice(MemoryRegion region, TesterMessage request) throws ProtocolException {
    return region.slice(request.number(TesterField.OFFSET), request.number(TesterField.LENGTH));
  }

  private SendRequest sendRequest(TesterMessage request) throws ProtocolException {
    Set<TesterFlag> flags = request.choices(TesterField.FLAGS, TesterFlag.class);
    SendRequest send =
        fill(new SendRequest(), request)
            .signalled(!flags.contains(TesterFlag.UNSIGNALLED))
            .fenced(flags.contains(TesterFlag.FENCED))
            .solicited(flags.contains(TesterFlag.SOLICITED));
    if (tester != null) {
      send.to(tester, request.integer(TesterField.QPN), request.integer(TesterField.QKEY));
    }
    long address = request.number(TesterField.ADDRESS);
    int key = request.integer(TesterField.KEY);
    SendRequest.Kind kind = request.choice(TesterField.KIND, SendRequest.Kind.class);
    return switch (kind) {
      case SEND -> send.send();
      case SEND_WITH_IMMEDIATE -> send.sendWithImmediate(request.integer(TesterField.IMMEDIATE));
      case WRITE -> send.write(address, key);
      case WRITE_WITH_IMMEDIATE ->
          send.writeWithImmediate(address, key, request.integer(TesterField.IMMEDIATE));
      case READ -> send.read(address, key);
      case FETCH_AND_ADD -> send.fetchAndAdd(address, key, request.number(TesterField.SWAP_OR_ADD));
      case COMPARE_AND_SWAP ->
          send.compareAndSwap(
              address,
              key,
              request.number(TesterField.COMPARE),
              request.number(TesterField.SWAP_OR_ADD));
      default -> throw new ProtocolException(kind + " is not served");
    };
  }

  private int bindWindow(TesterMessage request) throws ProtocolException {
    if (window == null) {
      window = domain.allocateWindow(MemoryWindow.Type.TYPE_2);
      cleanUps.push(window::close);
    }
    int key = window.nextKey();
    queuePair.postSend(
        new SendRequest()
            .id(request.number(TesterField.ID))
            .bind(window, key, slice(exposed, request), Access.REMOTE_WRITE)
            .signalled(true));
    return key;
  }

  private static Duration timeout(TesterMessage request) throws ProtocolException {
    return Duration.ofMillis(request.number(TesterField.MILLIS));
  }

  private void awaitCompletion(Duration timeout, TesterMessage reply) throws InterruptedException {
    WorkCompletion done = WorkCompletion.create();
    if (!completions.poll(done) && !(completions.await(timeout) && completions.poll(done))) {
      return;
    }
    reply.with(TesterField.ID, done.id()).with(TesterField.STATUS, done.status());
    if (done.status() == CompletionStatus.SUCCESS) {
      reply.with(TesterField.KIND, done.kind()).with(TesterField.BYTES, done.length());
      reply.with(TesterField.SOURCE_QPN, done.sourceQueuePairNumber());
      if (done.hasImmediate()) {
        reply.with(TesterField.IMMEDIATE, done.immediate());
      }
      if (done.hasInvalidatedKey()) {
        reply.with(TesterField.KEY, done.invalidatedKey());
      }
    }
  }

  /** Passes over the events that earlier queue pairs left. */
  private void awaitEvent(Duration timeout, TesterMessage reply) throws InterruptedException {
    for (var event = device.nextEvent(timeout);
        event.isPresent();
        event = device.nextEvent(timeout)) {
      if (event.get().queuePair().filter(queuePair::equals).isPresent()) {
        reply.with(TesterField.KIND, event.get().type());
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
