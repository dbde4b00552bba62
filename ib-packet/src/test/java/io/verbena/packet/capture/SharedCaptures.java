package io.verbena.packet.capture;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/** Traffic of other implementations, kept beside the checkout. A test skips where it is absent. */
public final class SharedCaptures {
  public static final String NATIVE = "hardware/infiniband-erf-2008.pcap";

  private SharedCaptures() {}

  private static Path data() {
    Path data = Path.of(System.getProperty("verbena.root", ".."), "..", "shared", "data");
    assumeTrue(Files.isDirectory(data), () -> "There are no captures in " + data);
    return data;
  }

  /** The names of the pcap files and hex dumps in a directory. */
  public static List<String> in(String directory) throws IOException {
    try (Stream<Path> files = Files.list(data().resolve(directory))) {
      return files
          .map(file -> directory + "/" + file.getFileName())
          .filter(name -> name.endsWith(".pcap") || name.endsWith(".hex"))
          .sorted()
          .toList();
    }
  }

  public static List<CapturedFrame> frames(String name) throws IOException {
    Path file = data().resolve(name);
    if (name.endsWith(".hex")) {
      byte[] bytes = HexFormat.of().parseHex(Files.readString(file).strip());
      return List.of(
          new CapturedFrame(
              1, Instant.EPOCH, CapturedFrame.Link.ETHERNET, ByteBuffer.wrap(bytes), bytes.length));
    }
    List<CapturedFrame> frames = new ArrayList<>();
    try (PcapReader reader = PcapReader.open(file)) {
      for (CapturedFrame frame = reader.next(); frame != null; frame = reader.next()) {
        frames.add(frame);
      }
    }
    return frames;
  }

  /** The packet in the frame that Wireshark numbers {@code number}. */
  public static DecodedFrame.Transport packet(String name, int number) throws IOException {
    return (DecodedFrame.Transport) FrameDecoder.decode(frames(name).get(number - 1));
  }
}
