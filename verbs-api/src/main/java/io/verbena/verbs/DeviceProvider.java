package io.verbena.verbs;

import java.io.IOException;
import java.util.List;

/** The service behind the static methods of {@link Device}. Programs call those, and not this. */
public interface DeviceProvider {
  Device open(DeviceOptions options) throws IOException;

  DeviceChoice choose(DeviceOptions options) throws IOException;

  List<GidEntry> usableAddresses() throws IOException;
}
