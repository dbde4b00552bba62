package io.verbena.bench.scale;

import io.verbena.bench.scale.ConnectedQueuePairs.Connected;
import io.verbena.verbs.ConnectRequest;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.IoMode;
import io.verbena.verbs.Listener;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * A program that connects queue pairs, and measures their idle memory and the speed of one.
 *
 * <pre>
 * ManyQueuePairs IO LOCAL                                              accepts connections
 * ManyQueuePairs IO LOCAL REMOTE QUEUE_PAIRS WARM_UP_SECONDS SECONDS   ends with one JSON object
 * </pre>
 */
public final class ManyQueuePairs {
  private static final int PORT = 7471;
  private static final Duration LEFT_ALONE = Duration.ofHours(1);

  private ManyQueuePairs() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    DeviceOptions options = new DeviceOptions().address(InetAddress.ofLiteral(arguments[1]));
    if (!arguments[0].equals("default")) {
      options.io(IoMode.valueOf(arguments[0].toUpperCase(Locale.ROOT)));
    }
    try (Device device = Device.open(options)) {
      if (arguments.length == 2) {
        serve(device);
      } else {
        measure(
            device,
            new InetSocketAddress(InetAddress.ofLiteral(arguments[2]), PORT),
            Integer.parseInt(arguments[3]),
            Duration.ofSeconds(Long.parseLong(arguments[4])),
            Duration.ofSeconds(Long.parseLong(arguments[5])));
      }
    }
  }

  private static void serve(Device device) throws IOException, InterruptedException {
    ConnectedQueuePairs end = new ConnectedQueuePairs(device);
    try (Listener listener = device.listen(PORT)) {
      System.out.println("listening");
      Optional<ConnectRequest> request = listener.nextRequest(LEFT_ALONE);
      while (request.isPresent()) {
        end.join(request.get()::accept);
        request = listener.nextRequest(LEFT_ALONE);
      }
    }
  }

  private static void measure(
      Device device, InetSocketAddress remote, int count, Duration warmUp, Duration time)
      throws IOException, InterruptedException {
    ConnectedQueuePairs end = new ConnectedQueuePairs(device);
    List<Connected> members = new ArrayList<>();
    ProcessFootprint empty = ProcessFootprint.now();
    while (members.size() < count) {
      members.add(end.join((queuePair, options) -> device.connect(queuePair, remote, options)));
    }
    ProcessFootprint growth = ProcessFootprint.now().growthSince(empty);
    System.out.println("connected");

    Connected busy = members.get(count / 2);
    end.write(busy, warmUp);
    double gigabits = end.write(busy, time);
    if (!members.stream().allMatch(member -> member.endpoint().isOpen())) {
      throw new IOException("A connection ended while it was idle.");
    }
    System.out.printf(
        Locale.ROOT,
        "{\"queue_pairs\":%d,\"heap_bytes\":%d,\"native_bytes\":%d,\"gbit_per_s\":%.3f}%n",
        count,
        growth.heap(),
        growth.resident(),
        gigabits);
  }
}
