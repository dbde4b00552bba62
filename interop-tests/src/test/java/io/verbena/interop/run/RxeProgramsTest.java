package io.verbena.interop.run;

import io.verbena.interop.testbed.AgainstRxe;
import io.verbena.interop.testbed.Host;
import io.verbena.interop.testbed.IpVersion;
import io.verbena.interop.testbed.RxeGuest;
import io.verbena.interop.testbed.RxeTestbed;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The same program at both ends: one under {@code verbena run}, and one on Linux's rxe. */
@AgainstRxe
class RxeProgramsTest {
  @AutoClose private static Host host;

  static Stream<ProgramPair> programPairs() {
    return Stream.of(
            StockProgramPairs.pingpongs(),
            StockProgramPairs.perftest(),
            List.of(StockProgramPairs.rping()))
        .flatMap(List::stream);
  }

  @BeforeAll
  static void install(RxeTestbed testbed) {
    host = testbed.host();
  }

  @AfterEach
  void endPrograms() {
    host.endPrograms();
  }

  @ParameterizedTest
  @MethodSource("programPairs")
  void verbenaServesRxe(ProgramPair pair, RxeTestbed testbed) {
    try (RxeGuest rxe = testbed.rxe(IpVersion.IPV4)) {
      pair.assertPasses(host, rxe);
    }
  }

  @ParameterizedTest
  @MethodSource("programPairs")
  @Tag("long")
  void rxeServesVerbena(ProgramPair pair, RxeTestbed testbed) {
    try (RxeGuest rxe = testbed.rxe(IpVersion.IPV4)) {
      pair.assertPasses(rxe, host);
    }
  }

  @ParameterizedTest
  @MethodSource("io.verbena.interop.run.ConnectxMachine#programPairs")
  void rxeServesTheSoftwareConnectx(ProgramPair pair, RxeTestbed testbed) {
    try (RxeGuest rxe = testbed.rxe(IpVersion.IPV4)) {
      pair.assertPasses(rxe, new ConnectxMachine(host));
    }
  }
}
