package io.verbena.shim;

import io.verbena.verbs.Attribute;
import io.verbena.verbs.QueuePair;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** What a daemon is doing. */
public record DaemonStatus(
    int pid,
    String version,
    String device,
    String interfaceName,
    List<String> gids,
    List<Client> programs) {
  /** A process that has used RDMA. Its name is its own to choose, and may hold anything. */
  public record Client(int pid, String name, List<Pair> queuePairs) {}

  /** A queue pair. The peer and the failure are empty where there is none. */
  public record Pair(
      int number, String type, String state, String peerAddress, int peerNumber, String failure) {
    static Pair of(QueuePair queuePair) {
      return new Pair(
          queuePair.number(),
          queuePair.type().name(),
          queuePair.state().name(),
          queuePair
              .query(Attribute.ADDRESS_VECTOR)
              .map(path -> path.destination().toAddress().getHostAddress())
              .orElse(""),
          queuePair.query(Attribute.DEST_QPN).orElse(0),
          queuePair.failure().orElse(""));
    }
  }

  private interface Reader<T> {
    T read() throws IOException;
  }

  void writeTo(DataOutput out) throws IOException {
    out.writeInt(pid);
    for (String text : List.of(version, device, interfaceName, String.join(" ", gids))) {
      out.writeUTF(text);
    }
    out.writeInt(programs.size());
    for (Client program : programs) {
      out.writeInt(program.pid);
      out.writeUTF(program.name);
      out.writeInt(program.queuePairs.size());
      for (Pair pair : program.queuePairs) {
        out.writeInt(pair.number);
        for (String text : List.of(pair.type, pair.state, pair.peerAddress)) {
          out.writeUTF(text);
        }
        out.writeInt(pair.peerNumber);
        out.writeUTF(pair.failure);
      }
    }
  }

  /** The process ID and the version come first in every version, and the rest may change. */
  static DaemonStatus readFrom(DataInput in, String ownVersion) throws IOException {
    int pid = in.readInt();
    String version = in.readUTF();
    if (!version.equals(ownVersion)) {
      throw new IOException(
          "The daemon, process %d, is version %s, and this is %s. `verbena stop` ends it."
              .formatted(pid, version, ownVersion));
    }
    Reader<Pair> pair =
        () ->
            new Pair(
                in.readInt(), in.readUTF(), in.readUTF(), in.readUTF(), in.readInt(), in.readUTF());
    return new DaemonStatus(
        pid,
        version,
        in.readUTF(),
        in.readUTF(),
        List.of(in.readUTF().split(" ", -1)),
        list(in, () -> new Client(in.readInt(), in.readUTF(), list(in, pair))));
  }

  private static <T> List<T> list(DataInput in, Reader<T> element) throws IOException {
    List<T> list = new ArrayList<>();
    for (int count = in.readInt(); count > 0; count--) {
      list.add(element.read());
    }
    return List.copyOf(list);
  }
}
