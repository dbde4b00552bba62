package io.verbena.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.sim.SimulatedNetwork;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.Device;
import io.verbena.verbs.VerbsException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;

/** A test with two devices on a simulated network. */
public abstract class Simulated {
  protected final SimulatedNetwork network = new SimulatedNetwork(11);
  protected final Device near = network.addDevice();
  protected final Device far = network.addDevice();

  @AfterEach
  void closeNetwork() {
    network.close();
  }

  protected void settle() throws InterruptedException {
    network.sleep(Duration.ofMillis(1));
  }

  protected static void assertInvalid(ThrowingCallable verb, String... words) {
    assertRefused(VerbsException.Reason.INVALID, verb, words);
  }

  protected static void assertRefused(
      VerbsException.Reason reason, ThrowingCallable verb, String... words) {
    assertThatThrownBy(verb)
        .isInstanceOfSatisfying(VerbsException.class, e -> assertThat(e.reason()).isEqualTo(reason))
        .hasMessageContainingAll(words);
  }

  /** The events of a device so far. */
  protected static List<AsyncEvent.Type> events(Device device) throws InterruptedException {
    List<AsyncEvent.Type> types = new ArrayList<>();
    Optional<AsyncEvent> event = device.nextEvent(Duration.ZERO);
    while (event.isPresent()) {
      types.add(event.get().type());
      event = device.nextEvent(Duration.ZERO);
    }
    return types;
  }
}
