package io.verbena.cm;

import static io.verbena.cm.SaRequest.inMad;

import io.verbena.link.AdapterDirectory;
import io.verbena.link.IbPort;
import io.verbena.link.LocalPort;
import io.verbena.link.MtuCode;
import io.verbena.link.Route;
import io.verbena.mad.AssembledMad;
import io.verbena.mad.MadService;
import io.verbena.mad.MadTransaction;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SaFields.PathRecord;
import io.verbena.qp.Pkey;
import io.verbena.timer.Timers;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.Port;
import java.net.InetAddress;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Finds the path to an IP address: on InfiniBand, by asking the SA. */
public final class PathResolver {

  private static final long TRY_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  /**
   * A port becomes active a moment before the SA knows of it, so "no path" is not final at once.
   */
  private static final long NO_PATH_RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** A search. Its outcome may be read from outside the engine. */
  public final class Search {
    private final Consumer<Search> onEnd;
    private final long started = timers.now();
    private @Nullable MadTransaction transaction;
    private Timers.@Nullable Timer retryTimer;
    private volatile @Nullable ResolvedPath found;
    private volatile @Nullable String failure;

    private Search(Consumer<Search> onEnd) {
      this.onEnd = onEnd;
    }

    private void end(@Nullable ResolvedPath resolved, @Nullable String why) {
      found = resolved;
      failure = why;
      onEnd.accept(this);
    }

    public void cancel() {
      if (transaction != null) {
        transaction.cancel();
      }
      if (retryTimer != null) {
        retryTimer.release();
      }
    }

    public boolean hasEnded() {
      return found != null || failure != null;
    }

    public @Nullable ResolvedPath found() {
      return found;
    }

    /** Why there is no path, in a sentence. */
    public @Nullable String failure() {
      return failure;
    }
  }

  private record Target(IbPort port, AdapterDirectory.Entry entry, int pkeyIndex, long nanos) {}

  private final Timers timers;
  private final MadService mads;
  private final LocalPort port;

  PathResolver(Timers timers, MadService mads, LocalPort port) {
    this.timers = timers;
    this.mads = mads;
    this.port = port;
  }

  /**
   * Starts a search, which may have ended when this returns.
   *
   * @param pkeyIndex on InfiniBand, 0 lets the SA choose among the partitions that both ends are in
   * @param onEnd runs once, inside the engine, when the search ends
   */
  public Search find(Gid address, int pkeyIndex, ConnectOptions options, Consumer<Search> onEnd) {
    Search search = new Search(onEnd);
    if (!(port instanceof IbPort ib)) {
      search.end(onEthernet(address, pkeyIndex, options), null);
      return search;
    }
    InetAddress ip = address.toAddress();
    Optional<AdapterDirectory.Entry> entry =
        ip.isLoopbackAddress() ? ib.directory().withGuid(ib.guid()) : ib.directory().at(ip);
    if (entry.isEmpty()) {
      search.end(
          null,
          "No adapter of the fabric has the address %s. `verbena fabric nodes` lists them."
              .formatted(ip.getHostAddress()));

    } else {
      ask(
          search,
          new Target(ib, entry.get(), pkeyIndex, TimeUnit.NANOSECONDS.convert(options.timeout())));
    }
    return search;
  }

  private ResolvedPath onEthernet(Gid address, int pkeyIndex, ConnectOptions options) {
    Route route =
        port.route(
            AddressVector.to(address)
                .withUdpPort(options.udpPort())
                .withTrafficClass(options.trafficClass())
                .withHopLimit(options.hopLimit()));
    Mtu mtu = port.pathMtuOf(route);
    return new ResolvedPath(route.source(), address, route.toPath(), pkeyIndex, mtu, new byte[0]);
  }

  private void ask(Search search, Target target) {
    if (port.state() != Port.State.ACTIVE || port.smLid() == 0) {
      search.end(null, target.port.explainInactive());
      return;
    }
    Gid own = target.port.setup().gids().getFirst();
    SaRequest query =
        new SaRequest(Mad.METHOD_GET, PathRecord.LAYOUT.attributeId())
            .with(PathRecord.SGID, own)
            .with(PathRecord.DGID, new Gid(own.high(), target.entry.guid()))
            .with(PathRecord.REVERSIBLE, 1)
            .with(PathRecord.NUMB_PATH, 1);
    if (target.pkeyIndex != 0) {
      query.with(PathRecord.PKEY, port.pkeys().get(target.pkeyIndex));
    }
    int retries = Math.clamp(target.nanos / TRY_NANOS, 0, Integer.MAX_VALUE);
    var policy = new MadTransaction.RetryPolicy(TRY_NANOS, retries);
    search.transaction =
        query.send(mads, target.port, policy, answer -> onAnswer(search, target, answer));
  }

  private void onAnswer(Search search, Target target, @Nullable AssembledMad response) {
    String name = target.entry.name();
    if (response == null) {
      search.end(
          null,
          "The SA at LID %d did not say how to reach %s. Is the subnet manager running?"
              .formatted(port.smLid(), name));
      return;
    }
    Mad mad = response.header();
    ResolvedPath resolved = mad.get(Mad.STATUS) == 0 ? read(mad, target) : null;
    if (resolved != null) {
      search.end(resolved, null);
    } else if (timers.now() - search.started < Math.min(NO_PATH_RETRY_NANOS, target.nanos)) {
      search.retryTimer = timers.create(() -> ask(search, target));
      search.retryTimer.startIn(NO_PATH_RETRY_NANOS / 10);
    } else {
      search.end(
          null,
          "The SA knows no path to %s (status 0x%04x): its link is down, or the two share no partition."
              .formatted(name, mad.get(Mad.STATUS)));
    }
  }

  private @Nullable ResolvedPath read(Mad mad, Target target) {
    int pkeyIndex = Pkey.indexIn(port.pkeys(), mad.get(inMad(PathRecord.PKEY)) | 0x8000);
    Mtu mtu = MtuCode.decode(mad.get(inMad(PathRecord.MTU)));
    int lid = mad.get(inMad(PathRecord.DLID));
    if (pkeyIndex < 0 || mtu == null || lid == 0) {
      return null;
    }
    int hopLimit = mad.get(inMad(PathRecord.HOP_LIMIT));
    AddressVector path =
        AddressVector.to(Gid.of(mad.getBytes(inMad(PathRecord.DGID))))
            .withSourceGidIndex(0)
            .withLid(lid)
            .withPathBits(mad.get(inMad(PathRecord.SLID)) & ((1 << port.lmc()) - 1))
            .withServiceLevel(mad.get(inMad(PathRecord.SL)))
            .withTrafficClass(mad.get(inMad(PathRecord.TCLASS)))
            .withHopLimit(hopLimit)
            .withGlobal(hopLimit > 1);
    byte[] record = mad.getBytes(Mad.range(SaFields.DATA_OFFSET, SaFields.DATA_OFFSET + 64));
    return new ResolvedPath(
        Gid.of(port.gids().getFirst().address()),
        Gid.of(target.entry.address()),
        path,
        pkeyIndex,
        mtu,
        record);
  }
}
