package io.verbena.connectx.config;

import io.verbena.connectx.text.PastedText;
import java.io.IOException;
import java.math.BigInteger;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A setting that the user wants, in words that the database knows.
 *
 * @param index an array's element or range in brackets, or empty
 */
record RequestedNvSetting(NvDatabase.Named setting, String index, BigInteger value) {
  private static final Pattern FORM =
      Pattern.compile("([\\w.]+)(\\[(\\d{1,4})(?:\\.\\.(\\d{1,4}))?])? ?= ?(\\S+)");
  private static final int MOST_SUGGESTIONS = 12;

  /** Reads NAME=VALUE, where the value is a number or one of the setting's labels. */
  static RequestedNvSetting parse(String text, NvDatabase database) throws IOException {
    Matcher parts = FORM.matcher(text.strip());
    if (!parts.matches()) {
      throw new IOException(
          "%s is not a setting. Write NAME=VALUE.".formatted(PastedText.quoted(text)));
    }
    NvDatabase.Named setting = find(parts.group(1), database);
    NvParameter parameter = setting.parameter();
    String name = setting.name();
    String prefix = parameter.tlv().prefix();
    if (!prefix.isEmpty() && setting.suffix().isEmpty()) {
      throw new IOException(
          "There is a %s for each port or module. Write it as %s%s1."
              .formatted(name, name, prefix));
    }
    String index = Objects.toString(parts.group(2), "");
    int first = Integer.parseInt(Objects.toString(parts.group(3), "0"));
    int last = parts.group(4) == null ? first : Integer.parseInt(parts.group(4));
    if (index.isEmpty() != (parameter.count() == 1) || first > last || last >= parameter.count()) {
      throw new IOException(
          parameter.count() == 1
              ? name + " is not an array."
              : "%s is an array. Name elements from %s[0] to [%d]."
                  .formatted(name, name, parameter.count() - 1));
    }
    return new RequestedNvSetting(setting, index, value(setting, parts.group(5)));
  }

  private static NvDatabase.Named find(String name, NvDatabase database) throws IOException {
    Optional<NvDatabase.Named> found = database.find(name);
    if (found.isPresent() && found.get().parameter().isSettable()) {
      return found.get();
    }
    if (found.isPresent()) {
      throw new IOException("mstconfig has no name by which to set %s.".formatted(name));
    }
    List<String> like = database.settingsLike(name).stream().limit(MOST_SUGGESTIONS).toList();
    throw new IOException(
        "This mstflint knows no setting %s. %s"
            .formatted(
                name,
                like.isEmpty()
                    ? NvRedefinedBits.ofSetting(name.toUpperCase(Locale.ROOT))
                        .orElse("Check the name, or install a later mstflint.")
                    : "It has " + String.join(", ", like) + "."));
  }

  private static BigInteger value(NvDatabase.Named setting, String text) throws IOException {
    NvParameter parameter = setting.parameter();
    Map<String, Long> labels = parameter.labels();
    Optional<BigInteger> value =
        labels.entrySet().stream()
            .filter(label -> label.getKey().equalsIgnoreCase(text))
            .map(label -> BigInteger.valueOf(label.getValue()))
            .findFirst()
            .or(() -> NvSetting.numberIn(text))
            .filter(number -> number.bitLength() <= parameter.width())
            .filter(number -> labels.isEmpty() || labels.containsValue(number.longValue()));
    if (value.isEmpty()) {
      throw new IOException(
          "%s cannot be %s. Use %s."
              .formatted(
                  setting.name(),
                  PastedText.quoted(text),
                  labels.isEmpty()
                      ? "0 to " + BigInteger.TWO.pow(parameter.width()).subtract(BigInteger.ONE)
                      : labels.values().stream()
                          .map(parameter::show)
                          .collect(Collectors.joining(", "))));
    }
    return value.get();
  }

  String name() {
    return setting.name() + index;
  }
}
