package io.verbena.shim;

import io.verbena.verbs.Port;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.List;

/**
 * What a daemon is doing.
 *
 * @param trouble why its recording has stopped, or else empty
 */
public record DaemonStatus(
    int pid,
    String version,
    List<ServedDevice> devices,
    ObservationSettings observation,
    String trouble,
    ActivitySnapshot activity) {
  /** One of the daemon's devices. */
  public record ServedDevice(
      String name, String interfaceName, Port.State state, List<String> gids) {}

  void writeTo(DataOutput out) throws IOException {
    out.writeInt(pid);
    out.writeUTF(version);
    ActivitySnapshot.PROTOCOL.write(out, this);
  }

  /** The process ID and the version come first in every version, and the rest may change. */
  static DaemonStatus readFrom(DataInput in, String ownVersion) throws IOException {
    int pid = in.readInt();
    String version = in.readUTF();
    String advice = "The daemon, process %d, is %s. `verbena stop` ends it.";
    if (!version.equals(ownVersion)) {
      throw new IOException(
          advice.formatted(pid, "version " + version + ", and this is " + ownVersion));
    }
    try {
      return ActivitySnapshot.PROTOCOL.read(in).next(DaemonStatus.class);
    } catch (ProtocolException e) {
      throw new IOException(advice.formatted(pid, "another build of " + version), e);
    }
  }
}
