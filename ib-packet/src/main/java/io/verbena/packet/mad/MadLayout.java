package io.verbena.packet.mad;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The fields of one message, in wire order. Bits that no field covers are reserved. */
public final class MadLayout {
  private final String name;
  private final int start;
  private final List<MadField> fields = new ArrayList<>();

  /** A layout whose offsets count from byte {@code start} of the MAD. */
  MadLayout(String name, int start) {
    this.name = name;
    this.start = start;
  }

  /** Adds a field that starts {@code bit} bits below the top of byte {@code offset}. */
  MadField bits(String name, int offset, int bit, int bits) {
    MadField field = new MadField(name, (start + offset) * 8 + bit, bits);
    fields.add(field);
    return field;
  }

  MadField bytes(String name, int offset, int bytes) {
    return bits(name, offset, 0, bytes * 8);
  }

  public String name() {
    return name;
  }

  public List<MadField> fields() {
    return Collections.unmodifiableList(fields);
  }
}
