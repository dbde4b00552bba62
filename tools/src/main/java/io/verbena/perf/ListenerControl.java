package io.verbena.perf;

import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.io.IOException;
import java.nio.ByteBuffer;

/** The listener's end of the {@link Control} connection. */
final class ListenerControl implements Session.Handler {
  private final Session session;
  private final QueuePair queuePair;
  private final ReceiveRequest command;
  private final SendRequest reportSend;
  private final ByteBuffer report;
  private int silentTicks;

  ListenerControl(Session session) throws IOException {
    this.session = session;
    MemoryRegion region = session.allocate(Tally.BYTES);
    queuePair = session.createQueuePair(Session.CONTROL_DEPTH);
    command = new ReceiveRequest().id(Session.id(Session.CONTROL, 0));
    reportSend = new SendRequest().id(command.id()).add(region.all()).signalled(true);
    report = region.segment().asByteBuffer();
    for (int i = 0; i < Session.CONTROL_DEPTH; i++) {
      queuePair.postReceive(command);
    }
  }

  QueuePair queuePair() {
    return queuePair;
  }

  void tick() throws IOException {
    if (++silentTicks > Control.PATIENCE_TICKS) {
      throw new IOException("It was silent for " + Control.PATIENCE.toSeconds() + " s.");
    }
  }

  @Override
  public void completed(WorkCompletion completion) throws IOException {
    if (!Session.isReceive(completion)) {
      return;
    }
    silentTicks = 0;
    queuePair.postReceive(command);
    switch (completion.hasImmediate() ? completion.immediate() : 0) {
      case Control.PULSE -> {}
      case Control.REPORT -> {
        session.tally().writeTo(report);
        queuePair.postSend(reportSend);
      }
      default -> throw new IOException("It sent a command that verbena perf does not have.");
    }
  }
}
