package io.verbena.cm;

import io.verbena.spi.VerbsErrors;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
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
  private final Consumer<R> refuse;
  private final Map<Integer, CmListener<R>> listeners = new HashMap<>();

  CmPortSpace(RandomGenerator random, Consumer<R> refuse) {
    this.random = random;
    this.refuse = refuse;
  }

  /** Starts listening, or returns null if the port is taken. Port 0 picks a free one. */
  public @Nullable CmListener<R> listen(int number, Runnable changed) {
    int chosen = number == 0 ? freePort() : VerbsErrors.checkRange("port", number, 0, 65535);
    if (listeners.containsKey(chosen)) {
      return null;
    }
    CmListener<R> listener =
        new CmListener<>(chosen, changed, closed -> listeners.remove(chosen, closed), refuse);
    listeners.put(chosen, listener);
    return listener;
  }

  @Nullable CmListener<R> get(int port) {
    return listeners.get(port);
  }

  int freePort() {
    int start = random.nextInt(FIRST_EPHEMERAL_PORT);
    return IntStream.range(0, FIRST_EPHEMERAL_PORT)
        .map(step -> FIRST_EPHEMERAL_PORT + (start + step) % FIRST_EPHEMERAL_PORT)
        .filter(candidate -> !listeners.containsKey(candidate))
        .findFirst()
        .orElseThrow(() -> VerbsErrors.exhausted("Every port from 32768 up has a listener."));
  }

  void closeAll() {
    List.copyOf(listeners.values()).forEach(CmListener::close);
  }
}
