package io.verbena.nic.backend;

import static io.verbena.nic.abi.Codes.RDMA_CM_EVENT_CONNECT_REQUEST;
import static io.verbena.nic.abi.Codes.RDMA_PS_UDP;
import static java.util.Objects.requireNonNull;

import io.verbena.engine.Refusal;
import io.verbena.nic.abi.Library;
import io.verbena.nic.abi.Rdma;
import io.verbena.nic.abi.Struct;
import io.verbena.wait.Signal;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** A device's part of the kernel's connection manager. It loads librdmacm when first used. */
final class Connections {
  /** How long closing waits for peers to confirm that they were told. */
  private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final CardDevice device;
  private final Map<Long, CmId> ids = new ConcurrentHashMap<>();
  private final Signal emptied = new Signal();
  private long channel;

  Connections(CardDevice device) {
    this.device = device;
  }

  /** Makes an identifier in a port space. */
  CmId create(int space, Signal signal) {
    synchronized (device.lock) {
      device.checkUsable();
      if (channel == 0) {
        channel =
            Library.RDMACM
                .call("rdma_create_event_channel")
                .pointer("open the connection manager (is rdma_ucm loaded?)");
        device.watcher.watch(Rdma.EventChannel.FD.getInt(channel), this::readEvents);
      }
      try (Arena arena = Arena.ofConfined()) {
        long made = arena.allocate(ValueLayout.JAVA_LONG).address();
        Library.RDMACM.call("rdma_create_id", channel, made, 0, space).check("make an identifier");
        return adopt(Struct.pointerAt(made), space == RDMA_PS_UDP, signal);
      }
    }
  }

  private CmId adopt(long pointer, boolean datagram, Signal signal) {
    CmId id = new CmId(device, pointer, datagram, signal);
    ids.put(pointer, id);
    return id;
  }

  void forget(CmId id) {
    ids.remove(id.pointer);
    emptied.raise();
  }

  Backlog listen(int space, int port) throws IOException {
    Refusal.checkRange("port", port, 0, 65535);
    synchronized (device.lock) {
      CmId id = create(space, new Signal());
      try {
        return Backlog.open(id, port);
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
        if ((int) Library.RDMACM.call("rdma_get_cm_event", channel, into).value() != 0) {
          return;
        }
        long event = Struct.pointerAt(into);
        long pointer = Rdma.Event.ID.get(event);
        boolean request = Rdma.Event.TYPE.get(event) == RDMA_CM_EVENT_CONNECT_REQUEST;
        CmId subject = requireNonNull(ids.get(request ? Rdma.Event.LISTEN_ID.get(event) : pointer));
        CmEvent copy = CmEvent.read(device, event, subject.datagram);
        Library.RDMACM.call("rdma_ack_cm_event", event);
        if (request) {
          requireNonNull(subject.backlog)
              .offer(adopt(pointer, subject.datagram, new Signal()), copy);
        } else {
          subject.onEvent(copy);
        }
      }
    }
  }

  /** Closes listeners, gives up what is under way, and tells peers. Under the device's lock. */
  void shutDown() {
    ids.values().forEach(CmId::disconnect);
  }

  void linger() {
    try {
      emptied.park(ids::isEmpty, LINGER_NANOS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Called under the device's lock, once its thread has ended. */
  void close() {
    ids.values().forEach(CmId::destroy);
    if (channel != 0) {
      Library.RDMACM.call("rdma_destroy_event_channel", channel);
    }
  }
}
