package io.verbena.sm.subnet;

import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.SmpFields.PortInfo;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The width and speed of a link. */
public record LinkRate(int lanes, LinkSpeed speed) {
  /** What a port whose source does not say is taken to run at. */
  public static final LinkRate UNKNOWN = new LinkRate(0, LinkSpeed.SDR);

  /** The lanes of each bit of PortInfo's widths, from the lowest. */
  private static final int[] WIDTHS = {1, 4, 8, 12, 2};

  private static final Pattern TEXT =
      Pattern.compile("\\b(1|2|4|8|12)x ?([SDQFEHNX]DR)(?:10)?\\b", Pattern.CASE_INSENSITIVE);

  /**
   * What a port runs at.
   *
   * @param endPortInfo the PortInfo that holds its capabilities: on a switch, that of port 0
   */
  public static LinkRate active(byte[] portInfo, byte[] endPortInfo) {
    return of(
        portInfo,
        endPortInfo,
        PortInfo.LINK_WIDTH_ACTIVE,
        PortInfo.LINK_SPEED_ACTIVE,
        PortInfo.LINK_SPEED_EXT_ACTIVE,
        PortInfo.LINK_SPEED_EXT_ACTIVE_2);
  }

  /** The most that a port could run at. */
  public static LinkRate supported(byte[] portInfo, byte[] endPortInfo) {
    return of(
        portInfo,
        endPortInfo,
        PortInfo.LINK_WIDTH_SUPPORTED,
        PortInfo.LINK_SPEED_SUPPORTED,
        PortInfo.LINK_SPEED_EXT_SUPPORTED,
        PortInfo.LINK_SPEED_EXT_SUPPORTED_2);
  }

  private static LinkRate of(
      byte[] info,
      byte[] end,
      MadField width,
      MadField speed,
      MadField extended,
      MadField extended2) {
    int widths = width.get(info);
    int lanes = 1;
    for (int bit = 0; bit < WIDTHS.length; bit++) {
      lanes = (widths & 1 << bit) == 0 ? lanes : Math.max(lanes, WIDTHS[bit]);
    }
    int capabilities = PortInfo.CAPABILITY_MASK.get(end);
    boolean first = (capabilities & PortInfo.IS_EXTENDED_SPEEDS_SUPPORTED) != 0;
    boolean second =
        (capabilities & PortInfo.IS_CAPABILITY_MASK_2_SUPPORTED) != 0
            && (PortInfo.CAPABILITY_MASK_2.get(end) & PortInfo.IS_EXTENDED_SPEEDS_2_SUPPORTED) != 0;
    return new LinkRate(
        lanes,
        LinkSpeed.of(
            Integer.highestOneBit(speed.get(info)),
            first ? Integer.highestOneBit(extended.get(info)) : 0,
            second ? extended2.get(info) : 0));
  }

  /** The first rate that a text has, written as ibnetdiscover does, or {@link #UNKNOWN}. */
  public static LinkRate find(String text) {
    Matcher found = TEXT.matcher(text);
    if (!found.find()) {
      return UNKNOWN;
    }
    boolean fdr10 = found.group().endsWith("10");
    return new LinkRate(
        Integer.parseInt(found.group(1)),
        fdr10 ? LinkSpeed.QDR : LinkSpeed.valueOf(found.group(2).toUpperCase(Locale.ROOT)));
  }

  /** The rate that most links have, and of equally common ones the highest. */
  public static LinkRate usual(Stream<LinkRate> rates) {
    return rates
        .collect(Collectors.groupingBy(rate -> rate, Collectors.counting()))
        .entrySet()
        .stream()
        .max(
            Map.Entry.<LinkRate, Long>comparingByValue()
                .thenComparingInt(entry -> entry.getKey().megabits())
                .thenComparingInt(entry -> entry.getKey().lanes))
        .map(Map.Entry::getKey)
        .orElse(UNKNOWN);
  }

  /** The narrower width and the lower speed of the two. */
  public LinkRate within(LinkRate other) {
    return new LinkRate(
        Math.min(lanes, other.lanes), speed.compareTo(other.speed) <= 0 ? speed : other.speed);
  }

  public int megabits() {
    return lanes * speed.megabits();
  }

  @Override
  public String toString() {
    return lanes + "x " + speed;
  }
}
