package io.verbena.connectx.baseline;

import io.verbena.connectx.cable.CableModule;
import io.verbena.connectx.card.CardIdentity;
import io.verbena.connectx.card.NicLink;
import io.verbena.connectx.config.NvDatabase;
import io.verbena.connectx.config.NvSetting;
import io.verbena.nic.caps.HcaCapability;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What should stay the same about a card, by name. Temperatures and traffic are left out. */
final class BaselineFacts {
  private final Map<String, String> facts = new LinkedHashMap<>();

  private BaselineFacts() {}

  /** The facts that come from these kinds of reading. */
  static Map<String, String> of(CardReadings readings, Set<ReadingKind> kinds) throws IOException {
    BaselineFacts found = new BaselineFacts();
    if (kinds.contains(ReadingKind.SYSFS)) {
      readings.cards().forEach(found::card);
    }
    if (kinds.contains(ReadingKind.SYSFS) || kinds.contains(ReadingKind.LINK)) {
      found.link(readings.link());
    }
    if (kinds.contains(ReadingKind.CAPS)) {
      for (HcaCapability field : readings.capabilities().all()) {
        found.put("caps." + field.name(), field.value());
      }
    }
    if (kinds.contains(ReadingKind.CABLE)) {
      found.cable(readings.cable());
    }
    if (kinds.contains(ReadingKind.CONFIG)) {
      readings.configuration(NvDatabase::installed).settings().forEach(found::setting);
    }
    return found.facts;
  }

  private void card(CardIdentity card) {
    putKnown("card.pci_id", card.pciId());
    putKnown("card.firmware", card.firmware());
    putKnown("card.board_id", card.boardId());
  }

  private void link(NicLink link) {
    putKnown("link.state", link.state());
    putKnown("link.link_layer", link.linkLayer());
    putKnown("link.speed_gbps", link.speedGbps());
    putKnown("link.lanes", link.lanes());
    putKnown("link.fec", link.fec());
    putKnown("link.pcie.speed_gts", link.pcie().speedGts());
    putKnown("link.pcie.width", link.pcie().width());
    putKnown(
        "link.bit_errors",
        link.effectiveBer().map(ber -> ber > NicLink.WORST_BER ? "too many" : "within bounds"));
  }

  private void cable(CableModule cable) {
    put("cable.type", cable.type());
    put("cable.vendor", cable.vendor());
    put("cable.part", cable.part());
    put("cable.revision", cable.revision());
    put("cable.serial", cable.serial());
    for (CableModule.Alarm alarm : cable.alarms()) {
      String lane = alarm.lane().map(number -> "." + number).orElse("");
      put("cable." + alarm.quantity() + lane, alarm.level());
    }
    cable.checksums().stream()
        .filter(sum -> !sum.ok())
        .forEach(sum -> put("cable.checksum." + sum.name(), "wrong"));
  }

  private void setting(NvSetting setting) {
    put("config." + setting.name(), setting.value());
    if (setting.isPending()) {
      putKnown("config." + setting.name() + ".until_reboot", setting.current());
    }
  }

  private void putKnown(String name, Optional<?> value) {
    value.ifPresent(known -> put(name, known));
  }

  private void put(String name, Object value) {
    facts.put(name, value.toString());
  }
}
