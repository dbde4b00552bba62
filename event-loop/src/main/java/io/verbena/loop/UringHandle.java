package io.verbena.loop;

import static java.util.Objects.requireNonNull;

import io.netty.channel.IoEvent;
import io.netty.channel.IoRegistration;
import io.netty.channel.ManualIoEventLoop;
import io.netty.channel.uring.IoUringIoEvent;
import io.netty.channel.uring.IoUringIoHandle;
import io.netty.channel.uring.IoUringIoOps;
import org.jspecify.annotations.Nullable;

/**
 * Waits for a train and receives it in one io_uring operation. Only the loop's thread may use the
 * ring, so threads that poll or post make their system calls themselves.
 */
public final class UringHandle implements LoopHandle, IoUringIoHandle {
  private static final byte RECVMSG = 10;
  private static final byte ASYNC_CANCEL = 14;

  private final IoUringIoOps receive;
  private @Nullable IoRegistration registration;
  private volatile boolean receiving;
  private int received = -1;
  private long submitted;

  /** Makes a handle that receives into the {@code struct msghdr} at {@code message}. */
  public UringHandle(int fd, long message) {
    receive = operation(RECVMSG, fd, message, 1);
  }

  private static IoUringIoOps operation(byte opcode, int fd, long address, int length) {
    return new IoUringIoOps(
        opcode, (byte) 0, (short) 0, fd, 0, address, length, 0, 0L, (short) 0, (short) 0, 0, 0);
  }

  @Override
  public void register(ManualIoEventLoop loop) {
    registration = loop.register(this).syncUninterruptibly().getNow();
  }

  @Override
  public void arm() {
    if (!receiving && received < 0) {
      receiving = true;
      submitted = requireNonNull(registration).submit(receive);
    }
  }

  @Override
  public void handle(IoRegistration registration, IoEvent event) {
    if (event instanceof IoUringIoEvent completion && completion.opcode() == RECVMSG) {
      received = Math.max(-1, completion.res());
      receiving = false;
    }
  }

  @Override
  public boolean isReceiving() {
    return receiving;
  }

  @Override
  public int takeReceived() {
    int length = received;
    received = -1;
    return length;
  }

  /** A receive in the ring would keep the port bound, and write to its buffer, after the close. */
  @Override
  public void release() {
    if (receiving && registration != null) {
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
