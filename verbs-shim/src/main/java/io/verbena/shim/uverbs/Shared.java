package io.verbena.shim.uverbs;

import static io.verbena.linux.Errno.EBUSY;

import io.verbena.linux.ErrnoException;

/** An object that others use, and that cannot be destroyed while they do. */
class Shared {
  private final String name;
  private int users;

  Shared(String name) {
    this.name = name;
  }

  final void addUsers(int change) {
    users += change;
  }

  final void checkUnused() {
    if (users > 0) {
      throw new ErrnoException(
          EBUSY,
          "The %s is still in use (%d references). Destroy what was made with it first.",
          name,
          users);
    }
  }
}
