package io.verbena.reuseport;

import static io.verbena.linux.Errno.EADDRINUSE;
import static io.verbena.linux.Errno.EAGAIN;
import static io.verbena.linux.Errno.ECONNREFUSED;

import io.verbena.link.PortShare;
import io.verbena.linux.EpollSet;
import io.verbena.linux.Libc;
import io.verbena.linux.SeqpacketSockets;
import java.net.BindException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/**
 * The Unix sockets between the members of a {@link PortGroup}. A member holds its slot by listening
 * on the slot's abstract name, which its death frees. It sends on the connections that it has made,
 * and reads those that it has accepted.
 */
final class MemberSockets {
  static final int MESSAGE_BYTES = 72 << 10;
  private static final int SLOTS = (1 << PortShare.SLOT_BITS) - 2;
  private static final int NONE = -1;

  /** Takes what other members send, by the connection that it came on. */
  interface Listener {
    void onMessage(int connection, ByteBuffer message);

    void onClosed(int connection);

    /** Something has failed for now, and {@link #retry} is to be called later. */
    void onFailure();

    /** What each member has to have the latest of. */
    ByteBuffer state();
  }

  private final SeqpacketSockets sockets = new SeqpacketSockets(MESSAGE_BYTES);
  private final EpollSet watcher;
  private final Listener listener;
  private final int udpPort;
  private final int[] outgoing = new int[SLOTS + 1];
  private final Set<Integer> incoming = new HashSet<>();

  /** Slots that may have a member, though a full backlog or a lack of descriptors hid it. */
  private final Set<Integer> unreached = new HashSet<>();

  private boolean accepting = true;
  private int listening = NONE;
  private int slot;

  MemberSockets(int udpPort, EpollSet watcher, Listener listener) throws BindException {
    this.udpPort = udpPort;
    this.watcher = watcher;
    this.listener = listener;
    Arrays.fill(outgoing, NONE);
    // A random slot keeps queue pair numbers hard to guess, and a dead member's from coming back.
    int first = new SecureRandom().nextInt(SLOTS);
    for (int tried = 0; tried < SLOTS && listening < 0; tried++) {
      slot = 1 + (first + tried) % SLOTS;
      listening = sockets.listen(nameOf(udpPort, slot));
    }
    if (listening < 0) {
      throw new BindException(
          listening == -EADDRINUSE
              ? "%d devices of this user share UDP port %d, which is the limit. Close one."
                  .formatted(SLOTS, udpPort)
              : "Cannot open a Unix socket: " + Libc.describe(-listening) + ".");
    }
    Libc.setNonBlocking(listening);
    watcher.watch(listening, EpollSet.READABLE, _ -> accept());
  }

  private static String nameOf(int udpPort, int slot) {
    return "verbena-port-1/%s/%s/%s"
        .formatted(Integer.toUnsignedString(Libc.user()), udpPort, slot);
  }

  /** Whether a process of this user shares a port. */
  static boolean anyOn(int udpPort) {
    SeqpacketSockets sockets = new SeqpacketSockets();
    for (int slot = 1; slot <= SLOTS; slot++) {
      int fd = connect(sockets, udpPort, slot);
      Libc.close(fd);
      if (fd >= 0) {
        return true;
      }
    }
    return false;
  }

  private static int connect(SeqpacketSockets sockets, int udpPort, int slot) {
    return ifOurs(sockets, sockets.connectWithoutWaiting(nameOf(udpPort, slot)));
  }

  /** Any user can take an abstract name, or connect to one. */
  private static int ifOurs(SeqpacketSockets sockets, int fd) {
    if (fd < 0 || sockets.peerOf(fd).uid() == Libc.user()) {
      return fd;
    }
    Libc.close(fd);
    return -ECONNREFUSED;
  }

  int slot() {
    return slot;
  }

  void connectToAll() {
    IntStream.rangeClosed(1, SLOTS).forEach(this::connectTo);
  }

  void connectTo(int other) {
    if (other == slot || other < 1 || other > SLOTS || outgoing[other] != NONE) {
      return;
    }
    int fd = connect(sockets, udpPort, other);
    unreached.remove(other);
    if (fd >= 0) {
      outgoing[other] = fd;
      watcher.watch(fd, 0, events -> onOutgoing(other, events));
      sendState(other);
    } else if (fd != -ECONNREFUSED) {
      unreached.add(other);
      listener.onFailure();
    }
  }

  void retry() {
    if (!accepting) {
      accepting = true;
      watcher.change(listening, EpollSet.READABLE);
    }
    List.copyOf(unreached).forEach(this::connectTo);
  }

  private void onOutgoing(int other, int events) {
    if ((events & EpollSet.BROKEN) == 0) {
      sendState(other);
      return;
    }
    close(outgoing[other]);
    outgoing[other] = NONE;
    connectTo(other);
    listener.onClosed(NONE);
  }

  boolean reaches(int other) {
    return other >= 1 && other <= SLOTS && outgoing[other] != NONE;
  }

  /** How many other members there may be. */
  int others() {
    return unreached.size() + (int) Arrays.stream(outgoing).filter(fd -> fd != NONE).count();
  }

  void sendStateToAll() {
    IntStream.rangeClosed(1, SLOTS).filter(this::reaches).forEach(this::sendState);
  }

  /** A member that is stopped gets the state of that time when it reads again. */
  private void sendState(int other) {
    watcher.change(outgoing[other], send(other, listener.state()) ? 0 : EpollSet.WRITABLE);
  }

  /** Sends what is before the position of a heap buffer. */
  @SuppressWarnings("ByteBufferBackingArray") // Every caller allocates the whole buffer.
  boolean send(int other, ByteBuffer message) {
    return sockets.send(outgoing[other], message.array(), message.position(), NONE);
  }

  /** Runs a step while no other member has any of some names. False at once if one has. */
  boolean whileHolding(List<String> names, BooleanSupplier step) {
    List<Integer> held = new ArrayList<>();
    try {
      for (String name : names) {
        held.add(sockets.listen(nameOf(udpPort, 0) + "/" + name));
        if (held.getLast() == -EADDRINUSE) {
          return false;
        }
      }
      return step.getAsBoolean();
    } finally {
      held.forEach(Libc::close);
    }
  }

  /** Takes the connections of members that have just joined. */
  void acceptAll() {
    for (int count = 0; count < SLOTS && accepting; count++) {
      if (!accept()) {
        return;
      }
    }
  }

  /** Returns whether a connection was waiting. */
  private boolean accept() {
    int fd = ifOurs(sockets, Libc.call("accept4", listening, 0, 0, Libc.O_CLOEXEC));
    if (fd >= 0) {
      incoming.add(fd);
      watcher.watch(fd, EpollSet.READABLE, _ -> read(fd));
    } else if (fd != -ECONNREFUSED && fd != -EAGAIN) {
      accepting = false;
      watcher.change(listening, 0);
      listener.onFailure();
    }
    return fd != -EAGAIN;
  }

  /** Takes what the members have sent, without waiting for the conductor to notice it. */
  void readAll() {
    List.copyOf(incoming).forEach(this::read);
  }

  private void read(int fd) {
    for (int count = 0; count < 64; count++) {
      SeqpacketSockets.Message message = sockets.receive(fd, SeqpacketSockets.DONT_WAIT);
      if (message == null) {
        return;
      }
      message.descriptors().forEach(Libc::close);
      if (!message.bytes().hasRemaining()) {
        incoming.remove(fd);
        close(fd);
        listener.onClosed(fd);
        return;
      }
      listener.onMessage(fd, message.bytes().order(ByteOrder.BIG_ENDIAN));
    }
  }

  private void close(int fd) {
    watcher.forget(fd);
    Libc.close(fd);
  }

  void close() {
    Libc.close(listening);
    incoming.forEach(Libc::close);
    Arrays.stream(outgoing).forEach(Libc::close);
  }
}
