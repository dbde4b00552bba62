package io.verbena.connectx.cable;

import static io.verbena.connectx.cable.ModuleEeprom.A2;

import java.io.IOException;

/**
 * Decodes an SFP module's memory by SFF-8472: the label at address A0h, and the diagnostics at A2h.
 */
final class SfpDecoder {
  private static final CableModuleBuilder.Label LABEL =
      new CableModuleBuilder.Label(20, 37, 40, 56, 4, 68, 84);
  private static final int CABLE_TECHNOLOGY = 8;
  private static final int WAVELENGTH = 60;
  private static final int DIAGNOSTIC_TYPE = 92;
  private static final int IMPLEMENTED = 6;
  private static final int EXTERNALLY_CALIBRATED = 4;

  private SfpDecoder() {}

  static CableModule decode(String type, ModuleEeprom eeprom) throws IOException {
    eeprom.require(96, "an SFP");
    CableModuleBuilder module =
        new CableModuleBuilder(
            eeprom,
            eeprom.bit(DIAGNOSTIC_TYPE, EXTERNALLY_CALIBRATED)
                ? (quantity, steps) -> calibrated(eeprom, quantity, steps)
                : CableModuleBuilder.Calibration.NONE);
    module.checksum("base", 0, 63);
    module.checksum("extended", 64, 95);
    if (!eeprom.bit(DIAGNOSTIC_TYPE, IMPLEMENTED)) {
      module.note("The module has no diagnostics.");
    } else if (!eeprom.has(A2, A2 + 106)) {
      module.note("The dump is short: it lacks the diagnostics at address A2h (offset 256).");
    } else {
      module.checksum("diagnostics", A2, A2 + 95);
      module.thresholds(ModuleSensor.TEMPERATURE, A2);
      module.thresholds(ModuleSensor.VOLTAGE, A2 + 8);
      module.thresholds(ModuleSensor.BIAS, A2 + 16);
      module.thresholds(ModuleSensor.TX_POWER, A2 + 24);
      module.thresholds(ModuleSensor.RX_POWER, A2 + 32);
      module.reading(ModuleSensor.TEMPERATURE, A2 + 96);
      module.reading(ModuleSensor.VOLTAGE, A2 + 98);
      module.reading(ModuleSensor.BIAS, 1, A2 + 100);
      module.reading(ModuleSensor.TX_POWER, 1, A2 + 102);
      module.reading(ModuleSensor.RX_POWER, 1, A2 + 104);
    }
    boolean copper = (eeprom.u8(CABLE_TECHNOLOGY) & 0x0c) != 0;
    return module.finish(type, "SFF-8472", LABEL, copper ? 0 : eeprom.u16(WAVELENGTH));
  }

  /** Such a module gives raw counts, in its thresholds too, with the constants to correct them. */
  private static double calibrated(ModuleEeprom eeprom, ModuleSensor quantity, int steps) {
    return switch (quantity) {
      case BIAS -> line(eeprom, A2 + 76, steps);
      case TX_POWER -> line(eeprom, A2 + 80, steps);
      case TEMPERATURE -> line(eeprom, A2 + 84, steps);
      case VOLTAGE -> line(eeprom, A2 + 88, steps);
      case RX_POWER -> {
        double polynomial = 0;
        for (int at = A2 + 56; at <= A2 + 72; at += Float.BYTES) {
          polynomial = polynomial * steps + eeprom.f32(at);
        }
        yield polynomial;
      }
    };
  }

  /** A slope in 256ths, then a signed offset. */
  private static double line(ModuleEeprom eeprom, int at, int steps) {
    return eeprom.u16(at) / 256.0 * steps + eeprom.s16(at + 2);
  }
}
