package io.verbena.fabric;

import io.verbena.fabric.node.FabricNode;
import io.verbena.fabric.udp.FabricLoop;
import io.verbena.loop.ThreadParking;
import io.verbena.mad.MadService;
import io.verbena.mad.RawMadAgent;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SmpFields;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.MadPort;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Gid;
import io.verbena.verbs.VerbsException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A subnet manager's port on a node of the soft fabric. */
final class NodeMadPort implements MadPort, RawMadAgent.Listener {
  /** Beyond this a MAD is dropped, as a kernel would drop it. */
  private static final int MAX_WAITING = 1 << 16;

  private final FabricLoop loop;
  private final FabricNode node;
  private final RawMadAgent agent;
  private final BlockingQueue<Received> inbox = new LinkedBlockingQueue<>(MAX_WAITING);

  NodeMadPort(FabricLoop loop, FabricNode node) {
    this.loop = loop;
    this.node = node;
    List<MadService.Topic> topics = new ArrayList<>();
    for (int method : SMP_METHODS) {
      topics.add(
          new MadService.Topic(SmpFields.DIRECTED_ROUTE, SmpFields.CLASS_VERSION, 0, method));
      topics.add(new MadService.Topic(SmpFields.LID_ROUTED, SmpFields.CLASS_VERSION, 0, method));
    }
    for (int method : SA_METHODS) {
      topics.add(new MadService.Topic(SaFields.MGMT_CLASS, SaFields.CLASS_VERSION, 0, method));
    }
    agent =
        loop.call(
            () -> {
              node.setIsSm(true);
              return new RawMadAgent(node.device().mads(), topics, this);
            });
  }

  @Override
  public long guid() {
    return node.identity().portGuid();
  }

  @Override
  public void send(byte[] message, MadPeer to, int timeoutMillis) {
    MadPeer.Global global = to.global();
    AddressVector path =
        global == null
            ? AddressVector.toLid(to.lid())
            : AddressVector.to(new Gid(global.prefix(), global.guid()))
                .withLid(to.lid())
                .withSourceGidIndex(global.gidIndex())
                .withTrafficClass(global.trafficClass());
    RawMadAgent.Peer peer =
        new RawMadAgent.Peer(
            path.withServiceLevel(to.sl()).withPathBits(to.pathBits()),
            to.queuePair(),
            to.pkeyIndex());
    try {
      loop.run(() -> agent.send(message, peer, TimeUnit.MILLISECONDS.toNanos(timeoutMillis), 0));
    } catch (VerbsException _) {
      // A message that cannot leave is as good as lost, and its sender has a deadline.
    }
  }

  @Override
  public boolean received(byte[] message, RawMadAgent.Peer from) {
    return inbox.offer(
        new Received(
            Arrays.copyOf(message, Math.max(message.length, Mad.LENGTH)), addressOf(from), false));
  }

  @Override
  public void timedOut(byte[] request, RawMadAgent.Peer to) {
    inbox.offer(new Received(request, addressOf(to), true));
  }

  private static MadPeer addressOf(RawMadAgent.Peer peer) {
    AddressVector path = peer.path();
    Gid gid = path.destination();
    MadPeer.Global global =
        path.isGlobal()
            ? new MadPeer.Global(
                gid.high(), gid.low(), path.sourceGidIndex().orElse(0), path.trafficClass(), 0)
            : null;
    return new MadPeer(
        path.lid(),
        peer.queuePair(),
        path.serviceLevel(),
        path.pathBits(),
        peer.pkeyIndex(),
        global);
  }

  @Override
  public @Nullable Received receive(int timeoutMillis) throws IOException {
    try {
      return inbox.poll(timeoutMillis, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      throw ThreadParking.interrupted("waiting for a MAD");
    }
  }

  @Override
  public void close() {
    loop.run(
        () -> {
          agent.close();
          node.setIsSm(false);
        });
  }
}
