package io.verbena.shim;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.List;

/**
 * What a daemon is doing.
 *
 * @param trouble why its recording has stopped, or else empty
 */
public record DaemonStatus(
    int pid,
    String version,
    String device,
    String interfaceName,
    List<String> gids,
    ObservationSettings observation,
    String trouble,
    ActivitySnapshot activity) {
  void writeTo(DataOutput out) throws IOException {
    out.writeInt(pid);
    for (String text : List.of(version, device, interfaceName, String.join(" ", gids))) {
      out.writeUTF(text);
    }
    out.writeUTF(observation.recording());
    out.writeBoolean(observation.payloads());
    out.writeUTF(observation.metrics());
    out.writeUTF(trouble);
    activity.writeTo(out);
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
    return new DaemonStatus(
        pid,
        version,
        in.readUTF(),
        in.readUTF(),
        List.of(in.readUTF().split(" ", -1)),
        new ObservationSettings(in.readUTF(), in.readBoolean(), in.readUTF()),
        in.readUTF(),
        ActivitySnapshot.readFrom(in));
  }
}
