package io.verbena.shim.ucm;

import io.verbena.cm.ResolvedPath;
import io.verbena.cm.SaMulticastClient;
import io.verbena.verbs.Gid;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What IP addresses mean to a device. An outcome may be told before the call that asks for it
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

  /**
   * The way from a bound address, which may be a wildcard, as far as it is known without asking.
   */
  ResolvedPath resolve(IpEndpoint bound, Gid destination);

  /** Completes a way. Returns what cancels that. */
  Runnable findRoute(
      ResolvedPath way, Duration limit, Consumer<ResolvedPath> found, Consumer<String> failed);

  /** Returns what leaves the group. */
  Runnable join(Gid group, int trafficClass, SaMulticastClient.Member member);
}
