package io.verbena.linux;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** A C structure, laid out as the compiler does it. It is complete once its declaration is. */
public final class Struct {
  /** A member. Those of a nested structure are listed too, by their dotted names. */
  public record Member(int offset, int size) {}

  private final String name;
  private final Map<String, Member> members = new LinkedHashMap<>();
  private int position;
  private int end;
  private int alignment = 1;

  public Struct(String name) {
    this.name = name;
  }

  // Each takes names that are separated by spaces.

  public Struct u8(String names) {
    return add(names, 1, 1);
  }

  public Struct u16(String names) {
    return add(names, 2, 2);
  }

  public Struct u32(String names) {
    return add(names, 4, 4);
  }

  public Struct u64(String names) {
    return add(names, 8, 8);
  }

  public Struct bytes(int length, String names) {
    return add(names, length, 1);
  }

  public Struct nested(Struct inner, String names) {
    for (String member : names.split(" ", -1)) {
      add(member, inner.size(), inner.alignment);
      int base = offsetOf(member);
      inner.members.forEach(
          (key, part) ->
              members.put(member + "." + key, new Member(base + part.offset, part.size)));
    }
    return this;
  }

  /** Passes over members that the daemon has no use for. */
  public Struct skip(int bytes) {
    position += bytes;
    end = Math.max(end, position);
    return this;
  }

  /** Starts another branch of the union whose first member is named. */
  public Struct over(String member) {
    position = offsetOf(member);
    return this;
  }

  private Struct add(String names, int size, int aligned) {
    alignment = Math.max(alignment, aligned);
    for (String member : names.split(" ", -1)) {
      position = Math.ceilDiv(position, aligned) * aligned;
      members.put(member, new Member(position, size));
      skip(size);
    }
    return this;
  }

  public String name() {
    return name;
  }

  public int size() {
    return Math.ceilDiv(end, alignment) * alignment;
  }

  public Map<String, Member> members() {
    return Collections.unmodifiableMap(members);
  }

  Member member(String member) {
    return requireNonNull(members.get(member), () -> name + " has no member " + member);
  }

  public int offsetOf(String member) {
    return member(member).offset;
  }

  /** All zeros. */
  public StructValue create() {
    return new StructValue(this, new byte[size()]);
  }

  /** Copies from a position in a buffer. What the buffer lacks is zero. */
  public StructValue read(ByteBuffer from, int at) {
    byte[] bytes = new byte[size()];
    from.get(at, bytes, 0, Math.min(bytes.length, from.limit() - at));
    return new StructValue(this, bytes);
  }
}
