package io.verbena.cm;

import io.verbena.link.PortShare;
import io.verbena.packet.mad.IpCmHeader;
import io.verbena.spi.VerbsErrors;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The listeners of one of librdmacm's port spaces.
 *
 * @param <R> the kind of request that they take
 */
public final class CmPortSpace<R> {
  private static final int FIRST_EPHEMERAL_PORT = 32768;

  private final RandomGenerator random;
  private final PortShare share;
  private final IpCmHeader services;
  private final Consumer<R> refuse;
  private final Map<Integer, CmListener<R>> listeners = new HashMap<>();

  CmPortSpace(RandomGenerator random, PortShare share, IpCmHeader services, Consumer<R> refuse) {
    this.share = share;
    this.services = services;
    this.random = random;
    this.refuse = refuse;
  }

  /** Starts listening, or returns null if the port is taken. Port 0 picks a free one. */
  public @Nullable CmListener<R> listen(int number, Runnable changed) {
    int chosen =
        number == 0 ? freePort(this::claim) : VerbsErrors.checkRange("port", number, 0, 65535);
    if (listeners.containsKey(chosen) || !claim(chosen)) {
      return null;
    }
    CmListener<R> listener = new CmListener<>(chosen, changed, this::unbind, refuse);
    listeners.put(chosen, listener);
    return listener;
  }

  private void unbind(CmListener<R> listener) {
    if (listeners.remove(listener.port(), listener)) {
      release(listener.port());
    }
  }

  /** Keeps the host's other processes off a port. False if one of them listens there. */
  public boolean claim(int port) {
    return share.claim((int) services.serviceId(port));
  }

  /** Lets another process have a port. Until one takes it, its requests still come here. */
  public void release(int port) {
    share.release((int) services.serviceId(port));
  }

  @Nullable CmListener<R> get(int port) {
    return listeners.get(port);
  }

  int freePort() {
    return freePort(_ -> true);
  }

  private int freePort(IntPredicate usable) {
    int start = random.nextInt(FIRST_EPHEMERAL_PORT);
    return IntStream.range(0, FIRST_EPHEMERAL_PORT)
        .map(step -> FIRST_EPHEMERAL_PORT + (start + step) % FIRST_EPHEMERAL_PORT)
        .filter(candidate -> !listeners.containsKey(candidate) && usable.test(candidate))
        .findFirst()
        .orElseThrow(() -> VerbsErrors.exhausted("Every port from 32768 up has a listener."));
  }

  void closeAll() {
    List.copyOf(listeners.values()).forEach(CmListener::close);
  }
}
