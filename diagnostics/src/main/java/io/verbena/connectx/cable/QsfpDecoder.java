package io.verbena.connectx.cable;

import static io.verbena.connectx.cable.ModuleEeprom.at;

import java.io.IOException;
import java.util.stream.IntStream;

/**
 * Decodes a QSFP module's memory by SFF-8636: readings in the lower page, the label in page 0, and
 * thresholds in page 3.
 */
final class QsfpDecoder {
  private static final CableModuleBuilder.Label LABEL =
      new CableModuleBuilder.Label(148, 165, 168, 184, 2, 196, 212);
  private static final int STATUS = 2;
  private static final int NOT_READY = 0;
  private static final int FLAT_MEMORY = 2;
  private static final int TEMPERATURE = 22;
  private static final int VOLTAGE = 26;
  private static final int RX_POWER = 34;
  private static final int BIAS = 42;
  private static final int TX_POWER = 50;
  private static final int TECHNOLOGY = 147;
  private static final int FIRST_COPPER = 0xa;
  private static final int WAVELENGTH = 186;
  private static final int DIAGNOSTIC_TYPE = 220;
  private static final int MEASURES_TX_POWER = 2;
  private static final int LANES = 4;

  private QsfpDecoder() {}

  static CableModule decode(String type, ModuleEeprom eeprom) throws IOException {
    eeprom.require(256, "a QSFP");
    CableModuleBuilder module = new CableModuleBuilder(eeprom, CableModuleBuilder.Calibration.NONE);
    module.checksum("base", 128, 191);
    module.checksum("extended", 192, 223);
    boolean copper = eeprom.u8(TECHNOLOGY) >> 4 >= FIRST_COPPER;
    // Older modules do not say what they measure, but none runs on 0 V.
    if (eeprom.u16(VOLTAGE) == 0 && eeprom.u16(TEMPERATURE) == 0) {
      module.note("The module has no diagnostics.");
    } else if (eeprom.bit(STATUS, NOT_READY)) {
      module.note("The module's readings were not ready. Read it again.");
    } else {
      module.reading(ModuleSensor.TEMPERATURE, TEMPERATURE);
      if (eeprom.u16(VOLTAGE) != 0) {
        module.reading(ModuleSensor.VOLTAGE, VOLTAGE);
      }
      if (!copper) {
        lanes(eeprom, module);
      }
      thresholds(eeprom, module);
    }
    return module.finish(type, "SFF-8636", LABEL, copper ? 0 : eeprom.u16(WAVELENGTH) / 20.0);
  }

  private static void lanes(ModuleEeprom eeprom, CableModuleBuilder module) {
    boolean txPower =
        eeprom.bit(DIAGNOSTIC_TYPE, MEASURES_TX_POWER)
            || IntStream.range(0, LANES).anyMatch(i -> eeprom.u16(TX_POWER + 2 * i) != 0);
    for (int i = 0; i < LANES; i++) {
      module.reading(ModuleSensor.RX_POWER, i + 1, RX_POWER + 2 * i);
      module.reading(ModuleSensor.BIAS, i + 1, BIAS + 2 * i);
      if (txPower) {
        module.reading(ModuleSensor.TX_POWER, i + 1, TX_POWER + 2 * i);
      }
    }
  }

  private static void thresholds(ModuleEeprom eeprom, CableModuleBuilder module) {
    if (eeprom.bit(STATUS, FLAT_MEMORY)) {
      module.note("The module has no thresholds, so no alarm can be judged.");
    } else if (!eeprom.hasPage(3)) {
      module.note("The dump is short: without page 3, the thresholds, no alarm can be judged.");
    } else {
      module.thresholds(ModuleSensor.TEMPERATURE, at(3, 128));
      module.thresholds(ModuleSensor.VOLTAGE, at(3, 144));
      module.thresholds(ModuleSensor.RX_POWER, at(3, 176));
      module.thresholds(ModuleSensor.BIAS, at(3, 184));
      module.thresholds(ModuleSensor.TX_POWER, at(3, 192));
    }
  }
}
