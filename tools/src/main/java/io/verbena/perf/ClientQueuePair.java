package io.verbena.perf;

import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.RemoteMemory;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;

/** One of a client's data queue pairs. It posts lists, and signals only the last of each. */
final class ClientQueuePair implements PerfResources.Handler {
  /** So that the rest of the queue stays under way while one list completes. */
  private static final int LISTS_PER_QUEUE = 4;

  private final int qpIndex;
  private final PerfWorkload workload;
  private final PerfResources resources;
  private final QueuePair queuePair;
  private final MemoryRegion region;
  private final MemorySegment memory;
  private final RemoteMemory remote;
  private final SendRequest[] list;
  private final ReceiveRequest answer;
  private final int depth;
  private long posted;
  private long completed;
  private long answered;

  ClientQueuePair(
      PerfResources resources,
      PerfWorkload workload,
      int qpIndex,
      MemoryRegion region,
      RemoteMemory remote) {
    this.qpIndex = qpIndex;
    this.workload = workload;
    this.resources = resources;
    this.region = region;
    this.memory = region.segment();
    this.remote = remote;
    depth = workload.depth();
    queuePair = resources.createQueuePair(workload.servingDepth());
    list = new SendRequest[Math.max(depth / LISTS_PER_QUEUE, 1)];
    Arrays.setAll(list, _ -> new SendRequest());
    list[list.length - 1].signalled(true);
    if (!workload.verify()) {
      describeList();
    }
    answer =
        new ReceiveRequest()
            .id(PerfResources.id(qpIndex, 0))
            .add(region.slice(workload.slot(qpIndex, 0), workload.answerSize()));
    for (int i = 0; workload.isAnswered() && i < workload.servingDepth(); i++) {
      queuePair.postReceive(answer);
    }
  }

  QueuePair queuePair() {
    return queuePair;
  }

  /** The messages that are done with at both ends. */
  long finished() {
    return workload.isAnswered() ? Math.min(completed, answered) : completed;
  }

  boolean isIdle() {
    return finished() >= posted;
  }

  /** Whether what a latency run times has happened: the pong, or else the completion. */
  boolean hasReturned() {
    return (workload.isPingPong() ? answered : completed) >= posted;
  }

  void fillQueue() {
    while (posted - finished() + list.length <= depth) {
      prepare();
      post();
    }
  }

  /** Readies the next list. Apart from {@link #post}, so that it is not timed. */
  void prepare() {
    if (workload.verify()) {
      describeList();
    }
    list[list.length - 1].id(PerfResources.id(qpIndex, posted + list.length));
  }

  void post() {
    queuePair.postSend(list, list.length);
    posted += list.length;
  }

  private void describeList() {
    for (int i = 0; i < list.length; i++) {
      describe(list[i], posted + i);
    }
  }

  private void describe(SendRequest request, long sequence) {
    long slot = workload.slot(qpIndex, sequence);
    long target = remote.address() + workload.target(qpIndex, sequence);
    request.clearEntries().add(region.address() + slot, workload.size(), region.lkey());
    switch (workload.operation()) {
      case SEND -> request.send();
      case READ -> request.read(target, remote.rkey());
      case ATOMIC -> request.fetchAndAdd(target, remote.rkey(), 1);
      case WRITE -> {
        if (workload.verify()) {
          // The immediate tells the listener that there is something to compare.
          request.writeWithImmediate(target, remote.rkey(), (int) sequence);
        } else {
          request.write(target, remote.rkey());
        }
      }
    }
    if (workload.verify() && workload.operation().pushes()) {
      VerifiedPayload.fill(memory, slot, workload.size(), VerifiedPayload.start(qpIndex, sequence));
    } else if (workload.verify() && workload.operation() == PerfOperation.ATOMIC) {
      memory.set(ValueLayout.JAVA_LONG, slot, ~sequence);
    }
  }

  @Override
  public void completed(WorkCompletion completion) {
    if (PerfResources.isReceive(completion)) {
      answered++;
      queuePair.postReceive(answer);
      return;
    }
    long upTo = PerfResources.count(completion);
    if (workload.verify() && !workload.operation().pushes()) {
      for (long sequence = completed; sequence < upTo; sequence++) {
        resources.countCompared(isIntact(sequence));
      }
    }
    completed = upTo;
  }

  private boolean isIntact(long sequence) {
    long slot = workload.slot(qpIndex, sequence);
    if (workload.operation() == PerfOperation.ATOMIC) {
      return memory.get(ValueLayout.JAVA_LONG, slot) == sequence;
    }
    long start = workload.target(qpIndex, sequence) / Long.BYTES;
    return VerifiedPayload.matches(memory, slot, workload.size(), start);
  }
}
