package io.verbena.interop.testbed;

import io.verbena.verbs.IoMode;

/** The ways to open a device that reach a standard peer. */
public enum LinkVariant {
  IO_URING_IPV4(IoMode.IO_URING, IpVersion.IPV4),
  IO_URING_IPV6(IoMode.IO_URING, IpVersion.IPV6),
  EPOLL_IPV4(IoMode.EPOLL, IpVersion.IPV4),
  EPOLL_IPV6(IoMode.EPOLL, IpVersion.IPV6),
  NIO_IPV4(IoMode.NIO, IpVersion.IPV4);

  private final IoMode io;
  private final IpVersion family;

  LinkVariant(IoMode io, IpVersion family) {
    this.io = io;
    this.family = family;
  }

  public IoMode io() {
    return io;
  }

  public IpVersion family() {
    return family;
  }
}
