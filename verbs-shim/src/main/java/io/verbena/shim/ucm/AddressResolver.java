package io.verbena.shim.ucm;

import io.verbena.cm.ResolvedPath;
import io.verbena.cm.SaMulticastClient;
import io.verbena.verbs.Gid;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Maps IP addresses to a device's paths. A callback may run before the call that asks for it
 * returns.
 */
sealed interface AddressResolver permits HostAddressResolver, FabricAddressResolver {
  /** Refuses an address that a program cannot bind to. */
  void checkLocal(IpEndpoint end);

  /** The GID behind an address of the device, or null if the device has no such address. */
  @Nullable Gid gidOf(Gid ip);

  /** The P_Key of an identifier that has no route. */
  int defaultPkeyIndex();

  /** The scope of link-local addresses. */
  int interfaceIndex();

  /** Returns the path from a bound address or a wildcard, as far as it is known without the SA. */
  ResolvedPath resolve(IpEndpoint bound, Gid destination);

  /** Completes a path. Running the result cancels the search. */
  Runnable findRoute(
      ResolvedPath resolved, Duration limit, Consumer<ResolvedPath> found, Consumer<String> failed);

  /** Joins a group. Running the result leaves it. */
  Runnable join(Gid group, int trafficClass, SaMulticastClient.Member member);
}
