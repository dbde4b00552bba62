package io.verbena.spi;

import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceChoice;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;

/** Real devices. Found by {@link java.util.ServiceLoader}, so a program can do without. */
public interface Backend {
  /**
   * Whose the host's addresses are.
   *
   * @param names the device of each address that an active port has
   * @param troubles why some devices could not be asked, in sentences
   */
  record Owners(Map<InetAddress, String> names, List<String> troubles) {}

  Owners owners();

  /** Opens the chosen device on some of its addresses; on all if there are none. */
  Device open(DeviceChoice choice, List<InetAddress> addresses) throws IOException;
}
