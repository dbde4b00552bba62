package io.verbena.nic.mlx5;

import static io.verbena.verbs.SendRequest.Kind.MASKED_COMPARE_AND_SWAP;
import static io.verbena.verbs.SendRequest.Kind.MASKED_FETCH_AND_ADD;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.nic.caps.CapabilityType;
import io.verbena.nic.caps.HcaCapabilities;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class MaskedGatesTest {
  /** Pages with the fields where Linux's mlx5_ifc.h has them. */
  private static MaskedAtomics card(boolean atomic, int operations, int sizes, int mode)
      throws IOException {
    ByteBuffer general = ByteBuffer.allocate(4096).put(0x21e / 8, (byte) (atomic ? 2 : 0));
    ByteBuffer page =
        ByteBuffer.allocate(4096)
            .put(8, (byte) (mode << 6))
            .putInt(16, operations)
            .putInt(20, sizes);
    return MaskedAtomics.of(
        HcaCapabilities.query(type -> (type == 0 ? general : page).array(), CapabilityType.ATOMIC));
  }

  @Test
  void eachOperationAndWidthNeedsItsOwnBit() throws IOException {
    assertThat(card(true, 0xF, 0xC, 1).hasAll()).isTrue();
    assertThat(card(false, 0xF, 0xC, 1).hasAny()).isFalse();
    assertThat(card(true, 0x3, 0xC, 1).hasAny()).isFalse();

    MaskedAtomics some = card(true, 0x7, 0x8, 1);
    assertThat(some.hasAny()).isTrue();
    assertThat(some.hasAll()).isFalse();
    assertThat(some.objectionTo(MASKED_COMPARE_AND_SWAP, 8)).isNull();
    assertThat(some.objectionTo(MASKED_FETCH_AND_ADD, 8))
        .contains("atomic_operations, 0x7, lack bit 0x8");
    assertThat(some.objectionTo(MASKED_COMPARE_AND_SWAP, 1))
        .contains("atomic_size_qp, 0x8, lacks words of 4");
  }

  @Test
  void anOldValueIsBigEndianButForEightBytesInHostMode() throws IOException {
    long written = 0x0807060504030201L; // Bytes 1 to 8, on this host.
    assertThat(card(true, 0xF, 0xC, 1).oldValue(written, 0, 8)).isEqualTo(written);
    assertThat(card(true, 0xF, 0xC, 0).oldValue(written, 0, 8)).isEqualTo(0x0102030405060708L);
    assertThat(card(true, 0xF, 0xC, 1).oldValue(written, 4, 4)).isEqualTo(0x01020304);
    assertThat(card(true, 0xF, 0xC, 1).oldValue(written, 6, 2)).isEqualTo(0x0102);
    assertThat(card(true, 0xF, 0xC, 1).oldValue(written, 5, 1)).isEqualTo(0x03);
  }
}
