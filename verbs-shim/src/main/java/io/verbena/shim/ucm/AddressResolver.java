package io.verbena.shim.ucm;

import static io.verbena.linux.Errno.ENODEV;

import io.verbena.cm.ResolvedPath;
import io.verbena.cm.SaMulticastClient;
import io.verbena.linux.ErrnoException;
import io.verbena.shim.adapter.LinkLayer;
import io.verbena.verbs.AddressVector;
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

  /**
   * A path from an address of one of the program's devices to itself; null for any other address.
   */
  @Nullable AddressVector ownPath(IpEndpoint end);

  /** The device on which a path starts, or null if the program has no such. */
  @Nullable LinkLayer linkOf(AddressVector path);

  default LinkLayer requireLinkOf(AddressVector path) {
    LinkLayer link = linkOf(path);
    if (link == null) {
      throw new ErrnoException(ENODEV, "The identifier's address has moved to another interface.");
    }
    return link;
  }

  /** The P_Key of an identifier that has no route. */
  int defaultPkeyIndex();

  /** Returns the path from a bound address or a wildcard, as far as it is known without the SA. */
  ResolvedPath resolve(IpEndpoint bound, IpEndpoint destination);

  /** Completes a path. Running the result cancels the search. */
  Runnable findRoute(
      ResolvedPath resolved, Duration limit, Consumer<ResolvedPath> found, Consumer<String> failed);

  /** Joins a group on the device where a path starts. Running the result leaves it. */
  Runnable join(AddressVector from, Gid group, int trafficClass, SaMulticastClient.Member member);
}
