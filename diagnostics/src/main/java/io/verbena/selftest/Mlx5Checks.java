package io.verbena.selftest;

import static io.verbena.selftest.SelftestFixture.TIMEOUT;
import static io.verbena.selftest.SelftestFixture.expect;

import io.verbena.nic.caps.HcaCapabilities;
import io.verbena.nic.mlx5.Devx;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Limit;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion.Kind;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Checks what a ConnectX has beyond the standard. The software device has its masked atomics too.
 */
final class Mlx5Checks {
  static final List<SelftestCheck> ALL =
      List.of(
          new SelftestCheck("mlx5: capabilities through DEVX", Mlx5Checks::capabilities),
          new SelftestCheck("mlx5: masked atomics of 8 bytes", fixture -> masked(fixture.rc(), 8)),
          new SelftestCheck("mlx5: masked atomics of 4 bytes", fixture -> masked(fixture.rc(), 4)),
          new SelftestCheck("mlx5: masked atomics of 2 bytes", fixture -> masked(fixture.rc(), 2)),
          new SelftestCheck("mlx5: masked atomics of 1 byte", fixture -> masked(fixture.rc(), 1)),
          new SelftestCheck(
              "mlx5: masked atomics in a list, and on a connection", Mlx5Checks::mixed));

  private static final long BEFORE = 0x8877_66F5_44F3_22F1L;

  private Mlx5Checks() {}

  /** The firmware and the kernel's driver must report the same number. */
  private static void capabilities(SelftestFixture fixture) throws IOException {
    String name = fixture.device.choice().name().replaceFirst(":\\d+$", "");
    if (!fixture.device.choice().isHardware() || !Devx.isMlx5(name)) {
      throw VerbsErrors.unsupported(name + " is not an mlx5 device.");
    }
    HcaCapabilities card = Devx.read(name);
    int depthBits =
        Long.SIZE - Long.numberOfLeadingZeros(fixture.device.limit(Limit.WORK_REQUESTS) - 1);
    expect("log_max_qp_sz", (int) card.value("general.log_max_qp_sz").orElse(0), depthBits);
    fixture.finding =
        Stream.of("atomic_operations", "atomic_size_qp", "atomic_req_8B_endianness_mode")
            .map(field -> "%s 0x%x".formatted(field, card.value("atomic." + field).orElse(0)))
            .collect(Collectors.joining(", "));
  }

  /** At every place in a word, against arithmetic that is done here bit by bit. */
  private static void masked(SelftestFixture.Pair pair, int width) throws Exception {
    SelftestQueuePair near = pair.near();
    int key = pair.far().memory().rkey();
    near.queuePair().extensions(TIMEOUT);
    long ones = -1L >>> (Long.SIZE - Byte.SIZE * width);
    for (int offset = 0; offset < Long.BYTES; offset += width) {
      long address = pair.far().memory().address() + offset;
      long old = BEFORE >>> (Byte.SIZE * offset) & ones;
      long swapMask = 0x0FF0_0FF0_0FF0_0FF0L & ones;
      long boundaries = 0x0008_0080_0800_8008L & ones;
      SendRequest request = new SendRequest().add(near.slice(0, width));
      request.maskedCompareAndSwap(address, key, width, old ^ 0x10, 0x0F, ~old, swapMask);
      run(pair, request, offset, old ^ swapMask);
      request.maskedCompareAndSwap(address, key, width, old ^ 0x10, 0x1F, ~old, swapMask);
      run(pair, request, offset, old);
      request.maskedFetchAndAdd(address, key, width, ones, 0);
      run(pair, request, offset, old - 1 & ones);
      request.maskedFetchAndAdd(address, key, width, ones, boundaries);
      run(pair, request, offset, sum(old, ones, boundaries) & ones);
    }
  }

  private static long sum(long a, long b, long boundaries) {
    long sum = 0;
    long carry = 0;
    for (int bit = 0; bit < Long.SIZE; bit++) {
      long column = (a >>> bit & 1) + (b >>> bit & 1) + carry;
      sum |= (column & 1) << bit;
      carry = (boundaries >>> bit & 1) == 0 ? column >>> 1 : 0;
    }
    return sum;
  }

  private static void run(SelftestFixture.Pair pair, SendRequest request, int offset, long after)
      throws InterruptedException {
    long ones = -1L >>> (Long.SIZE - Byte.SIZE * request.width());
    int shift = Byte.SIZE * offset;
    pair.far().setWord(0, BEFORE);
    pair.near().setWord(0, -1);
    pair.near().run(request);
    String of = " %s at byte %d".formatted(request.kind(), offset);
    expect(
        "The old value of" + of,
        Long.toHexString(pair.near().word(0)),
        Long.toHexString(~ones | BEFORE >>> shift));
    expect(
        "The word after" + of,
        Long.toHexString(pair.far().word(0)),
        Long.toHexString((BEFORE & ~(ones << shift)) | after << shift));
  }

  private static void mixed(SelftestFixture fixture) throws Exception {
    SelftestFixture.Pair pair = fixture.rc();
    SelftestQueuePair near = pair.near();
    MemoryRegion far = pair.far().memory();
    near.queuePair().extensions(TIMEOUT);
    pair.far().setWord(0, 0x0A0B);
    near.post(
        pair.far().writeAt(64).add(near.slice(64, 8)),
        new SendRequest().swap(far.address(), far.rkey(), 2, 0x0102).add(near.slice(0, 2)),
        pair.far().readAt(0).add(near.slice(8, 8)).fenced(true).signalled(true));
    near.next(Kind.READ);
    expect("The old value of an unsignalled swap", near.word(0), 0x0A0BL);
    expect("What the READ after it saw", near.word(8), 0x0102L);
    Connection client = ConnectionChecks.connect(fixture).client();
    expect("The byte before an add", client.fetchAndAdd(far.remote().slice(1, 1), 0xFF), 1L);
    expect("The word after it", pair.far().word(0), 2L);
  }
}
