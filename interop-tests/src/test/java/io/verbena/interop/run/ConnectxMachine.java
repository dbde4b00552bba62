package io.verbena.interop.run;

import io.verbena.interop.testbed.Host;
import io.verbena.interop.testbed.RdmaMachine;
import io.verbena.interop.testbed.RunningProgram;
import java.util.stream.Stream;

/**
 * A host whose programs get {@code mlx5_0}. Their lines name GID 1 of rxe0, which is GID 3 there.
 */
record ConnectxMachine(Host host) implements RdmaMachine {
  /**
   * Each operation and measure of perftest, less the runs through the connection manager but one.
   */
  static Stream<ProgramPair> programPairs() {
    return Stream.of(
            StockProgramPairs.pingpongs().stream(),
            StockProgramPairs.perftest().stream()
                .filter(pair -> pair.server().matches(".* -x 1|ib_write_bw.*")),
            Stream.of(StockProgramPairs.rping()))
        .flatMap(pairs -> pairs);
  }

  @Override
  public String address() {
    return host.address();
  }

  @Override
  public RunningProgram start(String command) {
    String prefix = System.getProperty("verbena.rdmaCore");
    String otherRdmaCore =
        prefix == null
            ? ""
            : "env PATH=%s/bin:%s LD_LIBRARY_PATH=%1$s/lib "
                .formatted(prefix, System.getenv("PATH"));
    return host.start(
        "--model connectx " + otherRdmaCore + command.replaceFirst(" (-[gx]) 1\\b", " $1 3"));
  }

  @Override
  public boolean listensOnTcp(int port) {
    return host.listensOnTcp(port);
  }
}
