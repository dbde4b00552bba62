package io.verbena.loop;

import static java.util.Objects.requireNonNull;

import io.netty.channel.IoEvent;
import io.netty.channel.IoRegistration;
import io.netty.channel.ManualIoEventLoop;
import io.netty.channel.uring.IoUringIoEvent;
import io.netty.channel.uring.IoUringIoHandle;
import io.netty.channel.uring.IoUringIoOps;
import io.verbena.linux.Libc;
import org.jspecify.annotations.Nullable;

/**
 * Ends the loop's wait when the socket is readable. The ring does not receive: only the loop's
 * thread may use it, so a receive in the ring would keep every packet from the threads that poll.
 */
public final class UringHandle implements LoopHandle, IoUringIoHandle {
  private static final byte POLL_ADD = 6;
  private static final byte ASYNC_CANCEL = 14;

  private final IoUringIoOps poll;
  private @Nullable IoRegistration registration;
  private boolean polling;
  private long submitted;

  public UringHandle(int fd) {
    poll = operation(POLL_ADD, fd, 0, Libc.POLLIN);
  }

  private static IoUringIoOps operation(byte opcode, int fd, long address, int events) {
    return new IoUringIoOps(
        opcode, (byte) 0, (short) 0, fd, 0, address, 0, events, 0L, (short) 0, (short) 0, 0, 0);
  }

  @Override
  public void register(ManualIoEventLoop loop) {
    registration = loop.register(this).syncUninterruptibly().getNow();
  }

  @Override
  public void arm() {
    if (!polling) {
      polling = true;
      submitted = requireNonNull(registration).submit(poll);
    }
  }

  @Override
  public void handle(IoRegistration registration, IoEvent event) {
    if (event instanceof IoUringIoEvent completion && completion.opcode() == POLL_ADD) {
      polling = false;
    }
  }

  @Override
  public boolean isHeldByKernel() {
    return polling;
  }

  /** A poll in the ring would keep the port bound after the close. */
  @Override
  public void release() {
    if (polling && registration != null) {
      registration.submit(operation(ASYNC_CANCEL, -1, submitted, 0));
    }
  }

  @Override
  public void forget() {
    if (registration != null && registration.isValid()) {
      registration.cancel();
    }
  }

  /** The socket closes its own descriptor. */
  @Override
  public void close() {}
}
