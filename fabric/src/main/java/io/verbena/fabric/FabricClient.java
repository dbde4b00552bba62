package io.verbena.fabric;

import io.verbena.control.ControlChannel;
import io.verbena.control.ControlMessage;
import io.verbena.fabric.control.FabricRequests;
import io.verbena.fabric.control.FabricSockets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/** Asks the fabrics that this user runs in this network namespace. */
public final class FabricClient {
  /** A port of a node. An adapter's needs no number. */
  public record PortName(String node, OptionalInt number) {
    private String numberOrEmpty() {
      return number.isPresent() ? Integer.toString(number.getAsInt()) : "";
    }
  }

  /** A capture that has begun. */
  public static final class Capture implements AutoCloseable {
    private final ControlChannel channel;

    private Capture(ControlChannel channel) {
      this.channel = channel;
    }

    /** Waits until the file is complete, and returns its number of packets. */
    public long awaitEnd() throws IOException {
      return channel.awaitAnswer().next(Long.class);
    }

    /** Has {@link #awaitEnd} return soon. Any thread may call it. */
    public void stop() {
      try {
        channel.write("stop");
      } catch (IOException _) {
        // It has ended already.
      }
    }

    @Override
    public void close() {
      channel.close();
    }
  }

  private FabricClient() {}

  /** All nodes, each as the process that runs it sees it, if that is one of ours. */
  public static List<NodeReport> nodes() throws IOException {
    Map<String, NodeReport> nodes = new LinkedHashMap<>();
    for (ControlChannel channel : FabricSockets.connectAll()) {
      try (channel) {
        for (ControlMessage answer = channel.request(FabricRequests.NODES); answer.hasNext(); ) {
          NodeReport node = answer.next(NodeReport.class);
          nodes.merge(
              node.name(),
              node,
              (known, next) -> known.state().equals(NodeReport.ELSEWHERE) ? next : known);
        }
      }
    }
    return List.copyOf(nodes.values());
  }

  public static LinkReport link(PortName port, LinkChange change) throws IOException {
    try (ControlChannel channel = FabricSockets.holderOf(port.node)) {
      return channel
          .request(FabricRequests.LINK, port.node, port.numberOrEmpty(), change)
          .next(LinkReport.class);
    }
  }

  /** Has the fabric write a link's next {@code most} packets, both ways, to a file. */
  public static Capture capture(PortName port, Path file, long most) throws IOException {
    // The fabric opens it: a pipe would block all nodes, and its /dev/stdout is not ours.
    if (Files.exists(file) && !Files.isRegularFile(file)) {
      throw new IOException("Cannot write " + file + ": a capture needs a regular file.");
    }
    Path real = Files.exists(file) ? file.toRealPath() : file.toAbsolutePath();
    ControlChannel channel = FabricSockets.holderOf(port.node);
    try {
      channel.request(FabricRequests.CAPTURE, port.node, port.numberOrEmpty(), real, most);
      return new Capture(channel);
    } catch (IOException e) {
      channel.close();
      throw e;
    }
  }
}
