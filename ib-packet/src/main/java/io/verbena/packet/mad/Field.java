package io.verbena.packet.mad;

/** A named run of bits in a MAD, counted from the top bit of the MAD's first byte. */
public record Field(String name, int bitOffset, int bits) {
  /** The length of a field that is whole bytes. */
  public int bytes() {
    return bits / 8;
  }
}
