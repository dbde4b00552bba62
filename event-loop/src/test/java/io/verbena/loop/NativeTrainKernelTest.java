package io.verbena.loop;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.verbena.link.PacketBuffer;
import io.verbena.link.TrainKernel;
import io.verbena.packet.crc.UdpIcrc;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Ipv4Mapped;
import io.verbena.packet.header.Packet;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The kernel that the jar carries, through its binding. */
class NativeTrainKernelTest {
  private final TrainKernel kernel = NativeTrainKernel.INSTANCE;
  private final SplittableRandom random = new SplittableRandom(Long.getLong("verbena.seed", 1));
  private final PacketBuffer train = PacketBuffer.allocate(1 << 16);
  private final UdpIcrc path = new UdpIcrc();

  @BeforeEach
  void needKernel() {
    assumeTrue(kernel != null, NativeTrainKernel.CAVEATS::toString);
    path.path(0, Ipv4Mapped.low(1), 50_000, 0, Ipv4Mapped.low(2), 4791);
  }

  @Test
  void aTrainThatIsPartlyGatheredIsSealedAsJavaSealsItAndNothingElseChanges() {
    MemorySegment region = Arena.ofAuto().allocate(1 << 16);
    region.copyFrom(MemorySegment.ofArray(noise()));
    for (int round = 0; round < 300; round++) {
      int mtu = 256 << random.nextInt(5);
      int length = mtu + Packet.MIN_LENGTH;
      int count = random.nextInt(1, Math.min(65, 60_000 / length));
      int first = random.nextInt(count);
      int gathered = random.nextInt(1, count - first + 1);
      int offset = random.nextInt(64);
      int from = random.nextInt(4096);
      byte[] expected = noise();
      train.bytes().put(0, expected);
      for (int index = 0; index < count; index++) {
        int at = offset + index * length;
        if (index >= first && index < first + gathered) {
          MemorySegment.copy(
              region,
              JAVA_BYTE,
              from + (long) (index - first) * mtu,
              expected,
              at + Bth.LENGTH,
              mtu);
        }
        path.seal(ByteBuffer.wrap(expected), at, length, index);
      }

      kernel.gather(
          region, from, train, offset + first * length + Bth.LENGTH, mtu, length, gathered);
      kernel.seal(train, offset, length, count, path, (-1L >>> (64 - gathered)) << first);

      assertThat(Arrays.mismatch(train.segment().toArray(JAVA_BYTE), expected))
          .as("round %d", round)
          .isEqualTo(-1);
      assertThat(kernel.verify(train, offset, length, count, path, 0)).isEqualTo(count);
      assertThat(kernel.verify(train, offset, length, count, path, 1)).isZero();
    }
  }

  private byte[] noise() {
    byte[] bytes = new byte[1 << 16];
    random.nextBytes(bytes);
    return bytes;
  }

  @Test
  void aCallThatWouldLeaveItsBuffersIsRefused() {
    MemorySegment region = Arena.ofAuto().allocate(4096);
    MemorySegment closed;
    try (Arena arena = Arena.ofShared()) {
      closed = arena.allocate(4096);
    }
    List<Runnable> calls =
        List.of(
            () -> kernel.gather(region, 1, train, 0, 1024, 1040, 4),
            () -> kernel.gather(region, -1, train, 0, 1024, 1040, 1),
            () -> kernel.gather(region, 0, train, (1 << 16) - 1027, 1024, 1040, 1),
            () -> kernel.gather(region, 0, train, 0, 1024, -1040, 2),
            () -> kernel.gather(closed, 0, train, 0, 1024, 1040, 1),
            () -> kernel.gather(MemorySegment.ofArray(new byte[4096]), 0, train, 0, 1024, 1040, 1),
            () -> kernel.seal(train, 4, 1024, 64, path, 0),
            () -> kernel.seal(train, 0, 12, 1, path, 0),
            () -> kernel.verify(train, 0, 1040, -1, path, 0),
            () -> kernel.vcrc(train, 1, 1 << 16));
    assertThat(calls)
        .allSatisfy(
            call ->
                assertThatThrownBy(call::run)
                    .isInstanceOfAny(
                        IllegalArgumentException.class, IndexOutOfBoundsException.class));
  }
}
