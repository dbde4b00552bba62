package io.verbena.loop;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.crc.LinkCrcs;
import io.verbena.packet.crc.UdpIcrc;
import io.verbena.packet.crc.Vcrc;
import io.verbena.packet.header.Ipv4Mapped;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Xrceth;
import io.verbena.verbs.Mtu;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Holds each instruction set's form of {@code trains.c} to the Java reference. */
@Tag("outside")
class TrainKernelFormsTest {
  private static final int VCRC = 0;
  private static final int SEAL = 1;
  private static final int GATHER = 2;

  private final SplittableRandom random = new SplittableRandom(Long.getLong("verbena.seed", 1));
  private final ByteBuffer cases = ByteBuffer.allocate(32 << 20).order(LITTLE_ENDIAN);
  private final ByteBuffer expected = ByteBuffer.allocate(32 << 20).order(LITTLE_ENDIAN);

  @TempDir Path directory;

  @BeforeEach
  void makeCases() {
    for (int length = 0; length <= LinkCrcs.MAX_LENGTH; length++) {
      byte[] bytes = addCase(VCRC, length, 1, 0, 0, 0);
      short wire = Vcrc.wireValue(ByteBuffer.wrap(bytes), 0, length);
      expected.putInt(Short.toUnsignedInt(Short.reverseBytes(wire))).put(bytes);
    }
    for (int length = Packet.MIN_LENGTH; length <= Packet.MAX_LENGTH; length += 4) {
      addTrain(SEAL, length, length < 200 ? 5 : 1, 0);
    }
    for (Mtu mtu : Mtu.values()) {
      for (int headers : List.of(Packet.MIN_LENGTH, Packet.MIN_LENGTH + Xrceth.LENGTH)) {
        for (int count : List.of(1, 2, Math.min(64, 60_000 / mtu.bytes()))) {
          addTrain(GATHER, headers + mtu.bytes(), count, mtu.bytes());
        }
      }
    }
  }

  private byte[] addCase(int kind, int length, int count, int state, int id, int mtu) {
    byte[] bytes = new byte[length * count];
    random.nextBytes(bytes);
    IntStream.of(kind, length, count, state, id, mtu).forEach(cases::putInt);
    cases.put(bytes);
    return bytes;
  }

  private void addTrain(int kind, int length, int count, int mtu) {
    UdpIcrc path = new UdpIcrc();
    boolean ipv4 = random.nextBoolean();
    long low = ipv4 ? Ipv4Mapped.low(random.nextInt()) : random.nextLong();
    path.path(ipv4 ? 0 : 1, low, random.nextInt(1 << 16), ipv4 ? 0 : 1, low ^ 1, 4791);
    int id = random.nextBoolean() ? 0xFFFF - random.nextInt(4) : random.nextInt(1 << 16);
    byte[] train = addCase(kind, length, count, path.registerAtBth(length), ipv4 ? id : -1, mtu);
    for (int index = 0; index < count; index++) {
      path.seal(ByteBuffer.wrap(train), index * length, length, (id + index) & 0xFFFF);
    }
    expected.putInt(count - 1).put(train);
  }

  @Test
  void everyFormOfThisProcessorGivesWhatJavaGives() throws Exception {
    assertThat(checkForms("gcc", "env")).isNotEmpty();
  }

  @Test
  void soDoThoseOfAarch64InAnEmulator() throws Exception {
    assertThat(checkForms("aarch64-linux-gnu-gcc", "qemu-aarch64"))
        .containsExactly("PMULL", "CRC32");
  }

  private List<String> checkForms(String compiler, String runner) throws Exception {
    String program = directory.resolve("forms").toString();
    Files.write(directory.resolve("cases"), Arrays.copyOf(cases.array(), cases.position()));
    run(compiler, "-O2", "-static", "-o", program, "src/test/c/forms.c");
    List<String> forms = Files.readAllLines(run(runner, program));
    for (String form : forms) {
      byte[] results = Files.readAllBytes(run(runner, program, form));
      assertThat(
              Arrays.mismatch(results, 0, results.length, expected.array(), 0, expected.position()))
          .as("where %s first differs", form)
          .isEqualTo(-1);
    }
    return forms;
  }

  private Path run(String... command) throws Exception {
    Path output = directory.resolve("output");
    Process process =
        new ProcessBuilder(command)
            .redirectInput(directory.resolve("cases").toFile())
            .redirectOutput(output.toFile())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    assertThat(process.waitFor()).as(String.join(" ", command)).isZero();
    return output;
  }
}
