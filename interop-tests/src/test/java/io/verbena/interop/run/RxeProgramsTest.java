package io.verbena.interop.run;

import io.verbena.interop.testbed.AgainstRxe;
import io.verbena.interop.testbed.Family;
import io.verbena.interop.testbed.Host;
import io.verbena.interop.testbed.Rxe;
import io.verbena.interop.testbed.Testbed;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The same program at both ends: one under {@code verbena run}, and one on Linux's rxe. */
@AgainstRxe
class RxeProgramsTest {
  @AutoClose private static Host host;

  static Stream<Dialogue> dialogues() {
    return Stream.of(Dialogues.pingpongs(), Dialogues.perftest(), List.of(Dialogues.rping()))
        .flatMap(List::stream);
  }

  @BeforeAll
  static void install(Testbed testbed) {
    host = testbed.host();
  }

  @AfterEach
  void endPrograms() {
    host.endPrograms();
  }

  @ParameterizedTest
  @MethodSource("dialogues")
  void verbenaServesRxe(Dialogue dialogue, Testbed testbed) {
    try (Rxe rxe = testbed.rxe(Family.IPV4)) {
      dialogue.hold(host, rxe);
    }
  }

  @ParameterizedTest
  @MethodSource("dialogues")
  void rxeServesVerbena(Dialogue dialogue, Testbed testbed) {
    try (Rxe rxe = testbed.rxe(Family.IPV4)) {
      dialogue.hold(rxe, host);
    }
  }
}
