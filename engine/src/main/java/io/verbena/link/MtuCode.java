package io.verbena.link;

import io.verbena.verbs.Mtu;
import org.jspecify.annotations.Nullable;

/** How management datagrams and the kernel name an MTU: 1 for 256 bytes, to 5 for 4096. */
public final class MtuCode {
  private MtuCode() {}

  public static int of(Mtu mtu) {
    return Integer.numberOfTrailingZeros(mtu.bytes()) - 7;
  }

  public static @Nullable Mtu decode(int code) {
    return code >= 1 && code <= 5 ? Mtu.ofBytes(128 << code) : null;
  }
}
