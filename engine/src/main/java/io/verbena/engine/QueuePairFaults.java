package io.verbena.engine;

import io.verbena.fault.FaultInjector;
import io.verbena.fault.FaultRule;
import io.verbena.link.InboundPacket;
import io.verbena.link.OutboundBatch;
import io.verbena.link.PacketBuffer;
import io.verbena.link.Route;
import io.verbena.packet.header.Packet;
import io.verbena.verbs.Gid;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Stands between one queue pair and its engine while faults are injected. It works on packets, both
 * ways, before any link sees them: so faults are the same on the direct path as on a socket, and no
 * other queue pair's packets are touched.
 */
public final class QueuePairFaults extends PacketSender {
  /** What an engine's faulty queue pairs share. An engine makes it on first use. */
  static final class Scratch {
    final OutboundBatch out = new OutboundBatch();
    final InboundPacket inbound = new InboundPacket(PacketBuffer.allocate(Packet.MAX_LENGTH));
    final Packet packet = new Packet();
  }

  @SuppressWarnings("ArrayRecordComponent")
  private record Outbound(Route route, byte[] bytes) {}

  private final Engine engine;
  private final Consumer<InboundPacket> deliver;
  private final FaultInjector sending;
  private final FaultInjector receiving;
  private final ArrayDeque<Outbound> ready = new ArrayDeque<>();
  private volatile List<FaultRule> rules = List.of();

  /**
   * Makes the faults of a program's {@code ordinal} queue pair, which takes late packets by {@code
   * deliver}.
   */
  public QueuePairFaults(Engine engine, long ordinal, Consumer<InboundPacket> deliver) {
    this.engine = engine;
    this.deliver = deliver;
    sending = new FaultInjector(engine.timers(), true, ordinal);
    receiving = new FaultInjector(engine.timers(), false, ordinal);
  }

  public List<FaultRule> rules() {
    return rules;
  }

  public void setRules(List<FaultRule> changed) {
    rules = List.copyOf(changed);
  }

  /** The first rule that concerns a peer, if any does. */
  public @Nullable FaultRule ruleFor(Gid peer) {
    for (FaultRule rule : rules) {
      if (rule.concerns(peer)) {
        return rule;
      }
    }
    return null;
  }

  /**
   * Returns whether the queue pair is to take a packet now.
   *
   * @param sender the faults of its sender, if that is on this device. No rule applies twice.
   */
  public boolean admits(InboundPacket inbound, @Nullable QueuePairFaults sender) {
    Gid source = inbound.source();
    return receiving.admits(
        rules,
        rule ->
            rule.concerns(source)
                && !(sender != null
                    && sender.rules.contains(rule)
                    && rule.concerns(inbound.destination())),
        inbound.packet().length(),
        () -> {
          Consumer<InboundPacket> saved = inbound.save();
          return () -> {
            saved.accept(engine.faultScratch().inbound);
            deliver.accept(engine.faultScratch().inbound);
          };
        });
  }

  /** Gives the queue pair's sender its turn, in a batch of its own, and passes on what survives. */
  boolean transmit(PacketSender sender, OutboundBatch out) {
    boolean more = true;
    if (ready.isEmpty()) {
      OutboundBatch own = engine.faultScratch().out;
      own.rewind(0);
      more = sender.transmit(own);
      for (int train = 0; train < own.endTrain(); train++) {
        for (int at = 0; at < own.length(train); at += own.packetLength(train)) {
          byte[] bytes = new byte[Math.min(own.packetLength(train), own.length(train) - at)];
          own.buffer().bytes().get(own.offset(train) + at, bytes);
          send(new Outbound(own.route(train), bytes));
        }
      }
    }
    if (transmit(out)) {
      engine.schedule(this);
    }
    return more;
  }

  private void send(Outbound packet) {
    Runnable later =
        () -> {
          ready.add(packet);
          engine.schedule(this);
        };
    if (sending.admits(
        rules,
        rule -> rule.concerns(packet.route.destination()),
        packet.bytes.length,
        () -> later)) {
      ready.add(packet);
    }
  }

  @Override
  protected boolean transmit(OutboundBatch out) {
    Packet view = engine.faultScratch().packet;
    while (!ready.isEmpty() && out.hasRoom()) {
      Outbound next = ready.remove();
      view.parse(ByteBuffer.wrap(next.bytes), 0, next.bytes.length);
      Packet added = out.add(next.route, view.opcode(), view.payloadLength(), 0, 0, 0, 0);
      out.buffer().bytes().put(added.offset(), next.bytes);
    }
    return !ready.isEmpty();
  }
}
