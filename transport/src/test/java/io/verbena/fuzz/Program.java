package io.verbena.fuzz;

import io.verbena.packet.header.Psn;
import io.verbena.sim.ScriptedPeer;
import io.verbena.testing.End;
import io.verbena.verbs.Access;
import io.verbena.verbs.AddressHandle;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionQueue;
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
import io.verbena.verbs.WorkRequest;
import io.verbena.verbs.XrcDomain;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.stream.Stream;

/** The program behind the queue pair that {@link QueuePairTarget} sends to, and its calls. */
final class Program {
  static final int MTU = 256;

  final GuardedMemory memory;
  final End end;
  final SharedReceiveQueue shared;
  final List<MemoryWindow> windows;

  /** Where each window was last asked to be. */
  final long[] windowAddresses = new long[2];

  private final Input input;
  private final Ledger ledger = new Ledger();
  private final AddressHandle peer;
  private final boolean usesShared;

  Program(Device device, Input input) {
    this.input = input;
    memory = new GuardedMemory(device);
    ProtectionDomain domain = device.defaultDomain();
    QueuePairType type = input.pick(List.of(QueuePairType.values()));
    CompletionQueue cq = device.createCompletionQueue(256);
    usesShared =
        type == QueuePairType.XRC_RECEIVE || (type != QueuePairType.XRC_SEND && input.flag());
    QueuePair qp;
    if (type == QueuePairType.XRC_RECEIVE) {
      XrcDomain xrc = device.openXrcDomain();
      shared = xrc.createSharedReceiveQueue(domain, cq, 4, 2);
      qp = xrc.createQueuePair();
    } else {
      shared = domain.createSharedReceiveQueue(4, 2);
      QueuePairOptions options =
          switch (type) {
            case UC -> QueuePairOptions.uc(cq, cq);
            case UD -> QueuePairOptions.ud(cq, cq);
            case XRC_SEND -> QueuePairOptions.xrcSend(cq);
            default -> QueuePairOptions.rc(cq, cq);
          };
      options.sendDepth(8).receiveDepth(4).maxSendEntries(2).maxReceiveEntries(2);
      qp = domain.createQueuePair(usesShared ? options.sharedReceives(shared) : options);
    }
    end = new End(device, 8, cq, _ -> qp);
    windows = Stream.of(MemoryWindow.Type.values()).map(domain::allocateWindow).toList();
    peer = domain.createAddressHandle(Scene.PEER);
  }

  /** Takes the queue pair from any state to a new connection, whose PSNs both start alike. */
  void connect() {
    end.qp.modify(QueuePairState.RESET);
    ledger.drain(end.cq);
    ledger.forgive();
    End.Settings settings = end.settings;
    settings.mtu = Mtu.MTU_256;
    settings.psn = input.oneOf(100, Psn.MASK - 2, 0x7F_FFFE);
    settings.reads = input.oneOf(4, 1, 2, 16);
    settings.logWindow = input.oneOf(8, 0, 1, 2);
    settings.retryCount = input.oneOf(7, 1);
    settings.rnrRetry = input.oneOf(7, 1);
    settings.access = EnumSet.allOf(Access.class);
    if (input.rarely()) {
      settings.access.remove(input.pick(List.of(Access.values())));
    }
    end.connectTo(Scene.PEER, ScriptedPeer.QPN, settings.psn);
  }

  void postReceive() {
    ReceiveRequest request = new ReceiveRequest().id(ledger.nextId(false));
    long length = addEntries(request, input.oneOf(1024, 300, 8, 0));
    if (usesShared) {
      shared.postReceive(request);
    } else {
      end.qp.postReceive(request);
    }
    ledger.posted(request.id(), length, !usesShared);
  }

  void postSend() {
    SendRequest request = new SendRequest().id(ledger.nextId(true));
    int length = input.oneOf(8, 0, 1, MTU, MTU + 1, 3 * MTU, 1500);
    int width = input.oneOf(8, 4, 2, 1);
    switch (input.pick(List.of(SendRequest.Kind.values()))) {
      case SEND -> addEntries(request, length);
      case SEND_WITH_IMMEDIATE -> addEntries(request.sendWithImmediate(1), length);
      case SEND_WITH_INVALIDATE -> addEntries(request.sendWithInvalidate(1), length);
      case WRITE -> addEntries(request.write(0, 1), length);
      case WRITE_WITH_IMMEDIATE -> addEntries(request.writeWithImmediate(0, 1, 1), length);
      case READ -> addEntries(request.read(0, 1), length);
      case COMPARE_AND_SWAP -> addEntries(request.compareAndSwap(0, 1, 0, 1), 8);
      case FETCH_AND_ADD -> addEntries(request.fetchAndAdd(0, 1, 1), 8);
      case MASKED_COMPARE_AND_SWAP -> addEntries(request.swap(width, 1, width, 1), width);
      case MASKED_FETCH_AND_ADD ->
          addEntries(request.maskedFetchAndAdd(width, 1, width, 1, 0), width);
      case FLUSH -> request.flush(0, 1, length, SendRequest.Placement.GLOBAL_VISIBILITY);
      case ATOMIC_WRITE -> request.atomicWrite(0, 1, 1);
      case LOCAL_INVALIDATE -> request.localInvalidate(input.pick(windows).rkey());
      case BIND_WINDOW -> bind(request);
    }
    post(request);
  }

  void postBind() {
    post(bind(new SendRequest().id(ledger.nextId(true))));
  }

  private SendRequest bind(SendRequest request) {
    int which = input.below(2);
    MemoryWindow window = windows.get(which);
    MemoryRegion region = input.pick(memory.regions);
    Slice slice = region.slice(input.oneOf(0, 8, GuardedMemory.REGION - 1024), 1024);
    windowAddresses[which] = region.address() + slice.offset();
    Access[] rights = {Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC};
    return request.bind(window, window.nextKey(), slice, Arrays.copyOf(rights, 3 - input.below(4)));
  }

  private void post(SendRequest request) {
    int flags = input.u8();
    request.signalled(flags % 4 != 3).fenced(flags >= 224);
    if (end.qp.type() == QueuePairType.UD) {
      request.to(peer, ScriptedPeer.QPN, end.settings.qkey);
    } else if (end.qp.type() == QueuePairType.XRC_SEND) {
      request.remoteSharedQueue(5);
    }
    end.qp.postSend(request);
    ledger.posted(request.id(), 0, request.signalled());
  }

  private long addEntries(WorkRequest<?> request, int length) {
    int first = input.flag() ? length / 3 : 0;
    for (int part : first == 0 ? new int[] {length} : new int[] {first, length - first}) {
      MemoryRegion region = memory.pick(input);
      request.add(region.address() + GuardedMemory.offset(input, part), part, region.lkey());
    }
    return length;
  }

  void changeSomething() {
    switch (input.below(8)) {
      case 0 -> end.qp.modify(QueuePairState.SQD, Attribute.NOTIFY_DRAINED.is(true));
      case 1 -> end.qp.modify(QueuePairState.RTS);
      case 2 -> end.qp.modify(QueuePairState.RTS, Attribute.ATOMIC_SMALL_WRITES.is(true));
      case 3 -> end.qp.modify(QueuePairState.ERROR);
      case 4 -> memory.deregister(input.below(memory.regions.size()));
      case 5 -> input.pick(windows).close();
      case 6 -> shared.armLimit(input.below(5));
      default -> shared.resize(1 + input.below(8));
    }
  }

  void poll() {
    ledger.drain(end.cq);
  }

  /** Flushes what is left, after which every request has completed. */
  void finish() {
    end.qp.modify(QueuePairState.ERROR);
    poll();
    ledger.checkSettled();
    memory.checkUntouched();
  }
}
