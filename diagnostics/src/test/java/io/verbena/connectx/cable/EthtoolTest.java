package io.verbena.connectx.cable;

import io.verbena.connectx.text.Outside;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Seeded modules, served to the real ethtool by a mock driver. No real dump is calibrated. */
@Tag("outside")
class EthtoolTest {
  private static final int MODULES = 20;

  @TempDir static Path directory;

  private final Random random = new Random(8472);

  @BeforeAll
  static void buildDriver() throws Exception {
    Outside.run(
        "gcc",
        "-shared",
        "-fPIC",
        "-o",
        directory.resolve("module.so"),
        Outside.MODULE.resolve("src/test/c/module.c"));
  }

  private static void assertAgrees(byte[] module, int steps) throws Exception {
    Path file = Files.write(directory.resolve("module.bin"), module);
    List<String> command =
        List.of(
            "env",
            "LD_PRELOAD=" + directory.resolve("module.so"),
            "MODULE_FILE=" + file,
            "/usr/sbin/ethtool",
            "-m",
            "mock0");
    String hex = Outside.run(Stream.concat(command.stream(), Stream.of("hex", "on")).toArray());
    new EthtoolView(Outside.run(command.toArray()), steps)
        .assertSameReadings(CableModule.parse(hex));
  }

  private void thresholds(ByteBuffer module, int... places) {
    for (int at : places) {
      for (int i = 0; i < 4; i++) {
        module.putShort(at + 2 * i, (short) (random.nextInt(500, 5000) + (i % 2 == 0 ? 5000 : 0)));
      }
    }
  }

  @Test
  void externallyCalibratedSfpsAgree() throws Exception {
    for (int i = 0; i < MODULES; i++) {
      ByteBuffer module =
          ByteBuffer.allocate(512)
              .put(0, (byte) 3)
              .put(1, (byte) 4)
              .put(92, (byte) 0x58)
              .put(93, (byte) 0x80);
      thresholds(module, 256, 264, 272, 280, 288);
      // Only a straight line for the received power: ethtool does not raise the count to powers.
      module
          .putFloat(256 + 68, random.nextFloat(0.5f, 2))
          .putFloat(256 + 72, random.nextFloat(100));
      for (int at = 256 + 76; at < 256 + 92; at += 4) {
        module
            .putShort(at, (short) random.nextInt(128, 512))
            .putShort(at + 2, (short) random.nextInt(-200, 200));
      }
      for (int at = 256 + 96; at < 256 + 106; at += 2) {
        module.putShort(at, (short) random.nextInt(500, 10_000));
      }
      assertAgrees(module.array(), 2);
    }
  }

  @Test
  void qsfpsAgreeOverTheWholeRangeOfTheirReadings() throws Exception {
    for (int i = 0; i < MODULES; i++) {
      ByteBuffer module =
          ByteBuffer.allocate(640).put(0, (byte) 0x11).put(128, (byte) 0x11).put(220, (byte) 0x0c);
      thresholds(module, 512, 528, 560, 568, 576);
      for (int at = 22; at < 58; at += 2) {
        module.putShort(at, (short) random.nextInt());
      }
      assertAgrees(module.array(), 0);
    }
  }
}
