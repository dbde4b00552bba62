package io.verbena.interop.topology;

import io.verbena.interop.testbed.Sandbox;
import io.verbena.interop.testbed.SandboxHost;

/** Two hosts, and the usual ways to join them. */
record Cabling(Sandbox sandbox, SandboxHost a, SandboxHost b) {
  /** With no interface yet but loopback. */
  static Cabling in(Sandbox sandbox) {
    return new Cabling(sandbox, SandboxHost.add(sandbox, "a"), SandboxHost.add(sandbox, "b"));
  }

  /** Runs a script as root on both hosts, with {@code $n} as 1 on a and as 2 on b. */
  void configure(String script) {
    a.configure("n=1; " + script);
    b.configure("n=2; " + script);
  }

  /** Joins the hosts by interfaces of one name, with no address. */
  void cable(String link) {
    a.cable(link, b, link);
  }

  /** The same, with the addresses 10.47.SUBNET.1 and 10.47.SUBNET.2. */
  void cable(String link, int subnet) {
    cable(link);
    configure("ip address add 10.47.%d.$n/24 dev %s".formatted(subnet, link));
  }

  /**
   * Joins eth0 of a, 10.47.1.1, to eth0 of b, 10.47.2.2, by default routes through a third host.
   */
  void route() {
    SandboxHost router = SandboxHost.add(sandbox, "router");
    a.cable("eth0", router, "eth1");
    b.cable("eth0", router, "eth2");
    router.configure(
        "for n in 1 2; do ip address add 10.47.$n.254/24 dev eth$n; done; echo 1 >/proc/sys/net/ipv4/ip_forward");
    configure("ip address add 10.47.$n.$n/24 dev eth0; ip route add default via 10.47.$n.254");
  }

  /** Gives a host a bridge that has an address and a carrier, and leads nowhere. */
  static void addBridge(SandboxHost host, String name, String address) {
    host.configure(
        """
        ip link add # type bridge; port=port$(</sys/class/net/#/ifindex)
        ip link add $port master # up type veth peer name end$port; ip link set end$port addrgenmode none; ip link set end$port up
        ip address add %s dev #; ip link set # up
        """
            .replace("#", name)
            .formatted(address));
    host.awaitUp(name);
  }
}
