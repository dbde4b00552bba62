package io.verbena.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Two more hosts, with the cores of the usual two. */
record ExtraHosts(BenchProcess keeper, PinnedHosts hosts) implements AutoCloseable {
  /** Makes the hosts with a link like the usual one. */
  static ExtraHosts beside(PinnedHosts usual) throws IOException, InterruptedException {
    return beside(usual, "--mtu 1500");
  }

  /** Makes the hosts with these options of {@code two-hosts}. */
  static ExtraHosts beside(PinnedHosts usual, String path)
      throws IOException, InterruptedException {
    BenchProcess keeper = keep(path, "$A|$B|$B_IP");
    String[] words = keeper.output().split("\\|", -1);
    return new ExtraHosts(
        keeper,
        new PinnedHosts(words[1], usual.clientCore(), words[2], usual.serverCore(), words[3]));
  }

  /** Returns the process that keeps new hosts, once it has printed the variables between bars. */
  static BenchProcess keep(String path, String variables) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(List.of(BenchPrograms.tool("two-hosts")));
    command.addAll(List.of(path.split(" ")));
    // The hosts last until their standard input closes.
    command.addAll(List.of("sh", "-c", "echo \"|" + variables + "|ready\"; read -r _"));
    return new BenchProcess(command).ready("|ready");
  }

  @Override
  public void close() throws IOException {
    keeper.close();
  }
}
