package io.verbena.interop;

import static io.verbena.interop.ibsim.Ibsim.FIRST_HOST;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.interop.ibsim.FabricFaultScenario;
import io.verbena.interop.ibsim.FabricReadback;
import io.verbena.interop.ibsim.Ibsim;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The subnet manager on ibsim, judged by ibdmchk on the tables that the switches hold. */
@Tag("outside")
class SubnetTest {
  @TempDir Path directory;

  private String sweepOnce(Ibsim ibsim, String flags) {
    return ibsim.verbena(FIRST_HOST, ("sm -o " + flags).split(" ")).finish();
  }

  @ParameterizedTest
  @ValueSource(strings = {"ft2 12", "ft3 8", "torus 4x4x3 2", "random 30 4 2 1", "random 50 3 1 2"})
  void aFabricComesUpAndSurvivesCutsAndLoss(String shape) throws IOException {
    FabricFaultScenario.assertSurvived(
        directory, Ibsim.convert(directory, "fabric-gen", shape.split(" ")));
  }

  @ParameterizedTest
  @CsvSource({"ft3 6,minhop", "ft3 6,updn", "ft3 6,ftree", "ft3 6,turns", "torus 5x5 1,updn"})
  void eachEngineIsSound(String shape, String engine) {
    try (Ibsim ibsim = Ibsim.generate(directory, shape.split(" "))) {
      assertThat(sweepOnce(ibsim, "-R " + engine))
          .contains("routed by " + engine)
          .doesNotContain("warning");
      ibsim.assertSound();
    }
  }

  @Test
  void anEngineThatWouldLoopIsReplacedUnlessLoopsAreAllowed() throws IOException {
    try (Ibsim ibsim = Ibsim.generate(directory, "torus", "5x5", "1")) {
      assertThat(sweepOnce(ibsim, "-R minhop"))
          .contains("minhop makes a credit loop", "routed by turns");
      ibsim.assertSound();
    }
    // A new fabric, since a manager keeps the sound routes that it finds.
    try (Ibsim ibsim =
        Ibsim.generate(Files.createDirectory(directory.resolve("second")), "torus", "5x5", "1")) {

      assertThat(sweepOnce(ibsim, "-R minhop --allow-credit-loops")).contains("routed by minhop");
      assertThat(ibsim.readBack().verdict()).contains("Found credit loop");
      assertThatThrownBy(ibsim::assertSound).hasMessageContaining("lead into a credit loop");
    }
  }

  @Test
  void everyLidOfAnLmcIsRouted() {
    try (Ibsim ibsim = Ibsim.generate(directory, "ft2", "8")) {
      sweepOnce(ibsim, "-l 2");
      ibsim.readBack().assertSound(2);
    }
  }

  @Test
  void aSwitchOf254PortsComesUp() {
    try (Ibsim ibsim = Ibsim.generate(directory, "torus", "2x1", "253")) {
      assertThat(sweepOnce(ibsim, "")).contains("506 adapter ports, 2 switches");
      // dump_fts cannot show ports above 127, so the tables are judged by what they deliver.
      FabricReadback fabric = ibsim.readBack();
      fabric.assertActive();
      for (int host : new int[] {126, 127, 252, 253, 505}) {
        int lid = fabric.lids().get("0002c901%08x".formatted(16 * host + 1));
        assertThat(ibsim.run("H251", "smpquery", "nodedesc", "" + lid))
            .contains(".H" + host + "\n");
      }
    }
  }
}
