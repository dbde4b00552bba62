package io.verbena.bench.incast;

import io.verbena.sim.Faults;
import io.verbena.sim.SimulatedNetwork;
import io.verbena.verbs.Access;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.CongestionControl;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Listener;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.RemoteMemory;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * A simulation of sixteen devices that start together and stream to one, through a port whose queue
 * is one bandwidth-delay product. {@code Incast ALGORITHM [MBIT/S MICROSECONDS]} prints one JSON
 * object, by default for 10 Gbit/s and 200 µs.
 *
 * @param read whether the one device READs from the sixteen, in place of their WRITEs
 */
public record Incast(
    CongestionControl algorithm, long bitsPerSecond, Duration roundTrip, boolean read) {
  private static final int SENDERS = 16;
  private static final int MESSAGE_BYTES = 32 << 10;
  private static final int DEPTH = 16;
  private static final int MTU = 1024;
  private static final int PORT = 7471;

  /**
   * The figures of a simulation, which cover the whole run, with its start.
   *
   * @param use the share of the link's time in which it carried packets that were needed
   * @param fairness Jain's index of what each sender got through
   * @param dropped the share of the senders' packets that the queue had no room for
   */
  public record Result(double use, double fairness, double dropped) {}

  /** One connection, from the end that posts. */
  private static final class Stream {
    final QueuePair queuePair;
    final SendRequest request;
    long completed;

    Stream(QueuePair queuePair, SendRequest request) {
      this.queuePair = queuePair;
      this.request = request;
    }
  }

  public static void main(String[] arguments) throws IOException, InterruptedException {
    CongestionControl algorithm =
        new DeviceOptions()
            .congestionControl().stream()
                .filter(one -> one.name().equals(arguments[0]))
                .findFirst()
                .orElseThrow();
    long megabits = arguments.length > 1 ? Long.parseLong(arguments[1]) : 10_000;
    long micros = arguments.length > 2 ? Long.parseLong(arguments[2]) : 200;
    Result result =
        new Incast(algorithm, 1_000_000 * megabits, Duration.ofNanos(1000 * micros), false)
            .run(1, 4000);
    System.out.printf(
        Locale.ROOT,
        "{\"use_percent\":%.2f,\"fairness\":%.4f,\"dropped_percent\":%.4f}%n",
        100 * result.use,
        result.fairness,
        100 * result.dropped);
  }

  /** Runs the simulation for a number of round trips. */
  public Result run(long seed, int roundTrips) throws IOException, InterruptedException {
    try (SimulatedNetwork network = new SimulatedNetwork(seed)) {
      long product = (long) (bitsPerSecond / 8e9 * roundTrip.toNanos());
      network.setFaults(
          new Faults().delay(roundTrip.dividedBy(2)).bottleneck(bitsPerSecond, product));
      Device sink = addDevice(network, 0);
      List<Device> senders =
          IntStream.rangeClosed(1, SENDERS).mapToObj(host -> addDevice(network, host)).toList();
      Map<CompletionQueue, Stream> streams = new LinkedHashMap<>();
      for (Device sender : senders) {
        Device poster = read ? sink : sender;
        CompletionQueue completions = poster.createCompletionQueue(DEPTH);
        streams.put(completions, connect(network, poster, completions, read ? sender : sink));
      }
      network.sleep(roundTrip.multipliedBy(4)); // The ends agree.
      Duration start = network.now();
      stream(network, streams, roundTrip.multipliedBy(roundTrips));
      Duration time = network.now().minus(start);

      long[] completed = streams.values().stream().mapToLong(one -> one.completed).toArray();
      double messages = (double) LongStream.of(completed).sum();
      double squares = LongStream.of(completed).mapToDouble(one -> (double) one * one).sum();
      // A message's packets each have 16 bytes of BTH and ICRC.
      double bits = 8 * messages * MESSAGE_BYTES * (MTU + 16) / MTU;
      senders.forEach(sender -> network.partition(sender, sink));
      long sent = senders.stream().mapToLong(one -> one.counter(Counter.PACKETS_SENT)).sum();
      network.sleep(roundTrip.multipliedBy(2)); // What is on its way arrives.
      return new Result(
          bits / (bitsPerSecond * 1e-9 * time.toNanos()),
          messages * messages / (SENDERS * squares),
          1 - (double) sink.counter(Counter.PACKETS_RECEIVED) / sent);
    }
  }

  private Device addDevice(SimulatedNetwork network, int host) {
    return network.addDevice(
        new DeviceOptions()
            .address(InetAddress.ofLiteral("198.51.100." + (host + 1)))
            .congestionControl(List.of(algorithm)),
        Mtu.ofBytes(MTU));
  }

  private Stream connect(
      SimulatedNetwork network, Device poster, CompletionQueue completions, Device target)
      throws IOException, InterruptedException {
    ConnectOptions options = new ConnectOptions().ackTimeout(16);
    QueuePair near = queuePair(poster, completions);
    QueuePair far = queuePair(target, target.createCompletionQueue(DEPTH));
    try (Listener listener = target.listen(PORT)) {
      network.fork(
          () -> listener.nextRequest(Duration.ofMinutes(1)).orElseThrow().accept(far, options));
      poster.connect(
          near, new InetSocketAddress(target.port().gids().getFirst().address(), PORT), options);
      network.join();
    }
    RemoteMemory remote =
        target.allocate(MESSAGE_BYTES, Access.REMOTE_WRITE, Access.REMOTE_READ).remote();
    SendRequest request = new SendRequest().add(poster.allocate(MESSAGE_BYTES).all());
    return new Stream(
        near,
        read
            ? request.read(remote.address(), remote.rkey())
            : request.write(remote.address(), remote.rkey()));
  }

  private static QueuePair queuePair(Device device, CompletionQueue completions) {
    return device
        .defaultDomain()
        .createQueuePair(
            QueuePairOptions.rc(completions, completions).sendDepth(DEPTH).signalAll(true));
  }

  private void stream(SimulatedNetwork network, Map<CompletionQueue, Stream> streams, Duration time)
      throws IOException, InterruptedException {
    Duration end = network.now().plus(time);
    for (Stream stream : streams.values()) {
      for (int posted = 0; posted < DEPTH; posted++) {
        stream.queuePair.postSend(stream.request);
      }
    }
    WorkCompletion completion = WorkCompletion.create();
    while (network.now().compareTo(end) < 0) {
      network.sleep(roundTrip);
      for (var entry : streams.entrySet()) {
        Stream stream = entry.getValue();
        while (entry.getKey().poll(completion)) {
          if (completion.status() != CompletionStatus.SUCCESS) {
            throw new IOException(completion.explanation());
          }
          stream.completed++;
          stream.queuePair.postSend(stream.request);
        }
      }
    }
  }
}
