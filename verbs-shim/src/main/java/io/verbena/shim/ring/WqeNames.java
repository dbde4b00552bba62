package io.verbena.shim.ring;

import io.verbena.link.Route;
import io.verbena.memory.WindowState;
import io.verbena.verbs.AddressVector;
import org.jspecify.annotations.Nullable;

/** Finds the objects that a request names, among those that its queue pair may use. */
public interface WqeNames {
  @Nullable Route route(int addressHandleNumber);

  /** The route of a path that the request itself holds. */
  Route route(AddressVector path);

  @Nullable WindowState window(int key);
}
