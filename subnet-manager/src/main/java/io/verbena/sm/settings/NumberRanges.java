package io.verbena.sm.settings;

import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** A list of unsigned numbers and ranges, as in {@code 7-9, 11}. */
public record NumberRanges(List<Range> ranges) {
  static final NumberRanges NONE = new NumberRanges(List.of());

  /** Both ends are included. */
  record Range(long first, long last) {}

  static NumberRanges of(long first, long last) {
    return new NumberRanges(List.of(new Range(first, last)));
  }

  /** Reads a list, with {@code number} for each end of a range. The ends may be in any order. */
  static NumberRanges parse(String text, ToLongFunction<String> number) {
    List<Range> ranges = new ArrayList<>();
    for (String item : text.split(",", -1)) {
      String[] ends = item.split("-", 2);
      long one = number.applyAsLong(ends[0].strip());
      long other = number.applyAsLong(ends[ends.length - 1].strip());
      ranges.add(
          Long.compareUnsigned(one, other) <= 0 ? new Range(one, other) : new Range(other, one));
    }
    return new NumberRanges(List.copyOf(ranges));
  }

  NumberRanges and(NumberRanges more) {
    return new NumberRanges(Stream.concat(ranges.stream(), more.ranges.stream()).toList());
  }

  public boolean isEmpty() {
    return ranges.isEmpty();
  }

  public boolean contains(long number) {
    for (Range range : ranges) {
      if (Long.compareUnsigned(number - range.first, range.last - range.first) <= 0) {
        return true;
      }
    }
    return false;
  }
}
