package io.verbena.netty;

import static java.util.Objects.requireNonNull;

import io.netty.channel.socket.DatagramChannelConfig;
import io.verbena.netty.RegisteredPool.Block;
import io.verbena.verbs.AddressHandle;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.DatagramService;
import io.verbena.verbs.Device;
import io.verbena.verbs.Gid;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.SendRequest;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.SequencedMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds the queue pairs behind addresses, as ARP finds neighbours: a few datagrams wait for each
 * look-up, and hold up no others. An answer is used while it is asked for anew, so that a peer
 * which has restarted is found again.
 */
final class DatagramPeers {
  private static final int MOST_PEERS = 4096;
  private static final int MOST_WAITING = 1024;
  private static final int MOST_LOOK_UPS = 256;
  private static final long FRESH_NANOS = TimeUnit.SECONDS.toNanos(2);

  /** A request that lacks its destination, and the payload that it is to get. */
  record Datagram(SendRequest request, Block block, int length) {}

  /** Its handle closes when neither its peer nor a posted datagram uses it. */
  private record Target(AddressHandle handle, int queuePairNumber, int qkey, AtomicInteger users) {
    Target(AddressHandle handle, int queuePairNumber, int qkey) {
      this(handle, queuePairNumber, qkey, new AtomicInteger(1));
    }
  }

  private record Answer(Peer peer, @Nullable Target target, @Nullable Throwable failure) {}

  private static final class Peer {
    final InetSocketAddress address;
    final List<Datagram> waiting = new ArrayList<>(0);
    @Nullable Target target;
    long askedAt;

    Peer(InetSocketAddress address) {
      this.address = address;
    }
  }

  private final DatagramPort port;
  private final Device device;
  private final DatagramChannelConfig config;
  private final SequencedMap<InetSocketAddress, Peer> known = new LinkedHashMap<>(16, 0.75f, true);
  private final Map<InetSocketAddress, Peer> asked = new HashMap<>();
  private final Queue<Answer> answers = new ConcurrentLinkedQueue<>();
  private int waiting;
  private volatile boolean released;
  private BiConsumer<InetSocketAddress, Throwable> onUnreachable = (_, _) -> {};

  DatagramPeers(DatagramPort port, DatagramChannelConfig config) {
    this.port = port;
    this.device = port.resources.device();
    this.config = config;
  }

  void onUnreachable(BiConsumer<InetSocketAddress, Throwable> listener) {
    onUnreachable = listener;
  }

  /** Takes over a datagram, even if this throws. */
  void send(InetSocketAddress address, Datagram datagram) throws SocketException {
    Peer peer = known.get(address);
    if (peer == null) {
      peer = asked.containsKey(address) ? asked.get(address) : new Peer(address);
    }
    boolean stale = peer.target == null || device.clockNanos() - peer.askedAt > FRESH_NANOS;
    if (stale && asked.size() < MOST_LOOK_UPS && asked.putIfAbsent(address, peer) == null) {
      ask(peer);
    }
    if (peer.target != null) {
      post(peer.target, datagram);
    } else if (waiting < MOST_WAITING && asked.containsKey(address)) {
      waiting++;
      peer.waiting.add(datagram);
    } else {
      datagram.block().free();
      throw new SocketException(
          "Too many datagrams wait for their peers to be found, so that to "
              + address
              + " is dropped.");
    }
  }

  private void post(Target target, Datagram datagram) {
    SendRequest request =
        datagram.request().to(target.handle(), target.queuePairNumber(), target.qkey());
    PostedSends.Callback free = port.sends.attach(request, datagram.block(), datagram.length());
    target.users().incrementAndGet();
    port.sends.add(
        request,
        failure -> {
          free.done(failure);
          letGo(target);
        });
  }

  private void letGo(@Nullable Target target) {
    if (target != null && target.users().decrementAndGet() == 0) {
      var _ = device.callAsync(Executors.callable(target.handle()::close));
    }
  }

  private void setTarget(Peer peer, @Nullable Target target) {
    letGo(peer.target);
    peer.target = target;
  }

  private void ask(Peer peer) {

    var _ =
        device
            .callAsync(() -> find(peer.address))
            .whenComplete(
                (target, failure) -> {
                  answers.add(new Answer(peer, target, failure));
                  if (released) {
                    dropAnswers();
                  } else {
                    port.wakeFromAnyThread();
                  }
                });
  }

  private Target find(InetSocketAddress address) throws IOException {
    if (address.getAddress().isMulticastAddress()) {
      AddressVector path =
          AddressVector.to(Gid.of(address.getAddress()))
              .withHopLimit(config.getTimeToLive())
              .withTrafficClass(config.getTrafficClass());
      return new Target(
          device.defaultDomain().createAddressHandle(path),
          QueuePair.MULTICAST,
          DatagramService.RDMA_CM_QKEY);
    }
    DatagramService service =
        device.lookUp(
            DefaultDevices.destination(device, address),
            new ConnectOptions().trafficClass(config.getTrafficClass()));
    AddressHandle handle = device.defaultDomain().createAddressHandle(service.path());
    return new Target(handle, service.queuePairNumber(), service.qkey());
  }

  /** Sends or drops what waited for the look-ups that have ended. */
  void takeAnswers() {
    for (Answer answer = answers.poll(); answer != null; answer = answers.poll()) {
      Peer peer = answer.peer();
      Target target = answer.target();
      asked.remove(peer.address);
      setTarget(peer, target);
      peer.askedAt = device.clockNanos();
      waiting -= peer.waiting.size();
      if (target == null) {
        known.remove(peer.address);
        peer.waiting.forEach(datagram -> datagram.block().free());
        peer.waiting.clear();
        onUnreachable.accept(peer.address, requireNonNull(answer.failure()));
      } else {
        known.put(peer.address, peer);
        peer.waiting.forEach(datagram -> post(target, datagram));
        peer.waiting.clear();
      }
      if (known.size() > MOST_PEERS) {
        setTarget(known.pollFirstEntry().getValue(), null);
      }
    }
  }

  boolean hasWaiting() {
    return waiting > 0;
  }

  void release() {
    released = true;
    asked.values().forEach(peer -> peer.waiting.forEach(datagram -> datagram.block().free()));
    known.values().forEach(peer -> setTarget(peer, null));
    dropAnswers();
  }

  private void dropAnswers() {
    for (Answer answer = answers.poll(); answer != null; answer = answers.poll()) {
      letGo(answer.target());
    }
  }
}
