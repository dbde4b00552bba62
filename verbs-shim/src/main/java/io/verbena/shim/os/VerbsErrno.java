package io.verbena.shim.os;

import io.verbena.linux.Errno;
import io.verbena.linux.ErrnoException;
import io.verbena.verbs.VerbsException;

/** Gives a refusal of the engine the errno that the kernel would return. */
public final class VerbsErrno {
  private VerbsErrno() {}

  public static ErrnoException of(VerbsException refusal) {
    int errno =
        switch (refusal.reason()) {
          case INVALID -> Errno.EINVAL;
          case EXHAUSTED -> Errno.ENOMEM;
          case BUSY -> Errno.EBUSY;
          case CLOSED -> Errno.EIO;
          case UNSUPPORTED -> Errno.EOPNOTSUPP;
        };
    return new ErrnoException(errno, "%s", String.valueOf(refusal.getMessage()));
  }
}
