package io.verbena.udp;

import static java.util.Objects.requireNonNull;

import io.verbena.engine.DirectPath;
import io.verbena.engine.Engine;
import io.verbena.engine.EngineCounters;
import io.verbena.link.OutboundBatch;
import io.verbena.link.RocePort;
import io.verbena.link.Route;
import io.verbena.linux.Libc;
import io.verbena.loop.LoopTransmitter;
import io.verbena.loop.NativeTrainKernel;
import io.verbena.verbs.Counter;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Gid;
import io.verbena.verbs.IoMode;
import org.jspecify.annotations.Nullable;

/** Moves one engine's trains to the device's sockets. Used inside that engine. */
final class SocketTransmitter implements LoopTransmitter {
  /** Bounds one call, so that a sender also gets round to its ACKs. */
  private static final int BATCHES_PER_CALL = 2;

  private static final int MOST_SOURCE_SOCKETS = 512;

  private record Sender(SocketTable.Row row, Gid source, TrainSender trains) {}

  private final @Nullable Sender[] senders = new Sender[SocketTable.MOST];
  private final SocketTable table;
  private final RocePort port;
  private final int mostSockets;

  @SuppressWarnings("NullAway.Init") // Set by start(), before any other call.
  private SourceSocketPool sources;

  private final OutboundBatch out = new OutboundBatch();
  private final boolean offersDirectPath;
  private final PacketSorter sorter;
  private @Nullable DirectPath direct;

  SocketTransmitter(HostPort host, DeviceOptions options, PacketSorter sorter) {
    this.sorter = sorter;
    table = host.table;
    port = host.port();
    offersDirectPath = options.directPath();
    mostSockets =
        port.io() == IoMode.NIO
            ? 0
            : (int)
                Math.min(
                    MOST_SOURCE_SOCKETS,
                    Libc.softLimit(Libc.RLIMIT_NOFILE) / 8 / options.eventLoops());
  }

  @Override
  public void start(Engine engine) {
    sources = new SourceSocketPool(engine, route -> senderOf(route).trains, port, mostSockets);
    sorter.start(engine);
    direct = offersDirectPath ? new DirectPath(engine, out, sorter) : null;
    if (NativeTrainKernel.INSTANCE != null) {
      engine.dma().use(NativeTrainKernel.INSTANCE);
    }
    if (mostSockets > 0) {
      engine.hostQueues(sources);
    }
  }

  @Override
  public void close() {
    if (sources != null) {
      sources.close();
    }
  }

  @Override
  public boolean hasWork(Engine engine) {
    return engine.wantsToTransmit();
  }

  @Override
  public boolean transmit(Engine engine) {
    if (direct != null && direct.isDelivering()) {
      return false;
    }
    boolean any = false;
    for (int batch = 0; batch < BATCHES_PER_CALL; batch++) {
      if (out.isEmpty()) {
        engine.transmit(out);
      }
      boolean sent = !out.isEmpty() && flush(engine);
      sources.onFlushed();
      if (!sent) {
        break;
      }
      any = true;
    }
    return any;
  }

  @SuppressWarnings("ReferenceEquality")
  private boolean flush(Engine engine) {
    while (!out.isEmpty()) {
      int first = out.firstTrain();
      Route route = out.route(first);
      Sender sender = senderOf(route);
      if (!sender.source.equals(route.source())) {
        route.sendFailed(
            "it no longer has the address " + route.source().toAddress().getHostAddress());
        engine.counters().add(Counter.SEND_ERRORS, out.packets(first));
        out.taken(1);
        continue;
      }
      if (route.isDirect()) {
        if (engine.isBusy() || !deliver()) {
          return false;
        }
        continue;
      }
      SourceSocket from = socketOf(first);
      int end = first + 1;
      while (end < out.endTrain()
          && out.route(end).gidIndex() == route.gidIndex()
          && !out.route(end).isDirect()
          && socketOf(end) == from) {
        end++;
      }
      EngineCounters counters = engine.counters();
      long packets = counters.get(Counter.PACKETS_SENT);
      long bytes = counters.get(Counter.BYTES_SENT);
      int done = sender.trains.send(out, first, end, from, counters);
      sender.row.countSent(
          counters.get(Counter.PACKETS_SENT) - packets, counters.get(Counter.BYTES_SENT) - bytes);
      if (from != null) {
        from.peer.onSent(from, out.offset(end - 1) + out.length(end - 1) - out.offset(first));
      }
      engine.sent(out, first, first + done, from == null ? port.udpPort() : from.port());
      out.taken(done);
      if (done < end - first) {
        return false;
      }
    }
    return true;
  }

  /**
   * Delivers the next trains, as far as they are for the direct path. False if some have to wait.
   */
  private boolean deliver() {
    int first = out.firstTrain();
    int end = first;
    while (end < out.endTrain() && out.route(end).isDirect()) {
      end++;
    }
    int done = requireNonNull(direct).deliver(first, end);
    for (int train = first; train < first + done; train++) {
      Route route = out.route(train);
      table.row(route.gidIndex()).countSent(out.packets(train), out.length(train));
      table.row(route.directGidIndex()).countReceived(out.packets(train), out.length(train));
    }
    out.taken(done);
    return done == end - first;
  }

  @SuppressWarnings("ReferenceEquality")
  private Sender senderOf(Route route) {
    SocketTable.Row row = table.row(route.gidIndex());
    Sender sender = senders[route.gidIndex()];
    if (sender == null || sender.row != row) {
      sender = new Sender(row, row.socket.address().gid(), row.socket.newSender(port));
      senders[route.gidIndex()] = sender;
    }
    return sender;
  }

  private @Nullable SourceSocket socketOf(int train) {
    return mostSockets == 0 ? null : sources.socketOf(out.route(train));
  }

  @Override
  public boolean isBackedUp() {
    return !out.isEmpty();
  }
}
