package io.verbena.interop.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.OnTwoHosts;
import io.verbena.interop.testbed.RunningFabric;
import io.verbena.interop.testbed.RunningFabric.Node;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.TwoHosts;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What {@code verbena run --node} gives a program, beyond what stock tools use. */
@OnTwoHosts
class NodeTest {
  private static RunningFabric fabric;
  private static Node near;
  private static Node far;

  @BeforeAll
  static void start(TwoHosts hosts) {
    hosts.a().compile("mads", "gcc -libumad");
    fabric = RunningFabric.on(hosts.a(), "fat-tree:4");
    near = fabric.node("H0");
    far = fabric.node("H7");
  }

  @AfterAll
  static void stop() {
    if (fabric != null) {
      fabric.close();
    }
  }

  @Test
  void umadTimesOutAndCarriesAMegabyteEachWay() {
    RunningProgram server = far.start("./mads serve");
    server.awaitOutput("serving");

    assertThat(near.run("./mads", "call", "" + far.lid())).contains("all as on Linux");
    assertThat(server.output()).contains("a request from LID " + near.lid() + "\n");
  }

  @Test
  void issmHasOneHolderAndShowsInTheCapabilities() {
    assertThat(fabric.node("H3").run("./mads", "issm")).contains("all as on Linux");
  }

  @Test
  void aPulledCableIsAnEventAndEndsMemberships() {
    Node node = fabric.node("H4");
    RunningProgram watcher = node.start("stdbuf -oL ibv_asyncwatch");
    watcher.awaitOutput("async event FD");
    RunningProgram member = node.start("stdbuf -oL mckey -m 239.1.1.1 -b H4");
    member.awaitOutput("receiving data transfers");

    fabric.command("link", "H4:1", "down");
    watcher.awaitOutput("IBV_EVENT_PORT_ERR (10), port 1");
    member.awaitOutput("RDMA_CM_EVENT_MULTICAST_ERROR, status: -102");
    assertThat(node.read("state")).isEqualTo("1: DOWN");
    assertThat(node.start("rping -c -a H0").awaitEnd().output())
        .contains("ROUTE_ERROR", "H4 has no link");

    fabric.command("link", "H4:1", "up");
    watcher.awaitOutput("IBV_EVENT_PORT_ACTIVE (9), port 1");
    assertThat(node.read("state")).isEqualTo("4: ACTIVE");
  }

  @Test
  void namesResolveAndTheFabricsAddressesNeverReachTheNetwork() {
    String script =
        """
        import socket
        address = socket.gethostbyname('H7')
        server = socket.create_server((address, 0))
        client = socket.create_connection(('h7', server.getsockname()[1]))
        print(address, client.getpeername()[0])
        for attempt in (lambda s: s.connect(stray), lambda s: s.sendto(b'', stray), lambda s: s.sendmsg([], [], 0, stray)):
            stray = ('198.19.255.254', 9)
            try:
                attempt(socket.socket(type=socket.SOCK_DGRAM))
            except OSError as error:
                print(error.strerror)
        """;
    List<String> lines = near.run("/usr/bin/python3", "-c", script).lines().toList();

    String address = lines.getFirst().replace(" 127.0.0.1", "");
    assertThat(fabric.command("nodes")).containsPattern("H7 .*" + Pattern.quote(address) + "\\b");
    // The namespace has no default route, so the kernel would have said "Network is unreachable".
    assertThat(lines.subList(1, lines.size())).hasSize(3).containsOnly("No route to host");
  }

  @Test
  void rdmaCmExplainsAnAddressThatIsNotTheFabricsOrNotItsOwn() {
    assertThat(near.start("rping -c -a 198.19.255.254").awaitEnd().output())
        .contains("ADDR_ERROR", "No adapter of the fabric has the address 198.19.255.254");
    assertThat(near.start("rping -s -a H7").awaitEnd().output())
        .contains("is not the address of H0");
  }

  @Test
  void envPutsAShellOnANode(TwoHosts hosts) {
    String exports = hosts.a().command("env", "--node", "H5").output();

    assertThat(near.run("sh", "-c", exports + "cat /sys/class/infiniband/rxe0/node_desc"))
        .isEqualTo("H5\n");
  }

  @Test
  void anUnknownNodeNoFabricAndASecondFabricAreRefusedByName(TwoHosts hosts) {
    assertThat(hosts.a().command("run", "--node", "H8", "true"))
        .matches(
            outcome ->
                outcome.status() == 2
                    && outcome.output().contains("No fabric has an adapter 'H8'"));
    assertThat(hosts.b().command("run", "--node", "H0", "true"))
        .matches(
            outcome -> outcome.status() == 1 && outcome.output().contains("`verbena fabric up`"));
    assertThat(hosts.a().command("fabric", "up", "fat-tree:2"))
        .matches(
            outcome -> outcome.status() == 1 && outcome.output().contains("has an adapter H0 too"));
    assertThat(near.read("state")).isEqualTo("4: ACTIVE");
  }
}
