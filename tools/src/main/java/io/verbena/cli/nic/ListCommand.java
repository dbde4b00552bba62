package io.verbena.cli.nic;

import io.verbena.nic.baseline.Topic;
import io.verbena.nic.card.Card;
import io.verbena.nic.host.Host;
import io.verbena.nic.host.LiveCard;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Parameters;

@Command(name = "list", description = "Lists the cards, with their generation, firmware and link.")
final class ListCommand extends NicSubcommand {
  @Parameters(
      paramLabel = "FILE",
      description = "Snapshots, sysfs files or the output of lspci -nn. Default: this host.")
  private List<String> files = new ArrayList<>();

  @Override
  public Integer call() throws IOException {
    List<Card> cards = new ArrayList<>();
    for (String file : files) {
      cards.addAll(Sources.read(List.of(file), Topic.SYSFS).cards());
    }
    if (files.isEmpty()) {
      for (LiveCard card : Host.local().cards()) {
        cards.addAll(card.read(Set.of(Topic.SYSFS)).cards());
      }
    }
    print(
        json -> RecordJson.field(json, "cards", cards),
        report ->
            report
                .table(
                    "PCI,ID,GENERATION,DEVICE,INTERFACE,FIRMWARE,LAYER,LINK,SPEED",
                    cards.stream().map(ListCommand::row))
                .lines(cards.isEmpty() ? List.of("This host has no ConnectX card.") : List.of()));
    return ExitCode.OK;
  }

  private static List<Object> row(Card card) {
    return List.of(
        card.pciAddress(),
        card.pciId(),
        card.generation(),
        card.rdmaDevice(),
        card.netdev(),
        card.firmware(),
        card.link().linkLayer(),
        card.link().state(),
        Report.inUnit(card.link().speedGbps(), "Gbit/s"));
  }
}
