package io.verbena.cli;

import io.verbena.cli.option.JsonOption;
import io.verbena.cli.output.JsonObject;
import io.verbena.cli.output.TextTable;
import io.verbena.fabric.FabricClient;
import io.verbena.fabric.NodeReport;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

@Command(
    name = "nodes",
    description = "Lists the running fabric's nodes, with their names and addresses.")
final class FabricNodesCommand implements Callable<Integer> {
  @Mixin private JsonOption json = new JsonOption();

  @Override
  public Integer call() throws IOException {
    List<NodeReport> nodes = FabricClient.nodes();
    json.print(
        new JsonObject().put("nodes", nodes, FabricNodesCommand::toJson), out -> print(out, nodes));
    return ExitCode.OK;
  }

  private static String typeOf(NodeReport node) {
    return node.address().isEmpty() ? "switch" : "adapter";
  }

  private static void print(PrintWriter out, List<NodeReport> nodes) {
    TextTable table = new TextTable();
    String place = nodes.getFirst().place().isEmpty() ? "" : "PLACE";
    table.row("NAME", "TYPE", "ADDRESS", "LID", "STATE", "GID", place);
    for (NodeReport node : nodes) {
      table.row(
          node.name(),
          typeOf(node),
          node.address().isEmpty() ? "-" : node.address(),
          node.lid() == 0 ? "-" : Integer.toString(node.lid()),
          node.state(),
          node.gid().toString(),
          node.place());
    }
    table.print(out);
  }

  private static JsonObject toJson(NodeReport node) {
    return new JsonObject()
        .put("name", node.name())
        .put("type", typeOf(node))
        .put("description", node.description())
        .put("address", node.address().isEmpty() ? null : node.address())
        .put("lid", node.lid())
        .put("state", node.state())
        .put("port_guid", "0x%016x".formatted(node.gid().low()))
        .put("gid", node.gid().toString())
        .put("place", node.place().isEmpty() ? null : node.place());
  }
}
