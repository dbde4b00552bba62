package io.verbena.shim.umad;

import static io.verbena.linux.Errno.EAGAIN;
import static io.verbena.linux.Errno.EINVAL;

import io.verbena.fabric.node.ChannelAdapter;
import io.verbena.linux.ErrnoException;
import io.verbena.shim.program.DeviceFile;
import io.verbena.shim.program.LibraryReply;
import io.verbena.shim.program.LibraryRequest;
import io.verbena.shim.program.PendingExplanations;

/** An open issm file. The port has its IsSM capability for as long as there is one. */
public final class IssmFile implements DeviceFile {
  private static final int IS_SM = 1 << 1;

  private final ChannelAdapter node;
  private final PendingExplanations notes = new PendingExplanations(() -> {});

  public IssmFile(ChannelAdapter node) {
    if ((node.capabilityMask() & IS_SM) != 0) {
      throw new ErrnoException(
          EAGAIN, "Another subnet manager runs on %s. Stop it, or use another node.", node.name());
    }
    this.node = node;
    node.setIsSm(true);
  }

  @Override
  public LibraryReply execute(LibraryRequest request) {
    throw ErrnoException.quietly(EINVAL);
  }

  @Override
  public PendingExplanations notes() {
    return notes;
  }

  @Override
  public void close() {
    node.setIsSm(false);
  }
}
