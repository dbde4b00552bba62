package io.verbena.interop.testbed;

import static org.awaitility.Awaitility.await;

import io.verbena.packet.capture.CaptureException;
import io.verbena.packet.capture.CapturedFrame;
import io.verbena.packet.capture.PcapReader;
import io.verbena.verbs.Counter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A pcap file of what Verbena sends, as the guest's interface gets it. */
public final class Capture implements AutoCloseable {
  private final Path file;
  private final ChildProcess dumpcap;

  Capture(Namespace namespace, IpVersion family, Path file) {
    this.file = file;
    String filter = "udp dst port 4791 and src host " + family.verbena();
    List<String> command =
        namespace.inside(
            "dumpcap", "-qP", "-B32", "-i", Namespace.TAP, "-f", filter, "-w", file.toString());
    dumpcap = new ChildProcess("dumpcap", new ProcessBuilder(command).redirectErrorStream(true));
    // It names its file once the filter is in place.
    dumpcap.awaitLog("File:", Peer.PATIENCE);
  }

  /** Waits until the file holds one frame for each packet that a new device has counted. */
  public List<CapturedFrame> awaitAllFrom(VerbenaPeerProcess verbena) {
    return await("as many frames as packets sent")
        .atMost(Peer.PATIENCE)
        .ignoreException(CaptureException.class) // The last record may be half written.
        .until(this::frames, frames -> frames.size() == verbena.counter(Counter.PACKETS_SENT));
  }

  private List<CapturedFrame> frames() throws IOException {
    List<CapturedFrame> frames = new ArrayList<>();
    try (PcapReader reader = PcapReader.open(file)) {
      for (CapturedFrame frame = reader.next(); frame != null; frame = reader.next()) {
        frames.add(frame);
      }
    }
    return frames;
  }

  /** For each frame that passes a display filter, these fields as tshark shows them. */
  public List<String> tshark(String filter, String... fields) {
    return tshark(file, filter, fields);
  }

  public static List<String> tshark(Path file, String filter, String... fields) {
    List<String> command = new ArrayList<>(List.of("tshark", "-n", "-r", file.toString()));
    command.addAll(List.of("-o", "ip.check_checksum:TRUE", "-o", "udp.check_checksum:TRUE"));
    // This one guesses that any very short SEND is NFS, and then calls it malformed.
    command.addAll(List.of("--disable-protocol", "rpcordma"));
    command.addAll(List.of("-Y", filter, "-T", "fields", "-E", "separator=/s"));
    for (String field : fields) {
      command.addAll(List.of("-e", field));
    }
    return ChildProcess.run(command).lines().map(String::strip).toList();
  }

  @Override
  public void close() {
    dumpcap.close();
  }
}
