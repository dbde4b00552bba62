package io.verbena.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Two more hosts, with the cores of the usual two. */
record NewHosts(Child keeper, Hosts hosts) implements AutoCloseable {
  /** Makes them with a link like the usual one. */
  static NewHosts beside(Hosts usual) throws IOException, InterruptedException {
    return beside(usual, "--mtu 1500");
  }

  /** Makes them with these options of {@code two-hosts}. */
  static NewHosts beside(Hosts usual, String path) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(List.of(Programs.tool("two-hosts")));
    command.addAll(List.of(path.split(" ")));
    // The hosts last until their standard input closes.
    command.addAll(List.of("sh", "-c", "echo \"|$A|$B|$B_IP|ready\"; read -r _"));
    Child keeper = new Child(command).ready("|ready");
    String[] words = keeper.output().split("\\|", -1);
    return new NewHosts(
        keeper, new Hosts(words[1], usual.clientCore(), words[2], usual.serverCore(), words[3]));
  }

  @Override
  public void close() throws IOException {
    keeper.close();
  }
}
