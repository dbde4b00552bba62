package io.verbena.cli.observe;

import io.verbena.fabric.Lookout;
import io.verbena.record.RecordedPort;
import io.verbena.record.Recorder;
import io.verbena.shim.Activity;
import io.verbena.shim.Observation;
import io.verbena.shim.Onlooker;
import io.verbena.sm.manager.SubnetManager;
import io.verbena.sm.port.MadPort;
import io.verbena.sm.status.Status;
import io.verbena.verbs.Device;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A command's recorder and metrics endpoint. Either may be absent, and its library is then never
 * loaded.
 */
public final class Observer implements Onlooker, AutoCloseable {
  private final Consumer<String> say;
  private @Nullable Recorder recorder;
  private @Nullable MetricsServer metrics;
  private String endpoint = "";
  private String directory = "";
  private boolean payloads;
  private volatile String trouble = "";

  Observer(Consumer<String> say) {
    this.say = say;
  }

  void serve(HostPort where) throws IOException {
    metrics = new MetricsServer(where);
    endpoint = where.text();
    say.accept("metrics at " + metrics.url());
  }

  void record(Path path, long limit, boolean withPayloads, String title) throws IOException {
    recorder = new Recorder(path, limit, withPayloads, title, this::stopped);
    directory = path.toAbsolutePath().toString();
    payloads = withPayloads;
  }

  private void stopped(String why) {
    trouble = why;
    say.accept(why);
  }

  @Override
  public Observation observation() {
    boolean recording = trouble.isEmpty();
    return new Observation(recording ? directory : "", recording && payloads, endpoint);
  }

  @Override
  public String trouble() {
    return trouble;
  }

  /** Observes a command's one device. */
  public void watch(Device device, String name) {
    if (metrics != null) {
      // A card keeps most counters to itself, and that is better said now than at each scrape.
      Activity.of(device::counter, List.of());
    }
    opened(device, name, () -> Activity.of(device::counter, List.of(owner(device, name))));
  }

  private static Activity.Owner owner(Device device, String name) {
    int pid = (int) ProcessHandle.current().pid();
    return new Activity.Owner(pid, name, List.of(), device.queuePairs());
  }

  @Override
  public void opened(Device device, String name, Supplier<Activity> activity) {
    if (recorder != null) {
      recorder.watch(device, name);
    }
    if (metrics != null) {
      metrics.publish(name, activity);
    }
  }

  /** Observes all nodes of a fabric as one device, and its links. */
  public void watch(Lookout fabric) {
    List<Lookout.End> ends = fabric.ends();
    if (recorder != null) {
      for (Lookout.End end : ends) {
        recorder.watch(end.device(), end.name());
      }
      fabric.tap(recorder.frames(), payloads);
    }
    if (metrics != null) {
      metrics.publish(
          "fabric",
          () ->
              Activity.of(
                  counter -> ends.stream().mapToLong(end -> end.device().counter(counter)).sum(),
                  ends.stream().map(end -> owner(end.device(), end.name())).toList()));
      FabricMetrics.publish(metrics, fabric);
    }
  }

  /** The same port, whose MADs are recorded. */
  public MadPort watch(MadPort port, IntSupplier ownLid) {
    return recorder == null ? port : new RecordedPort(port, ownLid, recorder.frames());
  }

  public void watch(SubnetManager manager, Supplier<Status> status) {
    if (metrics != null) {
      SmMetrics.publish(metrics, manager, status);
    }
  }

  public void note(boolean warning, String text) {
    if (recorder != null) {
      recorder.note(warning, text);
    }
  }

  /** Any thread may call it, and more than once. */
  @Override
  public void close() {
    if (metrics != null) {
      metrics.close();
    }
    if (recorder != null) {
      recorder.close();
    }
  }
}
