package io.verbena.connectx.cable;

import static io.verbena.connectx.cable.ModuleEeprom.at;

import java.io.IOException;
import java.util.stream.IntStream;

/**
 * Decodes a CMIS module's memory: the label in page 0, what the module measures in page 1,
 * thresholds in page 2, and the first eight lanes in page 11h.
 */
final class CmisDecoder {
  private static final CableModuleBuilder.Label LABEL =
      new CableModuleBuilder.Label(129, 145, 148, 164, 2, 166, 182);
  private static final int VERSION = 1;
  private static final int MEMORY_MODEL = 2;
  private static final int FLAT = 7;
  private static final int ABSENT_LANES = 210;
  private static final int WAVELENGTH = at(1, 138);
  private static final int MODULE_MONITORS = at(1, 159);
  private static final int LANE_MONITORS = at(1, 160);
  private static final int LANE_PAGE = 0x11;

  private CmisDecoder() {}

  static CableModule decode(String type, int lanes, ModuleEeprom eeprom) throws IOException {
    eeprom.require(256, "a CMIS module");
    int biasScale = 1 << (eeprom.u8(LANE_MONITORS) >> 3 & 3);
    CableModuleBuilder module =
        new CableModuleBuilder(
            eeprom, (quantity, steps) -> quantity == ModuleSensor.BIAS ? steps * biasScale : steps);
    module.checksum("page 0", 128, 222);
    boolean flat = eeprom.bit(MEMORY_MODEL, FLAT);
    if (flat) {
      module.note("The module has no diagnostics.");
    } else {
      diagnostics(eeprom, lanes, module);
    }
    String standard = "CMIS %d.%d".formatted(eeprom.u8(VERSION) >> 4, eeprom.u8(VERSION) & 0xf);
    return module.finish(type, standard, LABEL, flat ? 0 : eeprom.u16(WAVELENGTH) / 20.0);
  }

  private static void diagnostics(ModuleEeprom eeprom, int lanes, CableModuleBuilder module) {
    boolean advertised = eeprom.hasPage(1);
    if (advertised) {
      module.checksum("page 1", at(1, 130), at(1, 255));
    }
    if (!advertised || eeprom.bit(MODULE_MONITORS, 0)) {
      module.reading(ModuleSensor.TEMPERATURE, 14);
    }
    if (!advertised || eeprom.bit(MODULE_MONITORS, 1)) {
      module.reading(ModuleSensor.VOLTAGE, 16);
    }
    if (advertised && eeprom.hasPage(2)) {
      module.checksum("page 2", at(2, 128), at(2, 255));
      module.thresholds(ModuleSensor.TEMPERATURE, at(2, 128));
      module.thresholds(ModuleSensor.VOLTAGE, at(2, 136));
      module.thresholds(ModuleSensor.TX_POWER, at(2, 176));
      module.thresholds(ModuleSensor.BIAS, at(2, 184));
      module.thresholds(ModuleSensor.RX_POWER, at(2, 192));
    } else {
      module.note("Without pages 1 and 2, the thresholds, no alarm can be judged.");
    }
    if (advertised && eeprom.hasPage(LANE_PAGE)) {
      IntStream.range(0, lanes)
          .filter(i -> !eeprom.bit(ABSENT_LANES, i))
          .forEach(i -> lane(eeprom, i, module));
    } else {
      module.note("Without pages 1 and 11h there are no readings of the lanes.");
    }
  }

  private static void lane(ModuleEeprom eeprom, int index, CableModuleBuilder module) {
    if (eeprom.bit(LANE_MONITORS, 0)) {
      module.reading(ModuleSensor.BIAS, index + 1, at(LANE_PAGE, 170) + 2 * index);
    }
    if (eeprom.bit(LANE_MONITORS, 1)) {
      module.reading(ModuleSensor.TX_POWER, index + 1, at(LANE_PAGE, 154) + 2 * index);
    }
    if (eeprom.bit(LANE_MONITORS, 2)) {
      module.reading(ModuleSensor.RX_POWER, index + 1, at(LANE_PAGE, 186) + 2 * index);
    }
  }
}
