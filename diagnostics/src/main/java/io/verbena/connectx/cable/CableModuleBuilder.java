package io.verbena.connectx.cable;

import io.verbena.connectx.cable.CableModule.Alarm;
import io.verbena.connectx.cable.CableModule.Lane;
import io.verbena.connectx.cable.CableModule.Level;
import io.verbena.connectx.cable.CableModule.Thresholds;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** Gathers what one standard's decoder finds, and judges the readings by the thresholds. */
final class CableModuleBuilder {
  /** Where the vendor's texts lie. The standards differ in little else about them. */
  record Label(
      int vendor, int oui, int part, int revision, int revisionBytes, int serial, int date) {}

  /** Corrects a count of steps. */
  interface Calibration {
    Calibration NONE = (_, steps) -> steps;

    double apply(ModuleSensor quantity, int steps);
  }

  private static final int WHOLE_MODULE = 0;

  private final ModuleEeprom eeprom;
  private final Calibration calibration;
  private final SortedMap<Integer, Map<ModuleSensor, Double>> readings = new TreeMap<>();
  private final Map<ModuleSensor, Thresholds> limits = new EnumMap<>(ModuleSensor.class);
  private final List<CableModule.Checksum> checksums = new ArrayList<>();
  private final List<String> notes = new ArrayList<>();

  CableModuleBuilder(ModuleEeprom eeprom, Calibration calibration) {
    this.eeprom = eeprom;
    this.calibration = calibration;
  }

  void note(String note) {
    notes.add(note);
  }

  void checksum(String name, int from, int at) {
    checksums.add(eeprom.checksum(name, from, at));
  }

  void reading(ModuleSensor quantity, int at) {
    reading(quantity, WHOLE_MODULE, at);
  }

  void reading(ModuleSensor quantity, int lane, int at) {
    double value = value(quantity, at);
    if (Double.isFinite(value)) {
      readings.computeIfAbsent(lane, _ -> new EnumMap<>(ModuleSensor.class)).put(quantity, value);
    } else {
      note("The module's calibration of " + quantity + " is not a number.");
    }
  }

  /** Four words, in the order of {@link Level}. A module that sets none leaves them all alike. */
  void thresholds(ModuleSensor quantity, int at) {
    double[] words = IntStream.range(0, 4).mapToDouble(i -> value(quantity, at + 2 * i)).toArray();
    if (words[0] > words[1] && DoubleStream.of(words).allMatch(Double::isFinite)) {
      limits.put(quantity, new Thresholds(quantity, words[0], words[1], words[2], words[3]));
    }
  }

  /** Ends the decoding. The wavelength is 0 for copper. */
  CableModule finish(String type, String standard, Label label, double wavelengthNm) {
    return new CableModule(
        type,
        standard,
        eeprom.text(label.vendor(), 16),
        eeprom.oui(label.oui()),
        eeprom.text(label.part(), 16),
        eeprom.text(label.revision(), label.revisionBytes()),
        eeprom.text(label.serial(), 16),
        eeprom.text(label.date(), 8),
        Optional.of(wavelengthNm).filter(nm -> nm > 0),
        found(WHOLE_MODULE, ModuleSensor.TEMPERATURE),
        found(WHOLE_MODULE, ModuleSensor.VOLTAGE),
        readings.tailMap(1).keySet().stream().map(this::lane).toList(),
        List.copyOf(limits.values()),
        alarms(),
        checksums,
        notes);
  }

  private double value(ModuleSensor quantity, int at) {
    return quantity.inUnits(calibration.apply(quantity, quantity.steps(eeprom, at)));
  }

  private Optional<Double> found(int lane, ModuleSensor quantity) {
    return Optional.ofNullable(readings.get(lane)).map(values -> values.get(quantity));
  }

  private Lane lane(int lane) {
    return new Lane(
        lane,
        found(lane, ModuleSensor.BIAS),
        found(lane, ModuleSensor.TX_POWER),
        found(lane, ModuleSensor.RX_POWER));
  }

  private List<Alarm> alarms() {
    List<Alarm> alarms = new ArrayList<>();
    for (int lane : readings.keySet()) {
      for (Thresholds limit : limits.values()) {
        found(lane, limit.quantity())
            .flatMap(value -> judge(limit, lane, value))
            .ifPresent(alarms::add);
      }
    }
    return alarms;
  }

  private static Optional<Alarm> judge(Thresholds limit, int lane, double value) {
    for (Level level : Level.values()) {
      double threshold =
          switch (level) {
            case HIGH_ALARM -> limit.highAlarm();
            case LOW_ALARM -> limit.lowAlarm();
            case HIGH_WARNING -> limit.highWarning();
            case LOW_WARNING -> limit.lowWarning();
          };
      boolean high = level == Level.HIGH_ALARM || level == Level.HIGH_WARNING;
      if (high ? value > threshold : value < threshold) {
        Optional<Integer> where = Optional.of(lane).filter(number -> number != WHOLE_MODULE);
        return Optional.of(new Alarm(limit.quantity(), where, level, value, threshold));
      }
    }
    return Optional.empty();
  }
}
