package io.verbena.perf;

import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.io.IOException;
import java.nio.ByteBuffer;

/** The listener's end of the {@link PerfControlProtocol} connection. */
final class ListenerControlConnection implements PerfResources.Handler {
  private final PerfResources resources;
  private final QueuePair queuePair;
  private final ReceiveRequest command;
  private final SendRequest reportSend;
  private final ByteBuffer report;
  private int silentTicks;

  ListenerControlConnection(PerfResources resources) throws IOException {
    this.resources = resources;
    MemoryRegion region = resources.allocate(PerfCounters.BYTES);
    queuePair = resources.createQueuePair(PerfResources.CONTROL_DEPTH);
    command = new ReceiveRequest().id(PerfResources.id(PerfResources.CONTROL, 0));
    reportSend = new SendRequest().id(command.id()).add(region.all()).signalled(true);
    report = region.segment().asByteBuffer();
    for (int i = 0; i < PerfResources.CONTROL_DEPTH; i++) {
      queuePair.postReceive(command);
    }
  }

  QueuePair queuePair() {
    return queuePair;
  }

  void tick() throws IOException {
    if (++silentTicks > PerfControlProtocol.TIMEOUT_TICKS) {
      throw new IOException("It was silent for " + PerfControlProtocol.TIMEOUT.toSeconds() + " s.");
    }
  }

  @Override
  public void completed(WorkCompletion completion) throws IOException {
    if (!PerfResources.isReceive(completion)) {
      return;
    }
    silentTicks = 0;
    queuePair.postReceive(command);
    switch (completion.hasImmediate() ? completion.immediate() : 0) {
      case PerfControlProtocol.HEARTBEAT -> {}
      case PerfControlProtocol.REPORT -> {
        resources.counters().writeTo(report);
        queuePair.postSend(reportSend);
      }
      default -> throw new IOException("It sent a command that verbena perf does not have.");
    }
  }
}
