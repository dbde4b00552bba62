package io.verbena.nic.backend;

import static io.verbena.linux.Libc.O_CREAT;
import static io.verbena.nic.abi.IbvConstants.IBV_DEVICE_XRC;
import static io.verbena.nic.abi.IbvConstants.IBV_XRCD_INIT_ATTR_FD;
import static io.verbena.nic.abi.IbvConstants.IBV_XRCD_INIT_ATTR_OFLAGS;

import io.verbena.nic.abi.IbvStructs.ExtendedContext;
import io.verbena.nic.abi.IbvStructs.XrcdInitAttr;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.ProtectionDomain;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.SharedReceiveQueue;
import io.verbena.verbs.XrcDomain;
import java.lang.foreign.Arena;
import java.util.List;

/** An XRC domain that no other process shares. */
final class CardXrcDomain extends IbvObject implements XrcDomain {
  CardXrcDomain(CardDevice device) {
    super(device, Kind.XRC_DOMAIN, open(device.card), List.of());
  }

  static void checkOffered(CardContext card) {
    if (!card.has(IBV_DEVICE_XRC)) {
      throw VerbsErrors.unsupported(card.name + " has no XRC. Use RC queue pairs.");
    }
  }

  private static long open(CardContext card) {
    checkOffered(card);
    try (Arena arena = Arena.ofConfined()) {
      long attributes = XrcdInitAttr.STRUCT.allocate(arena);
      XrcdInitAttr.COMP_MASK.set(attributes, IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS);
      XrcdInitAttr.FD.set(attributes, -1);
      XrcdInitAttr.OFLAGS.set(attributes, O_CREAT);
      return card.callExtended(ExtendedContext.OPEN_XRCD, card.context, attributes)
          .pointer("open an XRC domain");
    }
  }

  @Override
  public QueuePair createQueuePair() {
    return device.make(() -> device.queuePairs.createXrcReceiver(this));
  }

  @Override
  public SharedReceiveQueue createSharedReceiveQueue(
      ProtectionDomain domain, CompletionQueue completions, int depth, int maxEntries) {
    return device.make(
        () ->
            CardSharedReceiveQueue.create(
                own(device, CardProtectionDomain.class, "domain", domain),
                depth,
                maxEntries,
                this,
                own(device, CardCompletionQueue.class, "completions", completions)));
  }

  @Override
  void destroy() {
    device.card.callExtended(ExtendedContext.CLOSE_XRCD, pointer).check("close an XRC domain");
  }
}
