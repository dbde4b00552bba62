package io.verbena.shim.uverbs;

import io.verbena.device.SoftQueuePair;
import io.verbena.link.UverbsCodes;
import io.verbena.linux.StructValue;
import io.verbena.qp.QpContext;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.shim.adapter.LinkLayer;
import io.verbena.shim.program.PendingExplanations;
import io.verbena.verbs.AsyncEvent;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * An XRC receiver. Every process that has its domain may open it, and it lasts until the last of
 * them closes it.
 */
final class XrcReceiver implements QpContext.Owner {
  static final int TYPE_CODE = 10;

  /** One process's hold on the queue pair. */
  final class Share implements QueuePairHandle {
    private final XrcDomainCommands.Handle through;
    private final EventPipe.Source events;
    private final PendingExplanations notes;

    private Share(
        XrcDomainCommands.Handle through, EventPipe.Source events, PendingExplanations notes) {
      this.through = through;
      this.events = events;
      this.notes = notes;
    }

    @Override
    public SoftQueuePair verbs() {
      return queuePair;
    }

    @Override
    public int typeCode() {
      return TYPE_CODE;
    }

    @Override
    public StructValue query() {
      return attributes.describe(UverbsAbi.QUERY_QP_RESP.create());
    }

    @Override
    public void modify(StructValue command) {
      attributes.modify(command);
    }

    @Override
    public int close() {
      shares.remove(this);
      through.users--;
      if (shares.isEmpty()) {
        through.domain.receivers.remove(queuePair.number());
        queuePair.close();
      }
      return events.retire();
    }
  }

  private final Set<Share> shares = new LinkedHashSet<>();
  private final SoftQueuePair queuePair;
  private final ModifyQpDecoder attributes;

  XrcReceiver(XrcDomainTable.Domain domain, LinkLayer link) {
    queuePair = domain.verbs.createQueuePair(this);
    attributes = new ModifyQpDecoder(link, queuePair);
    domain.receivers.put(queuePair.number(), this);
  }

  Share share(
      XrcDomainCommands.Handle through, EventPipe.Source events, PendingExplanations notes) {
    Share share = new Share(through, events, notes);
    shares.add(share);
    through.users++;
    return share;
  }

  @Override
  public void event(AsyncEvent.Type type, String explanation) {
    for (Share share : shares) {
      switch (type) {
        case QP_FATAL, QP_REQUEST_ERROR, QP_ACCESS_ERROR -> share.notes.add(explanation);
        default -> {}
      }
      share.events.send(UverbsCodes.of(type));
    }
  }

  @Override
  public void changed() {}

  @Override
  public boolean allowsDrop(String explanation) {
    return false;
  }
}
