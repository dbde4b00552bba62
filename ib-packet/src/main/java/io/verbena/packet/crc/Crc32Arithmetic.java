package io.verbena.packet.crc;

/**
 * Arithmetic on CRC-32 registers as polynomials over GF(2), modulo the CRC's own, in the reflected
 * bit order of the wire. Feeding a register one zero bit multiplies it by x.
 */
final class Crc32Arithmetic {
  static final int ONE = 0x80000000;

  private static final int POLYNOMIAL = 0xEDB88320;

  private Crc32Arithmetic() {}

  /** The register after {@code bytes} zero bytes. */
  static int forward(int register, int bytes) {
    for (int bit = 0; bit < 8 * bytes; bit++) {
      register = timesX(register);
    }
    return register;
  }

  /** The register from which {@code bytes} zero bytes lead to this one. */
  static int backward(int register, int bytes) {
    for (int bit = 0; bit < 8 * bytes; bit++) {
      register = register < 0 ? (register ^ POLYNOMIAL) << 1 | 1 : register << 1;
    }
    return register;
  }

  static int multiply(int a, int b) {
    int product = 0;
    for (; a != 0; a <<= 1) {
      product ^= b & (a >> 31);
      b = timesX(b);
    }
    return product;
  }

  private static int timesX(int register) {
    return register >>> 1 ^ (POLYNOMIAL & -(register & 1));
  }
}
