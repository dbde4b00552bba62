package io.verbena.shim.ring;

import io.verbena.linux.Struct;
import io.verbena.linux.StructValue;
import io.verbena.shim.program.LibraryRequest;

/**
 * Keeps an open device's queues as its provider in libibverbs expects them. A request's data is
 * positioned at the provider's own part of the command, and each response is that part too.
 */
public interface ProviderQueues {
  StructValue NO_RESPONSE = new Struct("nothing").create();

  StructValue contextResponse();

  StructValue domainResponse(int handle);

  StructValue addressResponse(int handle);

  CompletionRing createCompletionRing(CompletionRing.Shape shape, LibraryRequest request);

  WorkRings createWorkRings(WorkRings.Shape shape, WqeNames names, LibraryRequest request);

  ReceiveRing createSharedRing(int depth, int entries, boolean xrc, LibraryRequest request);

  /** Whether a doorbell has rung that is not on the {@link ControlPage}. */
  default boolean hasRung() {
    return false;
  }

  default void answerDoorbells() {}

  /** The program has sent a command, so it may soon post. */
  default void onCommand() {}

  default void close() {}
}
