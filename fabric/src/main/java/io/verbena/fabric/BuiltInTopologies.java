package io.verbena.fabric;

import io.verbena.sm.text.PrintableText;
import io.verbena.sm.topology.NodeType;
import io.verbena.sm.topology.Topology;
import io.verbena.sm.topology.TopologyFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** The topologies that need no file. Hosts are H0, H1 and so on. */
public final class BuiltInTopologies {
  public static final String FORMS = "fat-tree:PORTS, star:HOSTS or ring:SWITCHES";

  private static final Pattern SHAPE = Pattern.compile("([a-z-]+):([^/]*)");

  // Locally administered EUI-64s. An adapter's port has its node's GUID plus its number.
  private static final long SWITCH_GUIDS = 0x0256_4201_0000_0000L;
  private static final long HOST_GUIDS = 0x0256_4202_0000_0000L;
  private static final int HOST_GUID_STEP = 16;

  private final Topology.Builder builder = Topology.builder();
  private int switches;
  private int hosts;

  private BuiltInTopologies() {}

  /** Reads a file, or else builds the shape that the text names. */
  public static Topology load(String source, Consumer<String> warnings) throws IOException {
    Matcher shape = SHAPE.matcher(source);
    if (!shape.matches() || Files.exists(Path.of(source))) {
      return TopologyFile.read(Path.of(source), warnings);
    }
    BuiltInTopologies shapes = new BuiltInTopologies();
    switch (shape.group(1)) {
      case "fat-tree" -> shapes.fatTree(size(shape, 2, 128, 2));
      case "star" -> shapes.star(size(shape, 1, Topology.MAX_PORTS, 1));
      case "ring" -> shapes.ring(size(shape, 2, 64, 1));
      default ->
          throw new IOException(
              PrintableText.quoted(source)
                  + " is neither a file nor a shape. The shapes are "
                  + FORMS
                  + ".");
    }
    return shapes.builder.build();
  }

  private static int size(Matcher shape, int least, int most, int step) throws IOException {
    int size = shape.group(2).matches("\\d{1,4}") ? Integer.parseInt(shape.group(2)) : -1;
    if (size < least || size > most || size % step != 0) {
      throw new IOException(
          "%s takes %s number from %d to %d, not %s."
              .formatted(
                  shape.group(1),
                  step == 2 ? "an even" : "a",
                  least,
                  most,
                  PrintableText.quoted(shape.group(2))));
    }
    return size;
  }

  /**
   * Two levels. A leaf has its hosts on the lower half of its ports, and the spines on the upper.
   */
  private void fatTree(int ports) {
    int half = ports / 2;
    int[] spines = IntStream.range(0, half).map(spine -> addSwitch("S" + spine, ports)).toArray();
    for (int index = 0; index < ports; index++) {
      int leaf = addSwitch("L" + index, ports);
      for (int port = 1; port <= half; port++) {
        addHost(leaf, port);
        builder.link(leaf, half + port, spines[port - 1], index + 1);
      }
    }
  }

  private void star(int count) {
    int centre = addSwitch("S0", count);
    IntStream.rangeClosed(1, count).forEach(port -> addHost(centre, port));
  }

  /** Each switch has a host on port 1, and its port 2 leads to the next one's port 3. */
  private void ring(int count) {
    int[] ring = IntStream.range(0, count).map(index -> addSwitch("S" + index, 3)).toArray();
    for (int index = 0; index < count; index++) {
      addHost(ring[index], 1);
      builder.link(ring[index], 2, ring[(index + 1) % count], 3);
    }
  }

  private int addSwitch(String name, int ports) {
    return builder.addNode(NodeType.SWITCH, SWITCH_GUIDS + switches++, ports, name);
  }

  private void addHost(int leaf, int port) {
    int host =
        builder.addNode(NodeType.CA, HOST_GUIDS + (long) HOST_GUID_STEP * hosts, 1, "H" + hosts);
    hosts++;
    builder.link(host, 1, leaf, port);
  }
}
