package io.verbena.connectx.config;

import java.math.BigInteger;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One value of NVConfig, as mstconfig would show it.
 *
 * @param value what the card uses from its next boot on
 * @param field the TLV and field that hold it, if the database knows them
 */
public record NvSetting(
    String name,
    String value,
    Optional<BigInteger> number,
    Optional<String> current,
    Optional<String> defaultValue,
    boolean readOnly,
    Optional<String> field,
    Optional<String> meaning) {
  private static final Pattern NUMBER =
      Pattern.compile("(?:.*\\()?(?:0[xX](\\p{XDigit}{1,16})|(\\d{1,20}))\\)?");

  static NvSetting of(
      String name,
      String value,
      Optional<String> current,
      Optional<String> defaultValue,
      boolean readOnly,
      Optional<NvParameter> parameter) {
    return new NvSetting(
        name,
        value,
        numberIn(value),
        current,
        defaultValue,
        readOnly,
        parameter.map(NvParameter::path),
        parameter.map(NvParameter::meaning).filter(meaning -> !meaning.isEmpty()));
  }

  /** The number in 7, 0x7 or LABEL(7). */
  static Optional<BigInteger> numberIn(String value) {
    Matcher number = NUMBER.matcher(value);
    if (!number.matches()) {
      return Optional.empty();
    }
    return Optional.of(
        number.group(1) == null
            ? new BigInteger(number.group(2))
            : new BigInteger(number.group(1), 16));
  }

  /** Whether the value waits for a reboot to take effect. */
  public boolean isPending() {
    return current.filter(now -> !now.equals(value)).isPresent();
  }

  public boolean isChanged() {
    return isPending() || defaultValue.filter(usual -> !usual.equals(value)).isPresent();
  }
}
