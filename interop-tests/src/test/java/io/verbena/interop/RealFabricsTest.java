package io.verbena.interop;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.verbena.interop.ibsim.FabricFaultScenario;
import io.verbena.interop.ibsim.Ibsim;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The wiring of real clusters, which is kept beside the checkout. It skips where that is absent.
 */
@Tag("outside")
@Tag("long")
class RealFabricsTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "topograph-example.ibnetdiscover",
        "hwloc-avakas.ibnetdiscover-p",
        "hwloc-plafrim.ibnetdiscover-p",
        "hwloc-plafrim2.ibnetdiscover-p"
      })
  void aFabricComesUpAndSurvivesCutsAndLoss(String name, @TempDir Path directory)
      throws IOException {
    Path file = Ibsim.ROOT.resolve("../shared/data/fabrics").resolve(name);
    assumeTrue(Files.exists(file), () -> "There is no " + file);
    FabricFaultScenario.assertSurvived(
        directory,
        name.endsWith("-p") ? Ibsim.convert(directory, "ports2net", file.toString()) : file);
  }
}
