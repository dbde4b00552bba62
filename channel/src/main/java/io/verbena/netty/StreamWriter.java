package io.verbena.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.FileRegion;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import org.jspecify.annotations.Nullable;

/** Moves a channel's flushed messages into its stream, as far as the credits go. */
final class StreamWriter implements WritableByteChannel {
  private final RdmaStream stream;
  private final StreamSender sender;

  /** The buffer that is partly sent, and its root if that needs no copy. */
  private @Nullable ByteBuf current;

  private @Nullable RegisteredByteBuf currentRoot;

  StreamWriter(RdmaStream stream) {
    this.stream = stream;
    this.sender = stream.sender;
  }

  /** Takes some of the current message, and returns false if there is no room for any. */
  boolean writeSome(ChannelOutboundBuffer out) throws IOException {
    if (out.current() instanceof ByteBuf buffer) {
      int before = buffer.readableBytes();
      write(buffer);
      return advance(out, before - buffer.readableBytes(), !buffer.isReadable());
    }
    FileRegion region = (FileRegion) out.current();
    boolean wanted = region.transferred() < region.count() && sender.room() > 0;
    long taken = wanted ? region.transferTo(this, region.transferred()) : 0;
    if (wanted && taken == 0) {
      stream.wake(); // The region had nothing yet, and no completion will say when it has.
    }
    return advance(out, Math.max(0, taken), region.transferred() >= region.count());
  }

  /** A listener of progress may close the channel, which empties {@code out}. */
  private static boolean advance(ChannelOutboundBuffer out, long bytes, boolean whole) {
    if (bytes > 0) {
      out.progress(bytes);
    }
    if (whole) {
      out.remove();
    }
    return whole || bytes > 0;
  }

  @SuppressWarnings("ReferenceEquality") // Buffers are equal by their contents.
  private void write(ByteBuf buffer) {
    RegisteredByteBuf root = buffer == current ? currentRoot : soleRoot(buffer);
    while (buffer.isReadable() && sender.room() > 0) {
      if (root != null
          && buffer.readableBytes() >= StreamSender.LEAST_UNCOPIED_BYTES
          && sender.prepareUncopied()) {
        int length = Math.min(buffer.readableBytes(), sender.room());
        MemorySegment data = root.segmentOf(buffer, buffer.readerIndex(), length);
        buffer.retain().skipBytes(length);

        sender.sendUncopied(data, root.lkey(), _ -> buffer.release());
      } else if (sender.room() > 0) {
        int length = Math.min(buffer.readableBytes(), sender.room());
        buffer.readBytes(sender.reserve(length));
        sender.commit(length);
      }
    }
    current = buffer.isReadable() ? buffer : null;
    currentRoot = current == null ? null : root;
  }

  /**
   * The registered memory behind a buffer, if nobody else holds that. A write's promise succeeds
   * before the device has read the bytes, and another holder could then change them.
   */
  private @Nullable RegisteredByteBuf soleRoot(ByteBuf buffer) {
    RegisteredByteBuf root =
        buffer.readableBytes() < StreamSender.LEAST_UNCOPIED_BYTES
            ? null
            : RegisteredByteBuf.behind(buffer, stream.resources.allocator());
    if (root == null || root.refCnt() > 1) {
      return null;
    }
    // An unreleasable view counts no references, so this also finds that out.

    buffer.retain();
    boolean counted = root.refCnt() > 1;
    buffer.release();
    return counted ? root : null;
  }

  @Override
  public int write(ByteBuffer source) {
    int before = source.position();
    while (source.hasRemaining() && sender.room() > 0) {
      int length = Math.min(source.remaining(), sender.room());
      sender.reserve(length).put(source.slice(source.position(), length));
      source.position(source.position() + length);
      sender.commit(length);
    }
    return source.position() - before;
  }

  @Override
  public boolean isOpen() {
    return true;
  }

  @Override
  public void close() {}
}
