package io.verbena.nic.backend;

import static io.verbena.nic.abi.IbvConstants.IBV_DEVICE_SRQ_RESIZE;
import static io.verbena.nic.abi.IbvConstants.IBV_SRQT_XRC;
import static io.verbena.nic.abi.IbvConstants.IBV_SRQ_INIT_ATTR_CQ;
import static io.verbena.nic.abi.IbvConstants.IBV_SRQ_INIT_ATTR_PD;
import static io.verbena.nic.abi.IbvConstants.IBV_SRQ_INIT_ATTR_TYPE;
import static io.verbena.nic.abi.IbvConstants.IBV_SRQ_INIT_ATTR_XRCD;
import static io.verbena.nic.abi.IbvConstants.IBV_SRQ_LIMIT;
import static io.verbena.nic.abi.IbvConstants.IBV_SRQ_MAX_WR;
import static io.verbena.nic.abi.RdmaLibrary.VERBS;

import io.verbena.nic.abi.IbvStructs.DeviceAttr;
import io.verbena.nic.abi.IbvStructs.ExtendedContext;
import io.verbena.nic.abi.IbvStructs.SrqAttr;
import io.verbena.nic.abi.IbvStructs.SrqInitAttr;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SharedReceiveQueue;
import io.verbena.verbs.VerbsException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A shared receive queue. */
final class CardSharedReceiveQueue extends IbvObject implements SharedReceiveQueue {
  private final CardReceiveQueue receives;
  private final Set<CardCompletionQueue> completingTo = new HashSet<>();
  private int number;

  private CardSharedReceiveQueue(
      CardDevice device, long pointer, List<IbvObject> used, int depth, int maxEntries) {
    super(device, Kind.SHARED_RECEIVE_QUEUE, pointer, used);
    receives = new CardReceiveQueue(device, null, depth, maxEntries);
  }

  /** A queue for XRC has both an XRC domain and completions. */
  static CardSharedReceiveQueue create(
      CardProtectionDomain domain,
      int depth,
      int maxEntries,
      @Nullable CardXrcDomain xrc,
      @Nullable CardCompletionQueue completions) {
    CardContext card = domain.device.card;
    domain.checkOpen();
    try (Arena arena = Arena.ofConfined()) {
      long init = SrqInitAttr.STRUCT.allocate(arena);
      VerbsErrors.checkRange("depth", depth, 1, card.get(DeviceAttr.MAX_SRQ_WR));
      VerbsErrors.checkRange("maxEntries", maxEntries, 0, card.get(DeviceAttr.MAX_SRQ_SGE));
      SrqAttr.MAX_WR.set(SrqInitAttr.ATTR.in(init), depth);
      SrqAttr.MAX_SGE.set(SrqInitAttr.ATTR.in(init), Math.max(1, maxEntries));
      String what = "make a shared receive queue of depth " + depth;
      if (xrc == null || completions == null) {
        long made = VERBS.call("ibv_create_srq", domain.pointer, init).pointer(what);
        return new CardSharedReceiveQueue(domain.device, made, List.of(domain), depth, maxEntries);
      }
      xrc.checkOpen();
      SrqInitAttr.COMP_MASK.set(
          init,
          IBV_SRQ_INIT_ATTR_TYPE
              | IBV_SRQ_INIT_ATTR_PD
              | IBV_SRQ_INIT_ATTR_XRCD
              | IBV_SRQ_INIT_ATTR_CQ);
      SrqInitAttr.SRQ_TYPE.set(init, IBV_SRQT_XRC);
      SrqInitAttr.PD.set(init, domain.pointer);
      SrqInitAttr.XRCD.set(init, xrc.pointer);
      SrqInitAttr.CQ.set(init, completions.pointer);
      long made =
          card.callExtended(ExtendedContext.CREATE_SRQ_EX, card.context, init).pointer(what);
      MemorySegment number = arena.allocate(ValueLayout.JAVA_INT);
      card.callExtended(ExtendedContext.GET_SRQ_NUM, made, number.address());
      CardSharedReceiveQueue queue =
          new CardSharedReceiveQueue(
              domain.device, made, List.of(domain, xrc, completions), depth, maxEntries);
      queue.number = number.get(ValueLayout.JAVA_INT, 0);
      queue.completeTo(completions);
      return queue;
    }
  }

  /** Called under the device's lock. */
  void completeTo(CardCompletionQueue completions) {
    completingTo.removeIf(IbvObject::isClosed);
    completingTo.add(completions);
    completions.adopt(receives);
  }

  @Override
  public int number() {
    return number;
  }

  @Override
  public int depth() {
    return receives.depth();
  }

  @Override
  public void postReceive(ReceiveRequest request) {
    try {
      receives.post(this, request, true);
    } catch (VerbsException e) {
      throw new VerbsException(
          e.reason(), "A shared queue cannot take receive " + request.id() + ": " + e.getMessage());
    }
  }

  @Override
  public void armLimit(int limit) {
    modify("srq_limit", IBV_SRQ_LIMIT, VerbsErrors.checkRange("receives", limit, 0, depth()));
  }

  @Override
  public int limit() {
    try (Arena arena = Arena.ofConfined()) {
      long attributes = SrqAttr.STRUCT.allocate(arena);
      run(() -> VERBS.call("ibv_query_srq", pointer, attributes).check("query a shared queue"));
      return SrqAttr.SRQ_LIMIT.getInt(attributes);
    }
  }

  @Override
  public void resize(int depth) {
    if (!device.card.has(IBV_DEVICE_SRQ_RESIZE)) {
      throw VerbsErrors.unsupported(
          device.card.name + " cannot resize a shared queue. Make a new one.");
    }
    long most = device.card.get(DeviceAttr.MAX_SRQ_WR);
    VerbsErrors.checkRange("depth", depth, Math.max(1, receives.size()), most);
    modify("max_wr", IBV_SRQ_MAX_WR, depth);
    receives.resize(depth);
  }

  private void modify(String member, int mask, int value) {
    try (Arena arena = Arena.ofConfined()) {
      long attributes = SrqAttr.STRUCT.allocate(arena);
      SrqAttr.STRUCT.member(member).set(attributes, value);
      String what = "set a shared queue's " + member + " to " + value;
      run(() -> VERBS.call("ibv_modify_srq", pointer, attributes, mask).check(what));
    }
  }

  @Override
  void exclusively(Runnable action) {
    synchronized (receives) {
      action.run();
    }
  }

  @Override
  void destroy() {
    VERBS.call("ibv_destroy_srq", pointer).check("destroy a shared receive queue");
  }

  @Override
  void destroyed() {
    completingTo.forEach(queue -> queue.disown(receives, null));
  }
}
