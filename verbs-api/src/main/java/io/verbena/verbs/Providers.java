package io.verbena.verbs;

import java.util.ServiceLoader;

/** Finds the implementations of this API, which depend on it and so cannot be named in it. */
final class Providers {
  static final EngineProvider ENGINE = load(EngineProvider.class);

  private Providers() {}

  static DeviceProvider devices() {
    return load(DeviceProvider.class);
  }

  private static <T> T load(Class<T> service) {
    return ServiceLoader.load(service, service.getClassLoader())
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalStateException(
                    "No library provides %s. Depend on io.verbena:transport, and keep its META-INF/services files when you repackage it."
                        .formatted(service.getName())));
  }
}
