package io.verbena.udp;

import io.verbena.engine.Engine;
import io.verbena.link.OutboundBatch;
import io.verbena.loop.LoopTransmitter;
import java.util.List;

/** Moves one engine's trains to the device's sockets. Used inside that engine. */
final class SocketTransmitter implements LoopTransmitter {
  /** Bounds one call, so that a sender also gets round to its ACKs. */
  private static final int BATCHES_PER_CALL = 2;

  private final TrainSender[] senders;
  private final int udpPort;
  private final OutboundBatch out = new OutboundBatch();

  SocketTransmitter(List<RoceSocket> sockets, boolean trains) {
    senders = sockets.stream().map(RoceSocket::newSender).toArray(TrainSender[]::new);
    udpPort = sockets.getFirst().udpPort();
    if (!trains || !sockets.stream().allMatch(RoceSocket::canSendTrains)) {
      out.disableTrains();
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
      if (out.isEmpty() || !flush(engine)) {
        break;
      }
      any = true;
    }
    return any;
  }

  private boolean flush(Engine engine) {
    while (!out.isEmpty()) {
      int first = out.firstTrain();
      int gidIndex = out.route(first).gidIndex();
      int end = first + 1;
      while (end < out.endTrain() && out.route(end).gidIndex() == gidIndex) {
        end++;
      }
      int done = senders[gidIndex].send(out, first, end, engine.counters());
      engine.sent(out, first, first + done, udpPort);
      out.taken(done);
      if (done < end - first) {
        for (int train = out.firstTrain(); train < out.endTrain(); train++) {
          out.route(train)
              .sendFailed(
                  "the socket's buffer was full, as when packets for dead hosts wait for ARP");
        }
        return false;
      }
    }
    return true;
  }

  @Override
  public boolean isBackedUp() {
    return !out.isEmpty();
  }
}
