package io.verbena.shim.umad;

import static io.verbena.shim.os.Errno.EAGAIN;
import static io.verbena.shim.os.Errno.EINVAL;

import io.verbena.node.ChannelAdapter;
import io.verbena.shim.os.Refused;
import io.verbena.shim.program.DeviceFile;
import io.verbena.shim.program.Notes;
import io.verbena.shim.program.Reply;
import io.verbena.shim.program.Request;

/** An open issm file. The port has its IsSM capability for as long as there is one. */
public final class SmFile implements DeviceFile {
  private static final int IS_SM = 1 << 1;

  private final ChannelAdapter node;
  private final Notes notes = new Notes(() -> {});

  public SmFile(ChannelAdapter node) {
    if ((node.capabilityMask() & IS_SM) != 0) {
      throw new Refused(
          EAGAIN, "Another subnet manager runs on %s. Stop it, or use another node.", node.name());
    }
    this.node = node;
    node.setIsSm(true);
  }

  @Override
  public Reply execute(Request request) {
    throw Refused.quietly(EINVAL);
  }

  @Override
  public Notes notes() {
    return notes;
  }

  @Override
  public void close() {
    node.setIsSm(false);
  }
}
