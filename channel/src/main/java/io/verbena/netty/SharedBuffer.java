package io.verbena.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelPromise;
import io.netty.util.concurrent.Future;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.RemoteMemory;
import java.util.concurrent.Executors;

/** A buffer that a channel's peer may reach, until this or the channel is closed. */
public final class SharedBuffer {
  private final RdmaChannel channel;
  private final RdmaStream stream;
  private final ByteBuf buffer;
  private final RegisteredByteBuf root;
  private final MemoryRegion region;
  private final RemoteMemory remote;
  private boolean revoked;

  /** Takes over a reference to the buffer and a pin of its root. */
  SharedBuffer(
      RdmaChannel channel,
      RdmaStream stream,
      ByteBuf buffer,
      RegisteredByteBuf root,
      MemoryRegion region) {
    this.channel = channel;
    this.stream = stream;
    this.buffer = buffer;
    this.root = root;
    this.region = region;
    remote = region.remote();
  }

  /** What the peer needs. Send it {@link RemoteMemory#toBytes()} in a message of your own. */
  public RemoteMemory remote() {
    return remote;
  }

  /**
   * Takes the key back, and then releases the buffer. A peer that still uses the key ends the
   * connection.
   */
  public Future<Void> close() {
    ChannelPromise closed = channel.newPromise();
    var _ =
        stream
            .resources
            .device()
            .callAsync(Executors.callable(this::revoke))
            .whenComplete(
                (_, cause) -> {
                  if (cause == null) {
                    closed.trySuccess();
                  } else {
                    closed.tryFailure(cause);
                  }
                });
    return closed;
  }

  /** Blocks, so it is not for an event loop. */
  synchronized void revoke() {
    if (!revoked) {
      revoked = true;
      region.close();
      stream.shared.remove(this);
      root.unpin();
      buffer.release();
    }
  }
}
