package io.verbena.shim.ucm;

import static io.verbena.linux.Errno.EADDRNOTAVAIL;
import static io.verbena.linux.Errno.EHOSTUNREACH;

import io.verbena.cm.PathResolver;
import io.verbena.cm.ResolvedPath;
import io.verbena.cm.SaMulticastClient;
import io.verbena.device.SoftDevice;
import io.verbena.link.AdapterDirectory;
import io.verbena.link.IbPort;
import io.verbena.linux.ErrnoException;
import io.verbena.shim.adapter.IbLinkLayer;
import io.verbena.shim.adapter.LinkLayer;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Gid;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Takes addresses from the fabric's directory, in place of IPoIB, and paths and groups from the SA.
 */
final class FabricAddressResolver implements AddressResolver {
  private static final int FULL_MEMBER = 0x8000;

  // These are the prefixes of rdma_cm's link-local MGIDs, and of those that an SA assigns.
  private static final long IPV4_GROUPS = 0xFF12_4001L;
  private static final long IPV6_GROUPS = 0xFF12_6001L;
  private static final long GROUPS_OF_SA = 0xFF10_A01BL;
  private static final long ANY_SCOPE = 0xFFF0_FFFFL;

  private final IbLinkLayer link;
  private final IbPort port;
  private final PathResolver paths;
  private final SaMulticastClient groups;
  private final AdapterDirectory.Entry self;

  FabricAddressResolver(SoftDevice device, IbLinkLayer link) {
    this.link = link;
    port = link.node().port();
    paths = device.connections().paths();
    groups = new SaMulticastClient(device.mads(), port);
    self = port.directory().withGuid(port.guid()).orElseThrow();
  }

  @Override
  public void checkLocal(IpEndpoint end) {
    InetAddress address = end.ip().toAddress();
    if (!end.isAny() && !address.isLoopbackAddress() && !address.equals(self.address())) {
      throw new ErrnoException(
          EADDRNOTAVAIL,
          "%s is not the address of %s, which has %s.",
          address.getHostAddress(),
          self.name(),
          self.address().getHostAddress());
    }
  }

  @Override
  public @Nullable AddressVector ownPath(IpEndpoint end) {
    return end.ip().toAddress().equals(self.address())
        ? AddressVector.to(link.gids().getFirst()).withSourceGidIndex(0)
        : null;
  }

  @Override
  public LinkLayer linkOf(AddressVector path) {
    return link;
  }

  /** The default is the first partition of which the port is a full member. */
  @Override
  public int defaultPkeyIndex() {
    List<Integer> pkeys = port.pkeys();
    return IntStream.range(0, pkeys.size())
        .filter(index -> pkeys.get(index) > FULL_MEMBER)
        .findFirst()
        .orElse(0);
  }

  @Override
  public ResolvedPath resolve(IpEndpoint bound, IpEndpoint to) {
    Gid destination = to.ip();
    boolean loopback = destination.toAddress().isLoopbackAddress();
    Gid gid =
        destination.isMulticast()
            ? mgidOf(destination)
            : new Gid(
                port.setup().gids().getFirst().high(), (loopback ? self : at(destination)).guid());
    Gid source = loopback ? (bound.isAny() ? destination : bound.ip()) : Gid.of(self.address());
    return new ResolvedPath(
        source,
        destination,
        AddressVector.to(gid).withSourceGidIndex(0),
        defaultPkeyIndex(),
        port.activeMtu(),
        new byte[0]);
  }

  private AdapterDirectory.Entry at(Gid ip) {
    return port.directory()
        .at(ip.toAddress())
        .orElseThrow(
            () ->
                new ErrnoException(
                    EHOSTUNREACH,
                    "No adapter of the fabric has the address %s. `verbena fabric nodes` lists them.",
                    ip.toAddress().getHostAddress()));
  }

  @Override
  public Runnable findRoute(
      ResolvedPath resolved,
      Duration limit,
      Consumer<ResolvedPath> found,
      Consumer<String> failed) {
    if (resolved.remote().isMulticast()) {
      found.accept(resolved);
      return () -> {};
    }
    Consumer<PathResolver.Search> report =
        ended -> {
          if (ended.found() != null) {
            found.accept(ended.found());
          } else {
            failed.accept(String.valueOf(ended.failure()));
          }
        };
    return paths.find(resolved.remote(), 0, new ConnectOptions().timeout(limit), report)::cancel;
  }

  @Override
  public Runnable join(
      AddressVector from, Gid group, int trafficClass, SaMulticastClient.Member member) {
    return groups.join(
        new SaMulticastClient.JoinRequest(mgidOf(group), pkey(), UcmId.UDP_QKEY, trafficClass),
        member);
  }

  private int pkey() {
    return port.pkeys().get(defaultPkeyIndex()) | FULL_MEMBER;
  }

  /** As Linux maps an IP group for RDMA_PS_UDP. */
  private Gid mgidOf(Gid group) {
    long partition = (long) pkey() << Short.SIZE;
    if (group.isIpv4()) {
      return new Gid(IPV4_GROUPS << Integer.SIZE | partition, group.low() & 0x0FFF_FFFF);
    }
    return (group.high() >>> Integer.SIZE & ANY_SCOPE) == GROUPS_OF_SA
        ? group
        : new Gid(IPV6_GROUPS << Integer.SIZE | partition | (group.high() & 0xFFFF), group.low());
  }
}
