package io.verbena.netty;

import io.netty.channel.ChannelOption;
import io.verbena.verbs.Device;

/** The options that the channels have beside Netty's own. */
public final class RdmaChannelOption {
  /**
   * The device of a channel, which stays the caller's to close. Without it a channel takes one that
   * suits its address. An accepted channel has that of its server.
   */
  public static final ChannelOption<Device> DEVICE =
      ChannelOption.valueOf(RdmaChannelOption.class, "DEVICE");

  private RdmaChannelOption() {}
}
