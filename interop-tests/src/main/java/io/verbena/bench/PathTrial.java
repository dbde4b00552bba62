package io.verbena.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * A trial on two hosts of its own, whose link is not the usual one.
 *
 * @param path options of {@code two-hosts}
 */
record PathTrial(Trial trial, String path) implements Trial {
  @Override
  public String name() {
    return trial.name() + " (" + path + ")";
  }

  @Override
  public String run(Hosts usual, Options options) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(List.of(Programs.tool("two-hosts")));
    command.addAll(List.of(path.split(" ")));
    // The hosts last until their standard input closes.
    command.addAll(List.of("sh", "-c", "echo \"|$A|$B|$B_IP|ready\"; read -r _"));
    try (Child child = new Child(command)) {
      String[] words = child.awaitOutput("|ready").split("\\|", -1);
      return trial.run(
          new Hosts(words[1], usual.clientCore(), words[2], usual.serverCore(), words[3]), options);
    }
  }
}
