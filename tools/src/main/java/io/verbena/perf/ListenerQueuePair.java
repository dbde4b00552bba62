package io.verbena.perf;

import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** One of a listener's data queue pairs: keeps receives posted, compares, and answers. */
final class ListenerQueuePair implements PerfResources.Handler {
  private final int qpIndex;
  private final PerfWorkload workload;
  private final PerfResources resources;
  private final QueuePair queuePair;
  private final MemoryRegion region;
  private final MemorySegment memory;
  private final ReceiveRequest receive;
  private final SendRequest[] answers;
  private long receivesPosted;
  private long received;
  private long answered;
  private long answersCompleted;

  ListenerQueuePair(
      PerfResources resources, PerfWorkload workload, int qpIndex, MemoryRegion region) {
    this.qpIndex = qpIndex;
    this.workload = workload;
    this.resources = resources;
    this.region = region;
    this.memory = region.segment();
    queuePair = resources.createQueuePair(workload.servingDepth());
    receive = new ReceiveRequest().id(PerfResources.id(qpIndex, 0));
    answers = new SendRequest[workload.servingDepth()];
    Arrays.fill(
        answers,
        new SendRequest()
            .id(PerfResources.id(qpIndex, 0))
            .add(region.slice(0, workload.answerSize()))
            .signalled(true));
    while (workload.isReceived() && receivesPosted < workload.servingDepth()) {
      postReceive();
    }
  }

  QueuePair queuePair() {
    return queuePair;
  }

  @Override
  public void completed(WorkCompletion completion) {
    if (!PerfResources.isReceive(completion)) {
      answersCompleted++;
      return;
    }
    if (workload.verify()) {
      long slot = workload.slot(qpIndex, received);
      resources.countCompared(
          completion.length() == workload.size()
              && VerifiedPayload.matches(
                  memory, slot, workload.size(), VerifiedPayload.start(qpIndex, received)));
    }
    received++;
    postReceive();
  }

  /** Sends the answers that are due and fit the queue. */
  void answer() {
    int count = (int) (Math.min(received, answersCompleted + answers.length) - answered);
    if (count > 0) {
      queuePair.postSend(answers, count);
      answered += count;
    }
  }

  private void postReceive() {
    long address = region.address() + workload.slot(qpIndex, receivesPosted++);
    queuePair.postReceive(receive.clearEntries().add(address, workload.size(), region.lkey()));
  }
}
