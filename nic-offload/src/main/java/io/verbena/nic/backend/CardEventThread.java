package io.verbena.nic.backend;

import static io.verbena.linux.Libc.F_SETFL;
import static io.verbena.linux.Libc.O_NONBLOCK;
import static io.verbena.linux.Libc.POLLIN;
import static io.verbena.nic.abi.RdmaLibrary.VERBS;

import io.verbena.linux.Libc;
import io.verbena.linux.NativeMemory;
import io.verbena.nic.abi.CallResult;
import io.verbena.nic.abi.IbvStructs;
import io.verbena.nic.abi.RdmaCmStructs.PollFd;
import io.verbena.verbs.AsyncEvent;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** A device's one thread. It sleeps until the kernel has an event, and hands that to its object. */
final class CardEventThread {
  private static final int MAX_DESCRIPTORS = 4;

  private record Source(int descriptor, Runnable reader) {}

  /** The completion channel of all the device's queues. */
  final long channel;

  private final CardDevice device;
  private final int wakeUp;
  private final List<Source> sources = new CopyOnWriteArrayList<>();
  private final MemorySegment scratch = Arena.ofAuto().allocate(64, Long.BYTES);
  private final Thread thread;
  private volatile boolean stopped;

  CardEventThread(CardDevice device) {
    this.device = device;
    long context = device.card.context;
    channel = VERBS.call("ibv_create_comp_channel", context).pointer("make a completion channel");
    wakeUp = Libc.call("eventfd", 0, Libc.O_CLOEXEC);
    if (wakeUp < 0) {
      VERBS.call("ibv_destroy_comp_channel", channel);
      throw CallResult.refusal("make an eventfd", -wakeUp);
    }
    thread = Thread.ofPlatform().name("verbena-" + device.card.name).daemon().unstarted(this::run);
  }

  void start() {
    watch(wakeUp, () -> Libc.call("eventfd_read", wakeUp, scratch.address()));
    watch(IbvStructs.CompChannel.FD.getInt(channel), this::readCompletionEvents);
    watch(IbvStructs.Context.ASYNC_FD.getInt(device.card.context), this::readAsyncEvents);
    thread.start();
  }

  /** Has {@code reader} take what is there, whenever a descriptor has something. */
  void watch(int descriptor, Runnable reader) {
    Libc.call("fcntl", descriptor, F_SETFL, O_NONBLOCK);
    sources.add(new Source(descriptor, reader));
    Libc.call("eventfd_write", wakeUp, 1);
  }

  private void run() {
    try (Arena arena = Arena.ofConfined()) {
      long size = PollFd.STRUCT.size();
      long set = arena.allocate(MAX_DESCRIPTORS * size, Long.BYTES).address();
      while (!stopped) {
        int count = sources.size();
        for (int index = 0; index < count; index++) {
          PollFd.FD.set(set + index * size, sources.get(index).descriptor());
          PollFd.EVENTS.set(set + index * size, POLLIN);
          PollFd.REVENTS.set(set + index * size, 0);
        }
        Libc.call("poll", set, count, -1);
        for (int index = 0; index < count; index++) {
          long events = PollFd.REVENTS.get(set + index * size);
          if (events != 0) {
            sources.get(index).reader().run();
          }
          if ((events & ~POLLIN) != 0) {
            fail("its kernel driver has let go of it.");
            return;
          }
        }
      }
    } catch (RuntimeException e) {
      fail(e.toString());
    }
  }

  private void fail(String cause) {
    if (device.isUsable()) {
      String why = device.card.name + " has failed, and has to be closed: " + cause;
      device.events.add(AsyncEvent.Type.DEVICE_FATAL, device, why);
      device.stop(why);
    }
  }

  // An object is looked up before its event is acknowledged, since until then it cannot go.

  private void readCompletionEvents() {
    long into = scratch.address();
    while ((int) VERBS.call("ibv_get_cq_event", channel, into, into + Long.BYTES).value() == 0) {
      long pointer = NativeMemory.pointerAt(into);
      IbvObject subject = device.resources.get(pointer);
      VERBS.call("ibv_ack_cq_events", pointer, 1);
      if (subject instanceof CardCompletionQueue queue) {
        queue.notifications.onEvent();
      }
    }
  }

  private void readAsyncEvents() {
    long event = scratch.address();
    while ((int) VERBS.call("ibv_get_async_event", device.card.context, event).value() == 0) {
      int code = IbvStructs.AsyncEvent.EVENT_TYPE.getInt(event);
      IbvObject subject = device.resources.get(IbvStructs.AsyncEvent.ELEMENT.get(event));
      boolean ofOurPort = IbvStructs.AsyncEvent.PORT_NUM.get(event) == device.port().number;
      VERBS.call("ibv_ack_async_event", event);
      String text = NativeMemory.stringAt(VERBS.call("ibv_event_type_str", code).value());
      IbvCodes.event(code).ifPresent(type -> dispatch(type, subject, ofOurPort, text));
    }
  }

  private void dispatch(
      AsyncEvent.Type type, @Nullable IbvObject subject, boolean ofOurPort, String text) {
    switch (type) {
      case DEVICE_FATAL -> fail(text + ".");
      case PORT_ACTIVE,
          PORT_ERROR,
          LID_CHANGE,
          PKEY_CHANGE,
          GID_CHANGE,
          SM_CHANGE,
          CLIENT_REREGISTER -> {
        if (ofOurPort) {
          device.port().readTables();
          device.events.add(type, device, device.port().name() + ": " + text + ".");
        }
      }
      default -> {
        if (subject instanceof CardQueuePair queuePair) {
          queuePair.onEvent(type, queuePair + ": " + text + ".");
        } else if (subject != null) {
          if (subject instanceof CardCompletionQueue queue) {
            queue.onOverrun();
          }
          device.events.add(type, subject, "A " + subject.kind + ": " + text + ".");
        }
      }
    }
  }

  /** Ends the thread. Called without the device's lock. */
  void stop() {
    stopped = true;
    Libc.call("eventfd_write", wakeUp, 1);
    boolean interrupted = false;
    while (thread.isAlive()) {
      try {
        thread.join();
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Called once the completion queues are gone. */
  void close() {
    VERBS.call("ibv_destroy_comp_channel", channel);
    Libc.close(wakeUp);
  }
}
