package io.verbena.fabric;

import io.verbena.control.ControlChannel;
import io.verbena.fabric.cable.LinkPort;
import io.verbena.fabric.udp.FabricLoop;
import io.verbena.packet.capture.CapturedFrame;
import io.verbena.packet.capture.PcapWriter;
import io.verbena.sm.text.TextFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Writes the packets of one link to a file, until it has enough or its client says stop. */
final class LinkCapture implements LinkPort.Observer {
  private final FabricLoop loop;
  private final LinkPort port;
  private final Path file;
  private final long most;
  private final CompletableFuture<Optional<IOException>> done = new CompletableFuture<>();
  private @Nullable PcapWriter writer;
  private long packets;

  LinkCapture(FabricLoop loop, LinkPort port, Path file, long most) {
    this.loop = loop;
    this.port = port;
    this.file = file;
    this.most = most;
  }

  /** Answers once when the capture has begun, and again with the count when it has ended. */
  void run(ControlChannel channel) throws IOException {
    loop.run(
        () -> {
          if (port.observer() != null) {
            throw new IllegalArgumentException("That link is being captured already.");
          }
          port.observe(this);
        });
    try (PcapWriter opened = PcapWriter.create(file, CapturedFrame.Link.INFINIBAND)) {
      loop.run(() -> writer = opened);
      try {
        channel.answer(List.of());
        Thread.ofPlatform().daemon().start(() -> awaitStop(channel));
        Optional<IOException> failure = done.join();
        if (failure.isPresent()) {
          throw failure.get();
        }
      } finally {
        loop.run(() -> writer = null);
      }
    } catch (IOException e) {
      throw new IOException("Cannot write " + file + ": " + TextFile.cause(e) + ".", e);
    } finally {
      loop.run(() -> port.observe(null));
    }
    channel.answer(packets);
  }

  private void awaitStop(ControlChannel channel) {
    try {
      channel.read();
    } catch (IOException _) {
      // A client that has gone wants no more either.
    }
    done.complete(Optional.empty());
  }

  @Override
  public void packet(ByteBuffer bytes, int offset, int length) {
    if (writer == null || done.isDone()) {
      return;
    }
    try {
      writer.write(Instant.now(), bytes, offset, length);
      if (++packets == most) {
        done.complete(Optional.empty());
      }
    } catch (IOException e) {
      done.complete(Optional.of(e));
    }
  }
}
