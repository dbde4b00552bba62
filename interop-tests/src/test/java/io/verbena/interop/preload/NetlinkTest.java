package io.verbena.interop.preload;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.Sandbox;
import org.junit.jupiter.api.Test;

/** iproute2's {@code rdma} is the judge. */
@InSandbox
class NetlinkTest {
  @Test
  void devicesAndLinksAreThoseOfSysfs(Sandbox host) {
    host.prepare("ip link add eth0 type veth peer name end0");
    String run = "verbena run --interface lo,eth0 ";
    String guid = host.run(run + "cat /sys/class/infiniband/rxe1/node_guid").strip();

    assertThat(host.run(run + "rdma dev"))
        .contains("0: rxe0: node_type ca", "1: rxe1: node_type ca fw 0.0.0 node_guid " + guid);
    assertThat(host.run(run + "rdma link"))
        .contains(
            "link rxe0/1 state ACTIVE physical_state LINK_UP netdev lo",
            "link rxe1/1 state DOWN physical_state DISABLED netdev eth0");
  }

  /** UCX asks about each device with a sendmsg of two parts that names no destination. */
  @Test
  void aRequestNeedNotNameTheKernel(Sandbox host) {
    String script =
        """
        import socket, struct
        link = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, 20)
        link.bind((0, 0))
        header, first_device = struct.pack("IHHII", 24, 5 << 10 | 1, 1, 0, 0), struct.pack("HHI", 8, 1, 0)
        print(link.sendmsg([header, first_device]), b"rxe0" in link.recv(4096))
        print(link.send(header + first_device), b"rxe0" in link.recv(4096))
        """;

    assertThat(host.run("verbena run /usr/bin/python3 -c '" + script + "'"))
        .isEqualTo("24 True\n24 True\n");
  }

  /** So many queue pairs do not fit into a socket at once. */
  @Test
  void resourcesAreThoseOfRunningPrograms(Sandbox host) {
    Sandbox.Script holder = host.start("verbena run actor hold_many");
    holder.awaitOutput("ready");

    assertThat(host.run("verbena run rdma resource"))
        .contains("rxe0: pd 1 cq 1 qp 1002 cm_id 1 mr 2 ctx 1 srq 0");
    assertThat(host.run("verbena run rdma resource show qp").lines())
        .hasSize(1002)
        .allMatch(line -> line.contains("comm actor"))
        .filteredOn(line -> line.contains("type RC state RTS"))
        .hasSize(2);
    holder.finish();
  }

  @Test
  void aChangeIsRefusedWithTheReason(Sandbox host) {
    ProcessResult outcome = host.attempt("verbena run rdma link add rxe7 type rxe netdev lo");

    assertThat(outcome.status()).isNotZero();
    assertThat(outcome.output()).contains("Operation not supported", "`verbena run --interface`");
  }
}
