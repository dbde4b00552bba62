package io.verbena.trace;

import io.verbena.packet.capture.CapturedFrame;
import io.verbena.packet.capture.PcapReader;
import io.verbena.packet.capture.PcapWriter;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import org.jspecify.annotations.Nullable;

/** Writes packets to a pcap file: of Ethernet frames, or of ERF records if any packet is native. */
public final class PcapExporter implements Closeable {
  private final Path file;
  private final OutputStream out;
  private @Nullable PcapWriter writer;

  /** Writes to {@code out}, which is open on {@code file}, and closes it. */
  public PcapExporter(Path file, OutputStream out) {
    this.file = file;
    this.out = out;
  }

  public void add(CapturedFrame frame) throws IOException {
    if (writer == null) {
      writer = new PcapWriter(out, frame.link());
    } else if (!writer.takes(frame.link())) {
      writer.close();
      writer = rewrittenAsErf();
    }
    writer.write(frame);
  }

  private PcapWriter rewrittenAsErf() throws IOException {
    if (!Files.isRegularFile(file)) {
      throw new IOException(
          "The trace mixes Ethernet and InfiniBand, which needs a plain file, and not "
              + file
              + ".");
    }
    Path earlier = Files.createTempFile(file.toAbsolutePath().getParent(), "trace", ".pcap");
    try {
      Files.copy(file, earlier, StandardCopyOption.REPLACE_EXISTING);
      PcapWriter erf = PcapWriter.create(file, CapturedFrame.Link.INFINIBAND);
      try (PcapReader reader = PcapReader.open(earlier)) {
        for (CapturedFrame frame = reader.next(); frame != null; frame = reader.next()) {
          erf.write(frame);
        }
      }
      return erf;
    } finally {
      Files.delete(earlier);
    }
  }

  @Override
  public void close() throws IOException {
    (writer == null ? new PcapWriter(out, CapturedFrame.Link.ETHERNET) : writer).close();
  }
}
