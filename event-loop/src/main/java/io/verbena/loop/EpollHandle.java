package io.verbena.loop;

import io.netty.channel.IoEvent;
import io.netty.channel.IoRegistration;
import io.netty.channel.ManualIoEventLoop;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.unix.FileDescriptor;
import org.jspecify.annotations.Nullable;

/** Ends the loop's wait while the socket is readable. The loop reads it afterwards. */
public final class EpollHandle implements LoopHandle, EpollIoHandle {
  private final FileDescriptor fd;
  private @Nullable IoRegistration registration;

  public EpollHandle(int fd) {
    this.fd = new FileDescriptor(fd);
  }

  @Override
  public void register(ManualIoEventLoop loop) {
    registration = loop.register(this).syncUninterruptibly().getNow();
    if (!LibcEpollHandler.NEEDED) {
      registration.submit(EpollIoOps.EPOLLIN);
    }
  }

  @Override
  public void release() {
    if (registration != null) {
      registration.cancel();
    }
  }

  @Override
  public FileDescriptor fd() {
    return fd;
  }

  @Override
  public void handle(IoRegistration registration, IoEvent event) {}

  /** The socket closes its own descriptor. */
  @Override
  public void close() {}
}
