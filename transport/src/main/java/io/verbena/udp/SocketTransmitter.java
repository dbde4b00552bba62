package io.verbena.udp;

import io.verbena.engine.Engine;
import io.verbena.link.OutboundBatch;
import io.verbena.linux.Libc;
import io.verbena.loop.LoopTransmitter;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.IoMode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Moves one engine's trains to the device's sockets. Used inside that engine. */
final class SocketTransmitter implements LoopTransmitter {
  /** Bounds one call, so that a sender also gets round to its ACKs. */
  private static final int BATCHES_PER_CALL = 2;

  private static final int MOST_SOURCE_SOCKETS = 512;

  private final TrainSender[] senders;
  private final int udpPort;
  private final boolean trains;
  private final int mostSockets;

  @SuppressWarnings("NullAway.Init") // Set by start(), before any other call.
  private SourceSocketPool sources;

  private final OutboundBatch out = new OutboundBatch();

  SocketTransmitter(List<RoceSocket> sockets, IoMode io, DeviceOptions options) {
    senders = sockets.stream().map(RoceSocket::newSender).toArray(TrainSender[]::new);
    udpPort = sockets.getFirst().udpPort();
    trains = options.trains() && sockets.stream().allMatch(RoceSocket::canSendTrains);
    if (!trains) {
      out.disableTrains();
    }
    mostSockets =
        io == IoMode.NIO
            ? 0
            : (int) Math.min(MOST_SOURCE_SOCKETS, Libc.softLimit(Libc.RLIMIT_NOFILE) / 8)
                / options.eventLoops();
  }

  @Override
  public void start(Engine engine) {
    sources = new SourceSocketPool(engine, senders, trains, mostSockets);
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
      int gidIndex = out.route(first).gidIndex();
      SourceSocket from = socketOf(first);
      int end = first + 1;
      while (end < out.endTrain()
          && out.route(end).gidIndex() == gidIndex
          && socketOf(end) == from) {
        end++;
      }
      int done = senders[gidIndex].send(out, first, end, from, engine.counters());
      if (from != null) {
        from.peer.onSent(from, out.offset(end - 1) + out.length(end - 1) - out.offset(first));
      }
      engine.sent(out, first, first + done, from == null ? udpPort : from.port());
      out.taken(done);
      if (done < end - first) {
        return false;
      }
    }
    return true;
  }

  private @Nullable SourceSocket socketOf(int train) {
    return mostSockets == 0 ? null : sources.socketOf(out.route(train));
  }

  @Override
  public boolean isBackedUp() {
    return !out.isEmpty();
  }
}
