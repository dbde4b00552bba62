package io.verbena.cli;

import com.fasterxml.jackson.core.JsonGenerator;
import io.verbena.cli.option.JsonOption;
import io.verbena.cli.output.TextTable;
import io.verbena.fabric.FabricClient;
import io.verbena.fabric.NodeReport;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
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
    json.print(generator -> write(generator, nodes), out -> print(out, nodes));
    return ExitCode.OK;
  }

  private static String typeOf(NodeReport node) {
    return node.address().isEmpty() ? "switch" : "adapter";
  }

  private static void print(PrintWriter out, List<NodeReport> nodes) {
    List<List<String>> rows = new ArrayList<>();
    rows.add(
        List.of(
            "NAME",
            "TYPE",
            "ADDRESS",
            "LID",
            "STATE",
            "GID",
            nodes.getFirst().place().isEmpty() ? "" : "PLACE"));
    for (NodeReport node : nodes) {
      rows.add(
          List.of(
              node.name(),
              typeOf(node),
              node.address().isEmpty() ? "-" : node.address(),
              node.lid() == 0 ? "-" : Integer.toString(node.lid()),
              node.state(),
              node.gid().toString(),
              node.place()));
    }
    TextTable.print(out, rows);
  }

  private static void write(JsonGenerator json, List<NodeReport> nodes) throws IOException {
    json.writeArrayFieldStart("nodes");
    for (NodeReport node : nodes) {
      json.writeStartObject();
      json.writeStringField("name", node.name());
      json.writeStringField("type", typeOf(node));
      json.writeStringField("description", node.description());
      json.writeStringField("address", node.address().isEmpty() ? null : node.address());
      json.writeNumberField("lid", node.lid());
      json.writeStringField("state", node.state());
      json.writeStringField("port_guid", "0x%016x".formatted(node.gid().low()));
      json.writeStringField("gid", node.gid().toString());
      json.writeStringField("place", node.place().isEmpty() ? null : node.place());
      json.writeEndObject();
    }
    json.writeEndArray();
  }
}
