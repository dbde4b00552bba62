package io.verbena.interop.testbed;

import io.verbena.verbs.IoMode;

/** The ways to open a device that reach a standard peer. */
public enum Link {
  IO_URING_IPV4(IoMode.IO_URING, Family.IPV4),
  IO_URING_IPV6(IoMode.IO_URING, Family.IPV6),
  EPOLL_IPV4(IoMode.EPOLL, Family.IPV4),
  EPOLL_IPV6(IoMode.EPOLL, Family.IPV6),
  NIO_IPV4(IoMode.NIO, Family.IPV4);

  private final IoMode io;
  private final Family family;

  Link(IoMode io, Family family) {
    this.io = io;
    this.family = family;
  }

  public IoMode io() {
    return io;
  }

  public Family family() {
    return family;
  }
}
