package io.verbena.cli.observe;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.verbena.metrics.DeviceMetrics;
import io.verbena.shim.ActivitySnapshot;
import io.verbena.verbs.QueuePairState;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.SocketException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Serves {@code /metrics} to Prometheus, and the queue pairs to {@code verbena top}. */
final class MetricsServer {
  static final String TOP = "/top";

  private static final String METRICS = "/metrics";
  private static final String TEXT = "text/plain; version=0.0.4; charset=utf-8";

  static {
    // The JDK's server would wait for ever, for any number of clients.
    System.setProperty("sun.net.httpserver.maxReqTime", "30");
    System.setProperty("sun.net.httpserver.maxRspTime", "30");
    System.setProperty("jdk.httpserver.maxConnections", "64");
  }

  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final List<Runnable> beforeScrape = new CopyOnWriteArrayList<>();
  private final ExecutorService threads =
      Executors.newCachedThreadPool(Thread.ofPlatform().name("verbena-metrics").daemon().factory());
  private final HttpServer server;
  private volatile @Nullable Supplier<ActivitySnapshot> activity;

  MetricsServer(HostAndPort where) throws IOException {
    try {
      server = HttpServer.create(where.address(), 0, "/", this::answer);
    } catch (SocketException e) {
      throw new IOException(
          "Cannot serve metrics on %s: %s. Give --metrics another address or port."
              .formatted(where.text(), e.getMessage()),
          e);
    }
    server.setExecutor(threads);
    // Its thread takes after the one that starts it, and must not keep a failed command alive.
    CompletableFuture.runAsync(server::start, threads).join();
  }

  String url() {
    return HostAndPort.url(server.getAddress(), METRICS);
  }

  MeterRegistry registry() {
    return registry;
  }

  /** A costly value that several meters share, which is taken once for each scrape. */
  <T> Supplier<T> perScrape(Supplier<T> source) {
    AtomicReference<T> value = new AtomicReference<>();
    beforeScrape.add(() -> value.set(source.get()));
    return () -> Objects.requireNonNullElseGet(value.get(), source);
  }

  void publish(String name, Supplier<ActivitySnapshot> source) {
    activity = source;
    Supplier<ActivitySnapshot> now = perScrape(source);
    new DeviceMetrics(name, counter -> now.get().counters().getOrDefault(counter, 0L))
        .bindTo(registry);
    PrefixedMeters meters = new PrefixedMeters(registry, "verbena.");
    for (QueuePairState state : QueuePairState.values()) {
      String[] tags = {"device", name, "state", state.name().toLowerCase(Locale.ROOT)};
      meters.gauge("queue.pairs", "Open queue pairs", () -> count(now.get(), state), tags);
    }
  }

  private static long count(ActivitySnapshot activity, QueuePairState state) {
    return activity.owners().stream()
        .flatMap(owner -> owner.queuePairs().stream())
        .filter(pair -> pair.state() == state)
        .count();
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      String path = exchange.getRequestURI().getPath();
      if (!exchange.getRequestMethod().equals("GET")) {
        exchange.getResponseHeaders().set("Allow", "GET");
        exchange.sendResponseHeaders(405, -1);
      } else if (path.equals(METRICS)) {
        send(exchange, 200, scrape());
      } else if (path.equals(TOP)) {
        answerTop(exchange);
      } else {
        send(exchange, 404, "The metrics are at " + METRICS + ".\n");
      }
    }
  }

  private synchronized String scrape() {
    beforeScrape.forEach(Runnable::run);
    return registry.scrape();
  }

  private void answerTop(HttpExchange exchange) throws IOException {
    Supplier<ActivitySnapshot> source = activity;
    // A queue pair's number is part of what keeps strangers out of it.
    if (!exchange.getRemoteAddress().getAddress().isLoopbackAddress()) {
      send(exchange, 403, "Queue pairs are shown only on loopback.\n");
    } else if (source == null) {
      send(exchange, 404, "This process has no queue pairs.\n");
    } else {
      ActivitySnapshot now = source.get();
      exchange.sendResponseHeaders(200, 0);
      try (var out = new DataOutputStream(new BufferedOutputStream(exchange.getResponseBody()))) {
        now.writeTo(out);
      }
    }
  }

  private static void send(HttpExchange exchange, int status, String text) throws IOException {
    byte[] body = text.getBytes(StandardCharsets.UTF_8);
    exchange.getResponseHeaders().set("Content-Type", TEXT);
    exchange.sendResponseHeaders(status, body.length);
    exchange.getResponseBody().write(body);
  }

  void close() {
    server.stop(0);
    threads.shutdown();
  }
}
