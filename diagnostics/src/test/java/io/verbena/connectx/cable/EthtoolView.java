package io.verbena.connectx.cable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.verbena.connectx.text.PastedText;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What {@code ethtool -m} made of a module. */
final class EthtoolView {
  private static final Map<String, ModuleSensor> NAMES =
      Map.of(
          "Module temperature", ModuleSensor.TEMPERATURE,
          "Module voltage", ModuleSensor.VOLTAGE,
          "Laser bias current", ModuleSensor.BIAS,
          "Laser output power", ModuleSensor.TX_POWER,
          "Laser rx power", ModuleSensor.RX_POWER);

  private final Map<String, String> said = new HashMap<>();
  private final int steps;

  /** Allows for ethtool's rounding, and for that many of the module's steps more. */
  EthtoolView(String output, int steps) {
    PastedText.matching(output, Pattern.compile("(.+?) ?: ?(.*)"))
        .forEach(line -> said.put(line.group(1), line.group(2)));
    this.steps = steps;
  }

  void assertSameLabel(CableModule cable) {
    assertThat(
            List.of(
                cable.vendor(),
                cable.vendorOui(),
                cable.part(),
                cable.revision(),
                cable.serial(),
                cable.dateCode()))
        .isEqualTo(
            Stream.of(
                    "Vendor name",
                    "Vendor OUI",
                    "Vendor PN",
                    "Vendor rev",
                    "Vendor SN",
                    "Date code")
                .map(said::get)
                .toList());
    assertThat(said.get("Identifier")).contains("(" + cable.type());
    assertThat(cable.wavelengthNm().orElse(0.0))
        .isEqualTo(Double.valueOf(said.get("Laser wavelength").replace("nm", "")));
  }

  void assertSameReadings(CableModule cable) {
    assertNear(cable.temperatureC().orElseThrow(), ModuleSensor.TEMPERATURE, "Module temperature");
    assertNear(cable.voltageV().orElseThrow(), ModuleSensor.VOLTAGE, "Module voltage");
    assertThat(cable.lanes())
        .hasSize(
            (int)
                said.keySet().stream()
                    .filter(key -> key.matches("Laser (tx )?bias current( \\(.*)?"))
                    .count());
    boolean one = cable.lanes().size() == 1;
    for (CableModule.Lane lane : cable.lanes()) {
      String channel = "(Channel " + lane.lane() + ")";
      assertNear(
          lane.biasMa().orElseThrow(),
          ModuleSensor.BIAS,
          one ? "Laser bias current" : "Laser tx bias current " + channel);
      assertNear(
          lane.txPowerMw().orElseThrow(),
          ModuleSensor.TX_POWER,
          one ? "Laser output power" : "Transmit avg optical power " + channel);
      assertNear(
          lane.rxPowerMw().orElseThrow(),
          ModuleSensor.RX_POWER,
          one
              ? "Receiver signal average optical power"
              : "Rcvr signal avg optical power" + channel);
    }
    assertThat(4L * cable.thresholds().size())
        .isEqualTo(said.keySet().stream().filter(key -> key.endsWith("threshold")).count());
    NAMES.forEach(
        (name, quantity) ->
            cable.thresholds().stream()
                .filter(limit -> limit.quantity() == quantity)
                .forEach(
                    limit -> {
                      assertNear(limit.highAlarm(), quantity, name + " high alarm threshold");
                      assertNear(limit.lowAlarm(), quantity, name + " low alarm threshold");
                      assertNear(limit.highWarning(), quantity, name + " high warning threshold");
                      assertNear(limit.lowWarning(), quantity, name + " low warning threshold");
                    }));
  }

  /** For an SFP, whose flags show the present and are not latched. */
  void assertSameAlarms(CableModule cable) {
    NAMES.forEach(
        (name, quantity) ->
            assertThat(
                    cable.alarms().stream()
                        .filter(alarm -> alarm.quantity() == quantity)
                        .map(CableModule.Alarm::level)
                        .findFirst())
                .as(name)
                .isEqualTo(
                    Stream.of(CableModule.Level.values())
                        .filter(level -> said.get(name + " " + level).equals("On"))
                        .findFirst()));
  }

  private void assertNear(double ours, ModuleSensor quantity, String key) {
    assertThat(said).containsKey(key);
    BigDecimal theirs = new BigDecimal(said.get(key).replaceFirst(" .*", ""));
    assertThat(ours)
        .as(key)
        .isCloseTo(
            theirs.doubleValue(),
            within(theirs.ulp().doubleValue() * 0.51 + quantity.inUnits(steps)));
  }
}
