package io.verbena.perf;

import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.io.IOException;
import java.nio.ByteBuffer;

/** The client's end of the {@link PerfControlProtocol} connection. */
final class ClientControlConnection implements PerfResources.Handler {
  private final QueuePair queuePair;
  private final SendRequest command;
  private final ReceiveRequest reportReceive;
  private final ByteBuffer report;
  private int unacknowledged;
  private boolean reportDue;
  private int ticksWithoutReport;

  ClientControlConnection(PerfResources resources) throws IOException {
    MemoryRegion region = resources.allocate(PerfCounters.BYTES);
    queuePair = resources.createQueuePair(PerfResources.CONTROL_DEPTH);
    command = new SendRequest().id(PerfResources.id(PerfResources.CONTROL, 0)).signalled(true);
    reportReceive = new ReceiveRequest().id(command.id()).add(region.all());
    report = region.segment().asByteBuffer();
    queuePair.postReceive(reportReceive);
  }

  QueuePair queuePair() {
    return queuePair;
  }

  void tick() throws IOException {
    if (unacknowledged > PerfControlProtocol.TIMEOUT_TICKS
        || (reportDue && ++ticksWithoutReport > PerfControlProtocol.TIMEOUT_TICKS)) {
      throw new IOException("It was silent for " + PerfControlProtocol.TIMEOUT.toSeconds() + " s.");
    }
    send(PerfControlProtocol.HEARTBEAT);
  }

  void askForReport() {
    reportDue = true;
    ticksWithoutReport = 0;
    send(PerfControlProtocol.REPORT);
  }

  boolean isReportDue() {
    return reportDue;
  }

  PerfCounters report() {
    return PerfCounters.from(report);
  }

  private void send(int what) {
    queuePair.postSend(command.sendWithImmediate(what));
    unacknowledged++;
  }

  @Override
  public void completed(WorkCompletion completion) {
    if (PerfResources.isReceive(completion)) {
      reportDue = false;
      queuePair.postReceive(reportReceive);
    } else {
      unacknowledged--;
    }
  }
}
