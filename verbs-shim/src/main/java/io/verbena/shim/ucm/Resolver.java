package io.verbena.shim.ucm;

import io.verbena.cm.Groups;
import io.verbena.cm.Way;
import io.verbena.verbs.Gid;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What IP addresses mean to a device. An outcome may be told before the call that asks for it
 * returns.
 */
sealed interface Resolver permits HostResolver, FabricResolver {
  /** Refuses an address that a program cannot bind to. */
  void checkLocal(IpEnd end);

  /** The GID behind an address of the device, or null if the device has no such address. */
  @Nullable Gid gidOf(Gid ip);

  /** The P_Key of an identifier that has no route. */
  int defaultPkeyIndex();

  /** The scope of link-local addresses. */
  int interfaceIndex();

  /**
   * The way from a bound address, which may be a wildcard, as far as it is known without asking.
   */
  Way resolve(IpEnd bound, Gid destination);

  /** Completes a way. Returns what cancels that. */
  Runnable findRoute(Way way, Duration limit, Consumer<Way> found, Consumer<String> failed);

  /** Returns what leaves the group. */
  Runnable join(Gid group, int trafficClass, Groups.Member member);
}
