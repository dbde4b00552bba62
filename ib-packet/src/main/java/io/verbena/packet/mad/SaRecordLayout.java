package io.verbena.packet.mad;

import io.verbena.packet.mad.SaComponent.Kind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * The components of an SA record. They lie end to end, reserved ones included, and the nth has bit
 * n of a ComponentMask, so a list of widths gives both the offsets and the mask.
 */
public final class SaRecordLayout {
  private final List<SaComponent> components = new ArrayList<>();
  private final int attributeId;
  private int bits;

  SaRecordLayout(int attributeId) {
    this.attributeId = attributeId;
  }

  public int attributeId() {
    return attributeId;
  }

  private SaComponent add(String name, int width, Kind kind) {
    components.add(new SaComponent(new MadField(name, bits, width), 1L << components.size(), kind));
    bits += width;
    return components.getLast();
  }

  SaComponent add(String name, int width) {
    return add(name, width, Kind.EXACT);
  }

  SaComponent addText(String name, int bytes) {
    return add(name, bytes * 8, Kind.TEXT);
  }

  /** Adds an array whose elements are components, and returns the first. */
  SaComponent addEach(String name, int count, int width) {
    int first = components.size();
    for (int i = 0; i < count; i++) {
      add(name + i, width);
    }
    return components.get(first);
  }

  SaRecordLayout reserve(int width) {
    add("Reserved", width, Kind.RESERVED);
    return this;
  }

  /** Adds an attribute's fields and the gaps between them, and returns where it starts. */
  int embed(List<MadField> fields) {
    int start = bits;
    for (MadField field : fields) {
      if (start + field.bitOffset() > bits) {
        reserve(start + field.bitOffset() - bits);
      }
      add(field.name(), field.bits());
    }
    return start / 8;
  }

  /** The component that holds {@code field} of the attribute that starts at {@code offset}. */
  SaComponent find(MadField field, int offset) {
    MadField wanted = field.at(offset);
    return components.stream().filter(one -> one.field().equals(wanted)).findFirst().orElseThrow();
  }

  public List<SaComponent> components() {
    return Collections.unmodifiableList(components);
  }

  /** The bytes that a record takes in a table: a multiple of 8. */
  public int length() {
    return Math.ceilDiv(bits, Long.SIZE) * 8;
  }

  /** Whether two records agree in every component of a mask. */
  public boolean agree(byte[] one, byte[] other, long mask) {
    for (long left = mask; left != 0; left &= left - 1) {
      int index = Long.numberOfTrailingZeros(left);
      if (index < components.size() && !components.get(index).agrees(one, other)) {
        return false;
      }
    }
    return true;
  }
}
