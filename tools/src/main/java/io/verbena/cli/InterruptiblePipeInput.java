package io.verbena.cli;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;

/** A pipe that may stay silent for long. Closing it from another thread ends it for its reader. */
final class InterruptiblePipeInput extends InputStream {
  private final FileChannel channel;
  private final Runnable beforeWaiting;

  InterruptiblePipeInput(FileInputStream pipe, Runnable beforeWaiting) {
    this.channel = pipe.getChannel();
    this.beforeWaiting = beforeWaiting;
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
  }

  @Override
  public int read(byte[] bytes, int offset, int length) throws IOException {
    beforeWaiting.run();
    try {
      return channel.read(ByteBuffer.wrap(bytes, offset, length));
    } catch (ClosedChannelException _) {
      return -1;
    }
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }
}
