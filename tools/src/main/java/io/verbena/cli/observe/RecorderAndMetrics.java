package io.verbena.cli.observe;

import io.verbena.fabric.FabricMonitor;
import io.verbena.record.Recorder;
import io.verbena.record.TappedMadPort;
import io.verbena.shim.ActivitySnapshot;
import io.verbena.shim.DaemonObserver;
import io.verbena.shim.ObservationSettings;
import io.verbena.sm.manager.SubnetManager;
import io.verbena.sm.port.MadPort;
import io.verbena.sm.status.SmStatus;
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
public final class RecorderAndMetrics implements DaemonObserver, AutoCloseable {
  private final Consumer<String> say;
  private @Nullable Recorder recorder;
  private @Nullable MetricsServer metrics;
  private String endpoint = "";
  private String directory = "";
  private boolean payloads;
  private volatile String trouble = "";

  RecorderAndMetrics(Consumer<String> say) {
    this.say = say;
  }

  void serve(HostAndPort where) throws IOException {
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
  public ObservationSettings observation() {
    boolean recording = trouble.isEmpty();
    return new ObservationSettings(recording ? directory : "", recording && payloads, endpoint);
  }

  @Override
  public String trouble() {
    return trouble;
  }

  /** Observes a command's one device. */
  public void watch(Device device, String name) {
    if (metrics != null) {
      // A card keeps most counters to itself, and that is better said now than at each scrape.
      ActivitySnapshot.of(device::counter, List.of());
    }
    opened(device, name, () -> ActivitySnapshot.of(device::counter, List.of(owner(device, name))));
  }

  private static ActivitySnapshot.Owner owner(Device device, String name) {
    int pid = (int) ProcessHandle.current().pid();
    return new ActivitySnapshot.Owner(pid, name, List.of(), device.queuePairs());
  }

  @Override
  public void opened(Device device, String name, Supplier<ActivitySnapshot> activity) {
    if (recorder != null) {
      recorder.watch(device, name);
    }
    if (metrics != null) {
      metrics.publish(name, activity);
    }
  }

  /** Observes all nodes of a fabric as one device, and its links. */
  public void watch(FabricMonitor fabric) {
    List<FabricMonitor.End> ends = fabric.ends();
    if (recorder != null) {
      for (FabricMonitor.End end : ends) {
        recorder.watch(end.device(), end.name());
      }
      fabric.tap(recorder.frames(), payloads);
    }
    if (metrics != null) {
      metrics.publish(
          "fabric",
          () ->
              ActivitySnapshot.of(
                  counter -> ends.stream().mapToLong(end -> end.device().counter(counter)).sum(),
                  ends.stream().map(end -> owner(end.device(), end.name())).toList()));
      FabricMetrics.publish(metrics, fabric);
    }
  }

  /** The same port, whose MADs are recorded. */
  public MadPort watch(MadPort port, IntSupplier ownLid) {
    return recorder == null ? port : new TappedMadPort(port, ownLid, recorder.frames());
  }

  public void watch(SubnetManager manager, Supplier<SmStatus> status) {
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
