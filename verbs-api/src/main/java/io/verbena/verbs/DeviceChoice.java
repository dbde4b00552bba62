package io.verbena.verbs;

/** Which device some options lead to, and why. See {@link DeviceOptions#device}. */
public interface DeviceChoice {
  /** {@link DeviceOptions#SOFTWARE}, or the name of a card such as {@code mlx5_0}. */
  String name();

  /** Why, in a sentence. */
  String reason();

  /** Whether it is a device of libibverbs: a card, Linux rxe, or that of {@code verbena run}. */
  default boolean isHardware() {
    return !name().equals(DeviceOptions.SOFTWARE);
  }
}
