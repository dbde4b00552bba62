package io.verbena.netty;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelPromise;
import io.netty.util.ReferenceCountUtil;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import io.verbena.netty.RegisteredPool.Block;
import io.verbena.verbs.Access;
import io.verbena.verbs.Device;
import io.verbena.verbs.RemoteMemory;
import io.verbena.verbs.SendRequest;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.ClosedChannelException;
import java.util.EnumSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A channel's one-sided operations. Any thread may start one; they run in the event loop. */
final class RemoteOperations {
  private final RdmaChannel channel;

  RemoteOperations(RdmaChannel channel) {
    this.channel = channel;
  }

  /** Starts an operation in the loop, or else fails its promise and releases {@code owned}. */
  private <T> Future<T> inLoop(
      Promise<T> promise, @Nullable ByteBuf owned, Consumer<RdmaStream> starter) {
    promise.setUncancellable();
    Runnable task =
        () -> {
          try {
            starter.accept(channel.usableStream());
          } catch (IOException | RuntimeException e) {
            ReferenceCountUtil.release(owned);
            promise.tryFailure(e);
          }
        };
    try {
      if (channel.eventLoop().inEventLoop()) {
        task.run();
      } else {
        channel.eventLoop().execute(task);
      }
    } catch (RejectedExecutionException e) {
      ReferenceCountUtil.release(owned);
      promise.tryFailure(e);
    }
    return promise;
  }

  Future<SharedBuffer> share(ByteBuf buffer, Access... access) {
    Promise<SharedBuffer> promise = channel.eventLoop().newPromise();
    return inLoop(
        promise,
        buffer,
        stream -> {
          RegisteredByteBuf root = RegisteredByteBuf.behind(buffer, stream.resources.allocator());
          if (root == null || buffer.capacity() == 0) {
            throw new IllegalArgumentException(
                "Only a direct buffer from the channel's registeredAlloc(), and not an empty one, can be shared: "
                    + buffer);
          }
          EnumSet<Access> rights = EnumSet.of(Access.LOCAL_WRITE, access);
          if (buffer.isReadOnly()
              && (rights.contains(Access.REMOTE_WRITE) || rights.contains(Access.REMOTE_ATOMIC))) {
            throw new IllegalArgumentException(
                "A read-only buffer can be shared only with REMOTE_READ.");
          }
          MemorySegment memory = root.segmentOf(buffer, 0, buffer.capacity());
          Device device = stream.resources.device();
          root.pin();
          var _ =
              device
                  .callAsync(
                      () -> device.defaultDomain().register(memory, rights.toArray(Access[]::new)))
                  .whenComplete(
                      (region, cause) -> {
                        if (cause != null) {
                          root.unpin();
                          buffer.release();
                          promise.tryFailure(cause);
                          return;
                        }
                        SharedBuffer shared =
                            new SharedBuffer(channel, stream, buffer, root, region);
                        stream.shared.add(shared);
                        if (channel.isOpen()) {
                          promise.trySuccess(shared);
                        } else {
                          var _ =
                              shared
                                  .close()
                                  .addListener(
                                      _ -> promise.tryFailure(new ClosedChannelException()));
                        }
                      });
        });
  }

  Future<ByteBuf> read(RemoteMemory from) {
    Promise<ByteBuf> promise = channel.eventLoop().newPromise();
    return inLoop(
        promise,
        null,
        stream -> {
          int length = RegisteredPool.checkSize(from.length());
          submit(
              stream,
              new SendRequest().read(from.address(), from.rkey()),
              length,
              _ -> {},
              block -> promise.trySuccess(stream.resources.allocator().adopt(block, length)),
              promise::tryFailure);
        });
  }

  /** Runs a request on a new block, which {@code onSuccess} takes over. */
  private static void submit(
      RdmaStream stream,
      SendRequest request,
      int length,
      Consumer<Block> fill,
      Consumer<Block> onSuccess,
      Consumer<Throwable> onFailure) {
    CompletableFuture<Block> memory = stream.sends.supply(request, length, fill);
    stream.submit(
        request,
        failure -> {
          var _ =
              memory.whenComplete(
                  (block, refusal) -> {
                    if (refusal != null) {
                      onFailure.accept(memory.exceptionNow());
                    } else if (failure != null) {
                      block.free();
                      onFailure.accept(failure);
                    } else {
                      onSuccess.accept(block);
                    }
                  });
        });
  }

  ChannelFuture write(ByteBuf from, RemoteMemory to) {
    ChannelPromise promise = channel.newPromise();
    var _ =
        inLoop(
            promise,
            from,
            stream -> {
              int length = from.readableBytes();
              if (length > to.length()) {
                throw new IllegalArgumentException(
                    "%d bytes do not fit remote memory of %d.".formatted(length, to.length()));
              }
              SendRequest request = new SendRequest().write(to.address(), to.rkey());
              RegisteredByteBuf root =
                  length == 0 ? null : RegisteredByteBuf.behind(from, stream.resources.allocator());
              if (root == null) {
                submit(
                    stream,
                    request,
                    length,
                    block -> from.getBytes(from.readerIndex(), block.bytes().clear().limit(length)),
                    block -> {
                      block.free();
                      from.release();
                      promise.trySuccess();
                    },
                    cause -> {
                      from.release();
                      promise.tryFailure(cause);
                    });
                return;
              }
              request.add(
                  root.segmentOf(from, from.readerIndex(), length).address(), length, root.lkey());
              root.pin();
              stream.submit(
                  request,
                  failure -> {
                    root.unpin();
                    from.release();
                    if (failure == null) {
                      promise.trySuccess();
                    } else {
                      promise.tryFailure(failure);
                    }
                  });
            });
    return promise;
  }

  /** Runs an atomic whose request lacks only the place for the old value. */
  Future<Long> atomic(RemoteMemory word, SendRequest request) {
    Promise<Long> promise = channel.eventLoop().newPromise();
    return inLoop(
        promise,
        null,
        stream -> {
          if (word.length() != Long.BYTES || word.address() % Long.BYTES != 0) {
            throw new IllegalArgumentException(
                "An atomic needs 8 bytes at a multiple of 8, not %d bytes at 0x%x. Slice out one word."
                    .formatted(word.length(), word.address()));
          }
          submit(
              stream,
              request,
              Long.BYTES,
              _ -> {},
              block -> {
                long old = block.segment().get(JAVA_LONG, 0);
                block.free();
                promise.trySuccess(old);
              },
              promise::tryFailure);
        });
  }
}
