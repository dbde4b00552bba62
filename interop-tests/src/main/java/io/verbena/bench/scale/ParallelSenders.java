package io.verbena.bench.scale;

import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Gid;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * Two threads send 64 KiB WRITEs on a UC queue pair each, to a host where nothing receives them. So
 * the cores are the senders' alone. Arguments: own address, that host's, event loops, seconds.
 */
public final class ParallelSenders {
  private static final int THREADS = 2;
  private static final int BYTES = 64 << 10;
  private static final int LIST = 16;

  private ParallelSenders() {}

  public static void main(String[] arguments)
      throws IOException, InterruptedException, ExecutionException {
    DeviceOptions options =
        new DeviceOptions()
            .address(InetAddress.ofLiteral(arguments[0]))
            .eventLoops(Integer.parseInt(arguments[2]));
    AddressVector path = AddressVector.to(Gid.of(InetAddress.ofLiteral(arguments[1])));
    Duration time = Duration.ofSeconds(Long.parseLong(arguments[3]));
    try (Device device = Device.open(options);
        ExecutorService threads = Executors.newFixedThreadPool(THREADS)) {
      Callable<Long> sender = () -> send(device, path, time);
      long messages = 0;
      for (Future<Long> sent : threads.invokeAll(Collections.nCopies(THREADS, sender))) {
        messages += sent.get();
      }
      System.out.println("{\"gbit_per_s\":" + 8.0 * messages * BYTES / time.toNanos() + "}");
    }
  }

  /**
   * Returns how many messages left in the second of two such times, the first being the warm-up.
   */
  private static long send(Device device, AddressVector path, Duration time) {
    CompletionQueue completions = device.createCompletionQueue(LIST);
    QueuePair qp =
        device
            .defaultDomain()
            .createQueuePair(QueuePairOptions.uc(completions, completions).sendDepth(LIST));
    qp.modify(
        QueuePairState.INIT,
        Attribute.PKEY_INDEX.is(0),
        Attribute.PORT.is(1),
        Attribute.ACCESS_FLAGS.is(Set.of()));
    qp.modify(
        QueuePairState.RTR,
        Attribute.ADDRESS_VECTOR.is(path),
        Attribute.PATH_MTU.is(Mtu.MTU_1024),
        Attribute.DEST_QPN.is(2),
        Attribute.RQ_PSN.is(0));
    qp.modify(QueuePairState.RTS, Attribute.SQ_PSN.is(0));
    MemoryRegion source = device.allocate(BYTES);
    SendRequest[] list = new SendRequest[LIST];
    Arrays.setAll(
        list,
        index -> new SendRequest().add(source.all()).write(0, 0).signalled(index == LIST - 1));
    WorkCompletion done = WorkCompletion.create();
    long messages = 0;
    for (int period = 0; period < 2; period++) {
      messages = 0;
      for (long end = System.nanoTime() + time.toNanos();
          System.nanoTime() - end < 0;
          messages += LIST) {
        qp.postSend(list, LIST);
        while (!completions.poll(done)) {
          Thread.onSpinWait();
        }
        if (done.status() != CompletionStatus.SUCCESS) {
          throw new IllegalStateException(done.toString());
        }
      }
    }
    return messages;
  }
}
