package io.verbena.loop;

import io.verbena.link.PacketBuffer;
import io.verbena.link.TrainKernel;
import io.verbena.linux.Libc;
import io.verbena.linux.NativeCalls;
import io.verbena.linux.NativeLibrary;
import io.verbena.packet.crc.UdpIcrc;
import io.verbena.packet.header.Packet;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Binds {@code trains.c}, and checks that no call can make it leave its buffers. */
public final class NativeTrainKernel implements TrainKernel {
  private static final int AT_HWCAP = 16;
  private static final int LEAST_MTU = 256;
  private static final int IPV6 = -1;

  private static final @Nullable NativeLibrary LIBRARY;

  /** Null if the kernel cannot be used, and then {@link #CAVEATS} says why. */
  public static final @Nullable TrainKernel INSTANCE;

  public static final List<String> CAVEATS;

  static {
    NativeLibrary library = null;
    String obstacle = "it needs Linux on x86-64 or AArch64";
    if (IoModeSelector.isSupportedLinux()) {
      try {
        library = NativeLibrary.bundled("verbena-trains");
        if (library.callLong("verbena_start", Libc.callLong("getauxval", AT_HWCAP)) == 0) {
          library = null;
          obstacle = "this processor has no instructions for CRCs";
        }
      } catch (IOException e) {
        obstacle = String.valueOf(e.getMessage());
      }
    }
    LIBRARY = library;
    INSTANCE = library == null ? null : new NativeTrainKernel();
    CAVEATS =
        library != null
            ? List.of()
            : List.of(
                "Java computes the CRCs, which is slower than the native code: " + obstacle + ".");
  }

  // The JIT compiler can fold away the checks of a function only if it is a constant.
  private static final MemorySegment GATHER = function("verbena_gather");
  private static final MemorySegment SEAL = function("verbena_seal");
  private static final MemorySegment VERIFY = function("verbena_verify");
  private static final MemorySegment VCRC = function("verbena_vcrc");

  private NativeTrainKernel() {}

  private static MemorySegment function(String name) {
    return LIBRARY == null ? MemorySegment.NULL : LIBRARY.function(name);
  }

  @Override
  public void gather(
      MemorySegment from, long offset, PacketBuffer to, int at, int mtu, int stride, int count) {
    if (!from.isNative()
        || !from.scope().isAlive()
        || mtu < 0
        || count < 1
        || stride < mtu + Packet.ICRC_LENGTH) {
      throw new IllegalArgumentException(
          "Cannot gather %d payloads of %d bytes from %s".formatted(count, mtu, from));
    }
    Objects.checkFromIndexSize(offset, (long) count * mtu, from.byteSize());
    long first = addressOf(to, at, (count - 1L) * stride + mtu + Packet.ICRC_LENGTH);
    NativeCalls.bare(GATHER, first, from.address() + offset, mtu, stride, count);
  }

  @Override
  public void seal(
      PacketBuffer train, int offset, int packetLength, int count, UdpIcrc path, long summed) {
    int headers = packetLength - Integer.highestOneBit(packetLength);
    boolean hasMtu = packetLength > LEAST_MTU && headers >= Packet.MIN_LENGTH;
    NativeCalls.bare(
        SEAL,
        addressOf(train, offset, packetLength, count),
        packetLength,
        count,
        path.registerAtBth(packetLength),
        path.isIpv4() ? 0 : IPV6,
        hasMtu ? summed : 0);
  }

  @Override
  public int verify(
      PacketBuffer train, int offset, int packetLength, int count, UdpIcrc path, int id) {
    return NativeCalls.bare(
        VERIFY,
        addressOf(train, offset, packetLength, count),
        packetLength,
        count,
        path.registerAtBth(packetLength),
        path.isIpv4() ? id : IPV6);
  }

  @Override
  public int vcrc(PacketBuffer packet, int offset, int length) {
    return NativeCalls.bare(VCRC, addressOf(packet, offset, length), length, 0, 0, 0);
  }

  private static long addressOf(PacketBuffer train, int offset, int packetLength, int count) {
    if (packetLength < Packet.MIN_LENGTH || packetLength > Packet.MAX_LENGTH) {
      throw new IllegalArgumentException("No packet has " + packetLength + " bytes");
    }
    return addressOf(train, offset, (long) packetLength * count);
  }

  private static long addressOf(PacketBuffer buffer, int offset, long length) {
    return buffer.address()
        + Objects.checkFromIndexSize(offset, length, buffer.segment().byteSize());
  }
}
