package io.verbena.verbs;

/** The most payload that one packet carries. */
public enum Mtu {
  MTU_256(256),
  MTU_512(512),
  MTU_1024(1024),
  MTU_2048(2048),
  MTU_4096(4096);

  private final int bytes;

  Mtu(int bytes) {
    this.bytes = bytes;
  }

  public static Mtu ofBytes(int bytes) {
    return switch (bytes) {
      case 256 -> MTU_256;
      case 512 -> MTU_512;
      case 1024 -> MTU_1024;
      case 2048 -> MTU_2048;
      case 4096 -> MTU_4096;
      default ->
          throw VerbsException.invalid(
              "There is no MTU %d: use 256, 512, 1024, 2048 or 4096.", bytes);
    };
  }

  public int bytes() {
    return bytes;
  }

  @Override
  public String toString() {
    return Integer.toString(bytes);
  }
}
