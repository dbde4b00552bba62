package io.verbena.netty;

import static java.util.Objects.requireNonNull;

import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultChannelConfig;
import io.netty.channel.RecvByteBufAllocator;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A configuration that keeps the values of socket options, since there is no socket to keep them.
 * So a program's options stay valid when it moves to RDMA, though some then mean nothing.
 */
class SocketOptionsConfig extends DefaultChannelConfig {
  private final Map<ChannelOption<?>, @Nullable Object> values =
      Collections.synchronizedMap(new IdentityHashMap<>(10));

  SocketOptionsConfig(AbstractRdmaChannel channel, RecvByteBufAllocator allocator) {
    super(channel, allocator);
    declare(RdmaChannelOption.DEVICE, null);
  }

  final <T> void declare(ChannelOption<T> option, @Nullable T initial) {
    values.put(option, initial);
  }

  /** The value of an option that always has one. */
  final <T> T valueOf(ChannelOption<T> option) {
    return requireNonNull(getOption(option));
  }

  @Override
  public Map<ChannelOption<?>, Object> getOptions() {
    return getOptions(super.getOptions(), values.keySet().toArray(new ChannelOption<?>[0]));
  }

  @Override
  @SuppressWarnings("unchecked")
  public <T> @Nullable T getOption(ChannelOption<T> option) {
    return values.containsKey(option) ? (T) values.get(option) : super.getOption(option);
  }

  @Override
  public <T> boolean setOption(ChannelOption<T> option, T value) {
    if (!values.containsKey(option)) {
      return super.setOption(option, value);
    }
    validate(option, value);
    if ((option.equals(ChannelOption.IP_TOS) || option.equals(ChannelOption.IP_MULTICAST_TTL))
        && (Integer) value >>> 8 != 0) {
      throw new IllegalArgumentException(option + " is " + value + ": use 0 to 255.");
    }
    values.put(option, value);
    return true;
  }

  @Override
  protected void autoReadCleared() {
    ((AbstractRdmaChannel) channel).cancelRead();
  }
}
