package io.verbena.nic.backend;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.verbena.nic.abi.IbvStructs.ExtendedContext;
import io.verbena.verbs.ThreadDomain;
import java.lang.foreign.Arena;
import java.util.List;

/** A thread domain. */
final class CardThreadDomain extends IbvObject implements ThreadDomain {
  CardThreadDomain(CardDevice device) {
    super(device, Kind.THREAD_DOMAIN, allocate(device.card), List.of());
  }

  private static long allocate(CardContext card) {
    try (Arena arena = Arena.ofConfined()) {
      return card.callExtended(
              ExtendedContext.ALLOC_TD, card.context, arena.allocate(JAVA_INT).address())
          .pointer("allocate a thread domain");
    }
  }

  @Override
  void destroy() {
    device.card.callExtended(ExtendedContext.DEALLOC_TD, pointer).check("free a thread domain");
  }
}
