package io.verbena.interop.preload;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.Sandbox;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which interface the device is on, and what sysfs says of it. */
@InSandbox
class DeviceTest {
  private static final String DEVICE = "/sys/class/infiniband/rxe0/";

  /** Its other end has no address, and so is no candidate. */
  private static void addInterface(Sandbox host, int number) {
    host.prepare(
        """
        ip link add eth# type veth peer name end#
        for end in eth# end#; do ip link set $end addrgenmode none up; done
        ip address add 10.47.#.1/24 dev eth#
        ip address add fe80::#/64 dev eth# nodad
        """
            .replace("#", Integer.toString(number)));
    RunningProgram.patiently()
        .until(() -> host.prepare("ip link show eth" + number).contains("state UP"));
  }

  private static String interfaceOf(Sandbox host, String options) {
    return host.run("verbena run " + options + " cat " + DEVICE + "parent").strip();
  }

  @Test
  void itIsOnTheDefaultRouteElseTheOnlyInterfaceElseLoopback(Sandbox host) {
    assertThat(interfaceOf(host, "")).isEqualTo("lo");
    addInterface(host, 1);
    assertThat(interfaceOf(host, "")).isEqualTo("eth1");
    addInterface(host, 2);
    host.prepare("ip route add default via 10.47.2.2");
    assertThat(interfaceOf(host, "")).isEqualTo("eth2");
    assertThat(interfaceOf(host, "--interface eth1")).isEqualTo("eth1");
  }

  @Test
  void aDaemonInUseServesAnotherInterfaceToo(Sandbox host) {
    addInterface(host, 1);
    Sandbox.Script holder = host.start("verbena run actor hold");
    holder.awaitOutput("ready");
    assertThat(host.run("verbena run --interface lo actor work")).isEqualTo("passed\n");
    assertThat(interfaceOf(host, "--interface lo")).isEqualTo("lo");
    assertThat(interfaceOf(host, "")).isEqualTo("eth1");
    holder.finish();
  }

  @Test
  void gidsAreInRxesOrder(Sandbox host) {
    addInterface(host, 1);
    assertThat(host.run("verbena run cat " + DEVICE + "ports/1/gids/{0,1}").lines())
        .containsExactly(
            "fe80:0000:0000:0000:0000:0000:0000:0001", "0000:0000:0000:0000:0000:ffff:0a2f:0101");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void loopbackAddressesWorkThroughTheCmOnAnyInterface(boolean ethernet, Sandbox host) {
    if (ethernet) {
      addInterface(host, 1);
    }
    for (String address : List.of("127.0.0.1", "::1")) {
      assertThat(host.run("verbena run connections connects_sends_and_disconnects " + address))
          .isEqualTo("passed\n");
    }
  }

  /** The program sends 5000 bytes, in 5 packets, and gets an ACK. */
  @Test
  void countersAreCurrentWhenTheyAreRead(Sandbox host) {
    String script =
        """
        eval "$(verbena env)"
        look() { cat %sports/1/{hw_counters/sent_pkts,counters/port_rcv_packets,counters/port_xmit_data}; }
        look && actor work >/dev/null && look
        """
            .formatted(DEVICE);
    List<Long> counts = host.run(script).lines().map(Long::valueOf).toList();
    assertThat(counts.subList(0, 3)).containsOnly(0L);
    assertThat(counts.subList(3, 5)).allMatch(packets -> packets >= 6);
    assertThat(4 * counts.get(5)).isGreaterThan(5000);
  }
}
