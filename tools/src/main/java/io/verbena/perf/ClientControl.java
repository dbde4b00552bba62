package io.verbena.perf;

import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.io.IOException;
import java.nio.ByteBuffer;

/** The client's end of the {@link Control} connection. */
final class ClientControl implements Session.Handler {
  private final QueuePair queuePair;
  private final SendRequest command;
  private final ReceiveRequest reportReceive;
  private final ByteBuffer report;
  private int unacknowledged;
  private boolean reportDue;
  private int ticksWithoutReport;

  ClientControl(Session session) throws IOException {
    MemoryRegion region = session.allocate(Tally.BYTES);
    queuePair = session.createQueuePair(Session.CONTROL_DEPTH);
    command = new SendRequest().id(Session.id(Session.CONTROL, 0)).signalled(true);
    reportReceive = new ReceiveRequest().id(command.id()).add(region.all());
    report = region.segment().asByteBuffer();
    queuePair.postReceive(reportReceive);
  }

  QueuePair queuePair() {
    return queuePair;
  }

  void tick() throws IOException {
    if (unacknowledged > Control.PATIENCE_TICKS
        || (reportDue && ++ticksWithoutReport > Control.PATIENCE_TICKS)) {
      throw new IOException("It was silent for " + Control.PATIENCE.toSeconds() + " s.");
    }
    send(Control.PULSE);
  }

  void askForReport() {
    reportDue = true;
    ticksWithoutReport = 0;
    send(Control.REPORT);
  }

  boolean isReportDue() {
    return reportDue;
  }

  Tally report() {
    return Tally.from(report);
  }

  private void send(int what) {
    queuePair.postSend(command.sendWithImmediate(what));
    unacknowledged++;
  }

  @Override
  public void completed(WorkCompletion completion) {
    if (Session.isReceive(completion)) {
      reportDue = false;
      queuePair.postReceive(reportReceive);
    } else {
      unacknowledged--;
    }
  }
}
