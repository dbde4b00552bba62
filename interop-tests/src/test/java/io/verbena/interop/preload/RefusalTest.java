package io.verbena.interop.preload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.Sandbox;
import io.verbena.sim.SimulatedNetwork;
import io.verbena.verbs.Access;
import io.verbena.verbs.ProtectionDomain;
import io.verbena.verbs.VerbsException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;

/** Java and C programs use the same verbs objects, so the same mistake gets the same words. */
@InSandbox
class RefusalTest {
  private static String refusalOf(Runnable verb) {
    return catchThrowableOfType(VerbsException.class, verb::run).getMessage();
  }

  @Test
  void aRefusalReadsTheSameFromJavaAndFromC(Sandbox host) {
    String fromC = host.run("verbena run actor be_refused");

    try (SimulatedNetwork network = new SimulatedNetwork(1);
        Arena arena = Arena.ofShared()) {
      ProtectionDomain domain = network.addDevice().allocateProtectionDomain();
      MemorySegment memory = arena.allocate(4096);
      String badRights = refusalOf(() -> domain.register(memory, Access.REMOTE_WRITE));
      domain.register(memory, Access.LOCAL_WRITE);
      String inUse = refusalOf(domain::close);

      assertThat(badRights).contains("4096 bytes", "needs LOCAL_WRITE");
      assertThat(inUse).contains("still in use by 1");
      assertThat(fromC)
          .contains("ibv_reg_mr: " + badRights + "\n", "ibv_dealloc_pd: " + inUse + "\n");
    }
  }
}
