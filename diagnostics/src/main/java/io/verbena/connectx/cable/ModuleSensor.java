package io.verbena.connectx.cable;

import java.util.Locale;

/** What a module measures. All three standards count in the same steps. */
public enum ModuleSensor {
  TEMPERATURE("C", 256),
  VOLTAGE("V", 10_000),
  BIAS("mA", 500),
  TX_POWER("mW", 10_000),
  RX_POWER("mW", 10_000);

  private final String unit;
  private final int stepsInUnit;

  ModuleSensor(String unit, int stepsInUnit) {
    this.unit = unit;
    this.stepsInUnit = stepsInUnit;
  }

  public String unit() {
    return unit;
  }

  int steps(ModuleEeprom eeprom, int at) {
    return this == TEMPERATURE ? eeprom.s16(at) : eeprom.u16(at);
  }

  double inUnits(double steps) {
    return steps / stepsInUnit;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
