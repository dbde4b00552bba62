package io.verbena.shim.ring;

import io.verbena.linux.StructValue;
import io.verbena.shim.abi.RxeAbi;
import io.verbena.shim.program.HeapBudget;
import io.verbena.shim.program.LibraryRequest;
import org.jspecify.annotations.Nullable;

/** The queues of rxe's provider: rings in the device file, which the program maps. */
public record RxeQueues(ContextMemoryFile file, ControlPage control, HeapBudget.Account budget)
    implements ProviderQueues {
  private record Rings(RxeSendQueue sends, @Nullable RxeReceiveQueue receives)
      implements WorkRings {
    @Override
    public StructValue response() {
      StructValue mappings = RxeAbi.CREATE_QP_RESP.create().set("sq_mi", sends.mapping());
      return receives == null ? mappings : mappings.set("rq_mi", receives.response(0));
    }

    @Override
    public void reset() {
      sends.discard();
    }

    @Override
    public void close() {
      sends.close();
      if (receives != null) {
        receives.close();
      }
    }
  }

  @Override
  public StructValue contextResponse() {
    return NO_RESPONSE;
  }

  @Override
  public StructValue domainResponse(int handle) {
    return NO_RESPONSE;
  }

  /** With number 0 the provider would resolve a MAC by itself. */
  @Override
  public StructValue addressResponse(int handle) {
    return RxeAbi.CREATE_AH_RESP.create().set("ah_num", handle + 1L);
  }

  @Override
  public CompletionRing createCompletionRing(CompletionRing.Shape shape, LibraryRequest request) {
    return new RxeCompletionRing(file, control, shape.handle(), shape.entries());
  }

  @Override
  public WorkRings createWorkRings(WorkRings.Shape shape, WqeNames names, LibraryRequest request) {
    // The provider maps the receive ring first, and rings are allocated in the order of mapping.
    RxeReceiveQueue receives =
        shape.shared()
            ? null
            : new RxeReceiveQueue(file, shape.receiveDepth(), shape.receiveEntries());
    try {
      return new Rings(
          new RxeSendQueue(
              file,
              budget,
              shape.type(),
              shape.sendDepth(),
              shape.sendEntries(),
              shape.inlineBytes(),
              names),
          receives);
    } catch (RuntimeException e) {
      if (receives != null) {
        receives.close();
      }
      throw e;
    }
  }

  @Override
  public ReceiveRing createSharedRing(int depth, int entries, boolean xrc, LibraryRequest request) {
    return new RxeReceiveQueue(file, depth, entries);
  }
}
