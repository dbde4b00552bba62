package io.verbena.fabric;

import io.verbena.fabric.FabricMembers.Member;
import io.verbena.fabric.control.FabricSockets;
import io.verbena.fabric.node.ChannelAdapter;
import io.verbena.fabric.node.CongestionMarker;
import io.verbena.fabric.node.FabricNode;
import io.verbena.fabric.node.NodeIdentity;
import io.verbena.fabric.node.Switch;
import io.verbena.fabric.udp.FabricLoop;
import io.verbena.sm.manager.SubnetManager;
import io.verbena.sm.sweep.SmConfiguration;
import io.verbena.sm.text.OperatorLog;
import io.verbena.sm.topology.Topology;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Mtu;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The part of a soft fabric that this process runs. */
public final class Fabric implements AutoCloseable {
  /**
   * How a fabric is to run.
   *
   * @param places empty if this process runs it all
   * @param mtu null for the largest that fits
   * @param lastHopTelemetry whether packets arrive with the last switch's stamp, and not the
   *     busiest one's
   */
  public record Setup(
      List<NodePlacement.Rule> places,
      @Nullable InetSocketAddress listen,
      @Nullable Mtu mtu,
      DeviceOptions devices,
      boolean lastHopTelemetry) {}

  private final FabricMembers roster;
  private final NodePlacement placement;
  private final FabricLoop loop;
  private final Map<Member, FabricNode> nodes = new LinkedHashMap<>();
  private final LocalCabling cabling;
  private final CompletableFuture<Optional<String>> ending = new CompletableFuture<>();
  private @Nullable EmbeddedSubnetManager manager;
  private @Nullable Closeable control;
  private boolean closed;

  /** Builds the nodes, and lets their links train. */
  public Fabric(Topology topology, Setup setup, Consumer<String> warnings) throws IOException {
    roster = new FabricMembers(topology);
    placement = new NodePlacement(roster, setup.places, setup.listen);
    Mtu mtu = setup.mtu != null ? setup.mtu : placement.mtu();
    loop =
        new FabricLoop(
            new FabricLoop.Plan(
                placement.here(),
                placement.fingerprint(roster, mtu),
                mtu,
                placement.directory(roster),
                setup.devices),
            warnings);
    loop.failure().thenAccept(cause -> fail("The fabric has failed", cause));
    CongestionMarker.Hop hop =
        setup.lastHopTelemetry ? CongestionMarker.Hop.LAST : CongestionMarker.Hop.BUSIEST;
    for (Member member : roster.members()) {
      if (placement.isHere(member)) {
        NodeIdentity identity = member.identity();
        nodes.put(
            member,
            loop.<FabricNode>add(
                context ->
                    member.isSwitch()
                        ? new Switch(context, identity, hop)
                        : new ChannelAdapter(context, identity)));
      }
    }
    cabling = new LocalCabling(roster, placement, nodes, loop);
    loop.run(cabling::connectAll);
  }

  private void fail(String what, Throwable cause) {
    System.getLogger(Fabric.class.getName()).log(System.Logger.Level.ERROR, what, cause);
    ending.complete(Optional.of(what + ": " + cause));
  }

  public FabricLoop loop() {
    return loop;
  }

  /** Starts our subnet manager, if the node that it runs on is in this process. */
  public Optional<SubnetManager> manage(SmConfiguration configuration, OperatorLog log)
      throws IOException {
    FabricNode home = nodes.get(roster.managerHome());
    if (home == null) {
      return Optional.empty();
    }
    Set<Member> reached = roster.reachableFrom(roster.managerHome());
    List<Member> apart =
        roster.members().stream().filter(member -> !reached.contains(member)).toList();
    if (!apart.isEmpty()) {
      log.warn(
          "No cables lead from the subnet manager on %s to %s%s, which will not become active."
              .formatted(
                  home.name(),
                  apart.getFirst().name(),
                  apart.size() == 1 ? "" : " and " + (apart.size() - 1) + " more"));
    }
    manager =
        new EmbeddedSubnetManager(
            loop, home, configuration, log, cause -> fail("The subnet manager has failed", cause));
    return Optional.of(manager.manager());
  }

  /** Starts answering {@code verbena fabric} commands, and Java programs that open an adapter. */
  public void listen() throws IOException {
    control =
        FabricSockets.serve(
            new FabricRequestHandler(roster, placement, nodes, cabling, loop)::serve);
  }

  /**
   * Says what keeps the fabric from being ready, if anything does.
   *
   * @param managed whether our subnet manager runs, here or in another process
   */
  public Optional<String> obstacle(boolean managed) {
    Set<Member> expected = managed ? roster.reachableFrom(roster.managerHome()) : Set.of();
    Optional<String> port = loop.call(() -> cabling.obstacle(expected));
    return port.isPresent() || manager == null ? port : manager.obstacle(expected.size());
  }

  /** Waits for the fabric to fail, which throws, or to be closed. Returns whether it has ended. */
  public boolean awaitEnd(Duration timeout) throws IOException, InterruptedException {
    try {
      Optional<String> failure =
          ending.get(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS);
      if (failure.isPresent()) {
        throw new IOException(failure.get());
      }
      return true;
    } catch (TimeoutException _) {
      return false;
    } catch (ExecutionException e) {
      throw new AssertionError("nothing completes it so", e);
    }
  }

  /** Has {@link #awaitEnd} return. */
  public void stop() {
    ending.complete(Optional.empty());
  }

  /** What this process runs, in words. */
  public String summary() {
    long switches = nodes.keySet().stream().filter(Member::isSwitch).count();
    long adapters = nodes.size() - switches;
    return "%d switch%s and %d adapter%s, MTU %d%s"
        .formatted(
            switches,
            switches == 1 ? "" : "es",
            adapters,
            adapters == 1 ? "" : "s",
            loop.plan().mtu().bytes(),
            nodes.size() == roster.members().size()
                ? ""
                : "; %d more nodes run elsewhere"
                    .formatted(roster.members().size() - nodes.size()));
  }

  @Override
  public synchronized void close() throws IOException {
    if (closed) {
      return;
    }
    closed = true;
    stop();
    try (loop;
        EmbeddedSubnetManager _ = manager;
        Closeable _ = control) {
      // They close in reverse: commands stop first, and the links go last.
    }
  }
}
