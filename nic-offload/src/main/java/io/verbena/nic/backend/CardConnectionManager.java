package io.verbena.nic.backend;

import static io.verbena.nic.abi.IbvConstants.RDMA_CM_EVENT_CONNECT_REQUEST;
import static io.verbena.nic.abi.IbvConstants.RDMA_PS_UDP;
import static io.verbena.nic.abi.RdmaLibrary.RDMACM;
import static java.util.Objects.requireNonNull;

import io.verbena.linux.NativeMemory;
import io.verbena.loop.ThreadParking;
import io.verbena.nic.abi.RdmaCmStructs;
import io.verbena.spi.VerbsErrors;
import io.verbena.wait.WaitQueue;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** A device's part of the kernel's connection manager. It loads librdmacm when first used. */
final class CardConnectionManager {
  /** How long closing waits for peers to confirm that they were told. */
  private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final CardDevice device;
  private final Map<Long, RdmaCmId> ids = new ConcurrentHashMap<>();
  private final WaitQueue emptied = new WaitQueue();
  private long channel;

  CardConnectionManager(CardDevice device) {
    this.device = device;
  }

  /** Makes an identifier in a port space. */
  RdmaCmId create(int space, WaitQueue signal) {
    synchronized (device.lock) {
      device.checkUsable();
      if (channel == 0) {
        channel =
            RDMACM
                .call("rdma_create_event_channel")
                .pointer("open the connection manager (is rdma_ucm loaded?)");
        device.watcher.watch(RdmaCmStructs.EventChannel.FD.getInt(channel), this::readEvents);
      }
      try (Arena arena = Arena.ofConfined()) {
        long made = arena.allocate(ValueLayout.JAVA_LONG).address();
        RDMACM.call("rdma_create_id", channel, made, 0, space).check("make an identifier");
        return adopt(NativeMemory.pointerAt(made), space == RDMA_PS_UDP, signal);
      }
    }
  }

  private RdmaCmId adopt(long pointer, boolean datagram, WaitQueue signal) {
    RdmaCmId id = new RdmaCmId(device, pointer, datagram, signal);
    ids.put(pointer, id);
    return id;
  }

  void forget(RdmaCmId id) {
    ids.remove(id.pointer);
    emptied.wakeAll();
  }

  CardListenBacklog listen(int space, int port) throws IOException {
    VerbsErrors.checkRange("port", port, 0, 65535);
    synchronized (device.lock) {
      RdmaCmId id = create(space, new WaitQueue());
      try {
        return CardListenBacklog.open(id, port);
      } catch (IOException | RuntimeException e) {
        id.destroy();
        throw e;
      }
    }
  }

  /** Each event is acknowledged at once, since an identifier with an open one cannot go. */
  private void readEvents() {
    try (Arena arena = Arena.ofConfined()) {
      long into = arena.allocate(ValueLayout.JAVA_LONG).address();
      synchronized (device.lock) {
        if ((int) RDMACM.call("rdma_get_cm_event", channel, into).value() != 0) {
          return;
        }
        long event = NativeMemory.pointerAt(into);
        long pointer = RdmaCmStructs.Event.ID.get(event);
        boolean request = RdmaCmStructs.Event.TYPE.get(event) == RDMA_CM_EVENT_CONNECT_REQUEST;
        RdmaCmId subject =
            requireNonNull(ids.get(request ? RdmaCmStructs.Event.LISTEN_ID.get(event) : pointer));
        RdmaCmEvent copy = RdmaCmEvent.read(device, event, subject.datagram);
        RDMACM.call("rdma_ack_cm_event", event);
        if (request) {
          requireNonNull(subject.backlog)
              .offer(adopt(pointer, subject.datagram, new WaitQueue()), copy);
        } else {
          subject.onEvent(copy);
        }
      }
    }
  }

  /** Closes listeners, gives up what is under way, and tells peers. Under the device's lock. */
  void shutDown() {
    ids.values().forEach(RdmaCmId::disconnect);
  }

  void linger() {
    try {
      ThreadParking.park(emptied, ids::isEmpty, LINGER_NANOS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Called under the device's lock, once its thread has ended. */
  void close() {
    ids.values().forEach(RdmaCmId::destroy);
    if (channel != 0) {
      RDMACM.call("rdma_destroy_event_channel", channel);
    }
  }
}
