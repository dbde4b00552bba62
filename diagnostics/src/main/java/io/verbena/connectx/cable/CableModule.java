package io.verbena.connectx.cable;

import io.verbena.connectx.text.PastedText;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A pluggable module. A reading is empty if the module does not measure it, or the dump lacks it.
 *
 * @param notes what the dump or the module lacks
 */
public record CableModule(
    String type,
    String standard,
    String vendor,
    String vendorOui,
    String part,
    String revision,
    String serial,
    String dateCode,
    Optional<Double> wavelengthNm,
    Optional<Double> temperatureC,
    Optional<Double> voltageV,
    List<Lane> lanes,
    List<Thresholds> thresholds,
    List<Alarm> alarms,
    List<Checksum> checksums,
    List<String> notes) {

  /** The readings of a lane, which count from 1. */
  public record Lane(
      int lane, Optional<Double> biasMa, Optional<Double> txPowerMw, Optional<Double> rxPowerMw) {}

  /** The module's own limits, in the quantity's unit. */
  public record Thresholds(
      ModuleSensor quantity,
      double highAlarm,
      double lowAlarm,
      double highWarning,
      double lowWarning) {}

  public enum Level {
    HIGH_ALARM,
    LOW_ALARM,
    HIGH_WARNING,
    LOW_WARNING;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
  }

  /** The worst threshold that a reading has crossed. */
  public record Alarm(
      ModuleSensor quantity, Optional<Integer> lane, Level level, double value, double threshold) {}

  public record Checksum(String name, boolean ok, int stored, int computed) {}

  /** Whether the text is what {@code ethtool -m} prints with {@code hex on}, or mstlink's dump. */
  public static boolean recognises(String text) {
    return !PastedText.matching(text, Pattern.compile("0x0000: .*", Pattern.CASE_INSENSITIVE))
            .isEmpty()
        || !PastedText.matching(text, ModuleEeprom.MSTLINK_HEADING).isEmpty();
  }

  /** Whether a dump is of a module whose lanes are in a page that a whole dump leaves out. */
  public static boolean isCmis(String text) throws IOException {
    return parse(text).standard().startsWith("CMIS");
  }

  /** Decodes rows of hex, by the standard that the module's identifier names. */
  public static CableModule parse(String text) throws IOException {
    ModuleEeprom eeprom = ModuleEeprom.parse(text);
    if (eeprom.isEmpty()) {
      throw new IOException(
          "There is no module dump in it. Save one with `ethtool -m INTERFACE hex on` or `raw on`, or for an InfiniBand port with `mstlink -d CARD --cable --dump`.");
    }
    eeprom.require(1, "the identifier");
    return switch (eeprom.u8(0)) {
      case 0x02 -> SfpDecoder.decode("soldered", eeprom);
      case 0x03 -> SfpDecoder.decode("SFP", eeprom);
      case 0x0b -> SfpDecoder.decode("DWDM-SFP", eeprom);
      case 0x0c -> QsfpDecoder.decode("QSFP", eeprom);
      case 0x0d -> QsfpDecoder.decode("QSFP+", eeprom);
      case 0x11 -> QsfpDecoder.decode("QSFP28", eeprom);
      case 0x18 -> CmisDecoder.decode("QSFP-DD", 8, eeprom);
      case 0x19 -> CmisDecoder.decode("OSFP", 8, eeprom);
      case 0x1b -> CmisDecoder.decode("DSFP", 2, eeprom);
      case 0x1e -> CmisDecoder.decode("QSFP with CMIS", 4, eeprom);
      case 0x1f -> CmisDecoder.decode("SFP-DD", 2, eeprom);
      case 0x20 -> CmisDecoder.decode("SFP with CMIS", 1, eeprom);
      case 0x00, 0xff ->
          throw new IOException(
              "The identifier is 0x%02x, which is unknown: the cage was empty, or the module did not answer."
                  .formatted(eeprom.u8(0)));
      default ->
          throw new IOException(
              "The identifier 0x%02x is unknown: this is no dump of an SFP, QSFP or CMIS module."
                  .formatted(eeprom.u8(0)));
    };
  }
}
