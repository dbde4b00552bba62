package io.verbena.cli.nic;

import io.verbena.cli.output.JsonObject;
import io.verbena.connectx.baseline.ReadingKind;
import io.verbena.connectx.card.CardIdentity;
import io.verbena.connectx.host.HostCards;
import io.verbena.connectx.host.LiveCard;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Parameters;

@Command(name = "list", description = "Lists the cards, with their generation, firmware and link.")
final class NicListCommand extends CardReadingCommand {
  @Parameters(
      paramLabel = "FILE",
      description = "Snapshots, sysfs files or the output of lspci -nn. Default: this host.")
  private List<String> files = new ArrayList<>();

  @Override
  public Integer call() throws IOException {
    List<CardIdentity> cards = new ArrayList<>();
    for (String file : files) {
      cards.addAll(NicSources.read(List.of(file), ReadingKind.SYSFS).cards());
    }
    if (files.isEmpty()) {
      for (LiveCard card : HostCards.local().cards()) {
        cards.addAll(card.read(Set.of(ReadingKind.SYSFS)).cards());
      }
    }
    print(
        new JsonObject().put("cards", cards),
        report ->
            report
                .table(
                    "PCI,ID,GENERATION,DEVICE,INTERFACE,FIRMWARE,LAYER,LINK,SPEED",
                    cards,
                    NicListCommand::row)
                .lineIf(cards.isEmpty(), "This host has no ConnectX card."));
    return ExitCode.OK;
  }

  private static List<Object> row(CardIdentity card) {
    return List.of(
        card.pciAddress(),
        card.pciId(),
        card.generation(),
        card.rdmaDevice(),
        card.netdev(),
        card.firmware(),
        card.link().linkLayer(),
        card.link().state(),
        TextReport.inUnit(card.link().speedGbps(), "Gbit/s"));
  }
}
