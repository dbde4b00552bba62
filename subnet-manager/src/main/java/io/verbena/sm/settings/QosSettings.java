package io.verbena.sm.settings;

import io.verbena.sm.text.CStyleNumbers;
import io.verbena.sm.text.PrintableText;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The SL-to-VL and VL arbitration tables of one kind of port.
 *
 * @param highLimit PortInfo's VLHighLimit
 * @param slToVl the VL of each of the 16 SLs
 */
public record QosSettings(
    int highLimit, List<Weight> high, List<Weight> low, List<Integer> slToVl) {
  private static final int SLS = 16;
  private static final int DATA_VLS = 15;
  private static final int ARBITRATION_ENTRIES = 64;

  /** An entry of a VL arbitration table; the weight counts 64 bytes. */
  public record Weight(int vl, int weight) {}

  /** The kinds of port that opensm.conf tells apart. */
  public enum Target {
    CA,
    SWITCH_PORT_0,
    SWITCH_EXTERNAL,
    ROUTER
  }

  static QosSettings of(SmSettings settings, Target target) {
    Keys all = SmSetting.QOS_ALL;
    Keys own =
        switch (target) {
          case CA -> SmSetting.QOS_CA;
          case SWITCH_PORT_0 -> SmSetting.QOS_SW0;
          case SWITCH_EXTERNAL -> SmSetting.QOS_SWE;
          case ROUTER -> SmSetting.QOS_RTR;
        };
    // OpenSM writes -1 for a limit that is not set.
    int highLimit = settings.get(settings.get(own.highLimit) >= 0 ? own.highLimit : all.highLimit);
    return new QosSettings(
        Math.max(highLimit, 0),
        settings.get(settings.isSet(own.high) ? own.high : all.high),
        settings.get(settings.isSet(own.low) ? own.low : all.low),
        settings.get(settings.isSet(own.slToVl) ? own.slToVl : all.slToVl));
  }

  /** The four settings that share a prefix. */
  static final class Keys {

    private final SmSetting<Integer> highLimit;
    private final SmSetting<List<Weight>> high;
    private final SmSetting<List<Weight>> low;
    private final SmSetting<List<Integer>> slToVl;

    Keys(String prefix) {

      highLimit =
          SmSetting.add(
              prefix + "high_limit", -1, text -> text.equals("-1") ? -1 : upTo(255, text));
      high = SmSetting.add(prefix + "vlarb_high", weights(4, 0), QosSettings::parseWeights);
      low = SmSetting.add(prefix + "vlarb_low", weights(0, 4), QosSettings::parseWeights);
      slToVl =
          SmSetting.add(
              prefix + "sl2vl",
              List.of(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 7),
              QosSettings::parseSlToVl);
    }
  }

  private static List<Weight> weights(int ofVl0, int ofOthers) {
    return IntStream.range(0, DATA_VLS)
        .mapToObj(vl -> new Weight(vl, vl == 0 ? ofVl0 : ofOthers))
        .toList();
  }

  private static List<Weight> parseWeights(String text) {
    return items(text, ARBITRATION_ENTRIES).stream().map(QosSettings::parseWeight).toList();
  }

  private static Weight parseWeight(String item) {
    String[] halves = item.split(":", -1);
    if (halves.length != 2) {
      throw new IllegalArgumentException(PrintableText.quoted(item) + " is not VL:WEIGHT");
    }
    return new Weight(upTo(DATA_VLS - 1, halves[0]), upTo(255, halves[1]));
  }

  /** SLs that the list leaves out use VL 0. */
  private static List<Integer> parseSlToVl(String text) {
    List<String> items = items(text, SLS);
    return IntStream.range(0, SLS)
        .mapToObj(sl -> sl < items.size() ? upTo(15, items.get(sl)) : 0)
        .toList();
  }

  private static List<String> items(String text, int most) {
    List<String> items = Stream.of(text.split(",")).toList();
    if (items.size() > most) {
      throw new IllegalArgumentException(
          "it has " + items.size() + " entries, and the table holds " + most);
    }
    return items;
  }

  private static int upTo(int most, String text) {
    return (int) CStyleNumbers.between(0, most, text.strip());
  }
}
