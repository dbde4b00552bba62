package io.verbena.sm.sa;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.SaComponent;
import io.verbena.packet.mad.SmpFields.NodeInfo;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import io.verbena.sm.election.SmDescription;
import io.verbena.sm.election.SmState;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.settings.Partitions;
import io.verbena.sm.settings.QosPolicy;
import io.verbena.sm.settings.SmSettings;
import io.verbena.sm.subnet.Subnet;
import io.verbena.sm.subnet.SubnetNode;
import io.verbena.sm.subnet.SubnetPort;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * An SA on a virtual clock, and a subnet to change and publish. Hosts 0 and 1 are on the left
 * switch, and the others on the right. Port 1 of each switch is the trunk, and host n is on port n
 * + 2. The SM runs on host 0.
 */
final class Rig {
  static final int LEFT = 1;
  static final int RIGHT = 2;
  static final long PREFIX = 0xFE80L << 48;
  static final int MAX_HOSTS = 250;

  @SuppressWarnings("ArrayRecordComponent")
  record Sent(byte[] mad, MadPeer to) {}

  final List<Sent> sent = new ArrayList<>();
  final List<String> warnings = new ArrayList<>();
  final SubnetAdministrator sa =
      new SubnetAdministrator(
          (mad, to, _) -> sent.add(new Sent(mad, to)),
          () -> this.groupChanges++,
          warnings::add,
          () ->
              List.of(
                  new SmDescription(guid(0), 7, SmState.MASTER, 9),
                  new SmDescription(guid(3), 2, SmState.STANDBY, 1)));

  /** The PortInfo of each host. */
  final List<byte[]> hosts = IntStream.range(0, MAX_HOSTS).mapToObj(h -> portInfo(lid(h))).toList();

  /** The PortInfo of both ends of the trunk. */
  final byte[] trunk = portInfo(0);

  final Map<Integer, char[]> pkeys = new HashMap<>();
  byte[] trunkSlToVl = {};
  IntUnaryOperator leftTable = lid -> forward(LEFT, lid);
  IntUnaryOperator rightTable = lid -> forward(RIGHT, lid);
  SmSettings settings = SmSettings.DEFAULTS;
  Partitions partitions = Partitions.DEFAULT;
  QosPolicy qos = QosPolicy.NONE;
  int hostCount = 4;
  int multicastCapacity = 1024;
  int groupChanges;
  long now;

  static int lid(int host) {
    return 16 + 8 * host;
  }

  static long guid(int host) {
    return 0x1000L + host;
  }

  static SaGid gid(int host) {
    return new SaGid(PREFIX, guid(host));
  }

  static int forward(int from, int lid) {
    int host = (lid - 16) / 8;
    int owner = lid < 16 ? lid : host < 2 ? LEFT : RIGHT;
    return owner != from ? 1 : lid < 16 ? 0 : host + 2;
  }

  /** 4x QDR, with an MTU of 4096. */
  private static byte[] portInfo(int lid) {
    byte[] info = new byte[PortInfo.LENGTH];
    PortInfo.M_KEY.set(info, 0x5EC4E7);
    PortInfo.GID_PREFIX.set(info, PREFIX);
    PortInfo.LID.set(info, lid);
    PortInfo.LINK_WIDTH_ACTIVE.set(info, 2);
    PortInfo.LINK_SPEED_ACTIVE.set(info, 4);
    PortInfo.MTU_CAP.set(info, 5);
    PortInfo.GUID_CAP.set(info, 12);
    PortInfo.PORT_STATE.set(info, PortInfo.ACTIVE);
    return info;
  }

  private static byte[] nodeInfo(int type, int ports, long guid) {
    byte[] info = new byte[NodeInfo.LENGTH];
    NodeInfo.NODE_TYPE.set(info, type);
    NodeInfo.NUM_PORTS.set(info, ports);
    NodeInfo.NODE_GUID.set(info, guid);
    NodeInfo.PARTITION_CAP.set(info, 64);
    return info;
  }

  /** Switch ports take on the width, speed and capabilities of the trunk. */
  Rig publish() {
    SubnetNode left = addSwitch(LEFT, leftTable);
    SubnetNode right = addSwitch(RIGHT, rightTable);
    List<SubnetNode> nodes = new ArrayList<>(List.of(left, right));
    left.port(1).link(right.port(1));
    left.port(1).setQos(trunkSlToVl, trunkSlToVl, new byte[][] {{0, 64}, {}, {1, 32}, {}});
    List<SubnetPort> ports = new ArrayList<>();
    for (int host = 0; host < hostCount; host++) {
      SubnetNode node =
          new SubnetNode(
              nodeInfo(NodeInfo.CHANNEL_ADAPTER, 1, guid(host)),
              ("host" + host).getBytes(UTF_8),
              new byte[0],
              _ -> 0xFF);
      nodes.add(node);
      char[] keys = pkeys.getOrDefault(host, new char[] {0xFFFF});
      ports.add(node.addPort(1, guid(host), hosts.get(host).clone(), keys));
      SubnetNode leaf = host < 2 ? left : right;
      ports.getLast().link(addPort(leaf, host + 2, hosts.get(host)));
    }
    sa.configure(new SaPolicy(settings, partitions, qos));
    sa.publish(new Subnet(nodes, ports.getFirst(), "minhop"));
    sa.advance(now);
    return this;
  }

  private SubnetNode addSwitch(int lid, IntUnaryOperator table) {
    byte[] switchInfo = new byte[SwitchInfo.LENGTH];
    SwitchInfo.MULTICAST_FDB_CAP.set(switchInfo, multicastCapacity);
    SubnetNode node =
        new SubnetNode(
            nodeInfo(NodeInfo.SWITCH, 254, lid), "switch".getBytes(UTF_8), switchInfo, table);
    byte[] management = portInfo(lid);
    PortInfo.CAPABILITY_MASK.set(
        management,
        PortInfo.IS_EXTENDED_SPEEDS_SUPPORTED | PortInfo.IS_CAPABILITY_MASK_2_SUPPORTED);
    PortInfo.CAPABILITY_MASK_2.set(management, 0x30 | PortInfo.IS_EXTENDED_SPEEDS_2_SUPPORTED);
    node.addPort(0, lid, management, new char[] {0xFFFF});
    addPort(node, 1, trunk);
    return node;
  }

  private static SubnetPort addPort(SubnetNode node, int number, byte[] like) {
    return node.addPort(number, node.guid(), like.clone(), new char[0]);
  }

  /** Sets a field on every link. */
  void everywhere(MadField field, int value) {
    field.set(trunk, value);
    hosts.forEach(info -> field.set(info, value));
  }

  void readPartitions(Path directory, String text) throws IOException {
    partitions = Partitions.read(Files.writeString(directory.resolve("p.conf"), text), _ -> {});
  }

  /** Hands the SA a request, and returns its response, or null if it gave none. */
  byte[] ask(int host, Request request) {
    int before = sent.size();
    MadPeer from = new MadPeer(lid(host), 1, 3, 0, 2, null);
    sa.receive(request.mad(), from, now);
    Sent response = sent.size() > before ? sent.removeLast() : null;
    sa.advance(now);
    if (response == null) {
      return null;
    }
    assertThat(response.to()).isEqualTo(from);
    assertThat(Mad.TRANSACTION_ID.getLong(response.mad()))
        .isEqualTo(Mad.TRANSACTION_ID.getLong(request.mad()));
    return response.mad();
  }

  int status(int host, Request request) {
    return Mad.STATUS.get(ask(host, request));
  }

  /** The records of a request that must succeed. */
  List<byte[]> records(int host, Request request) {
    byte[] response = ask(host, request);
    assertThat(Mad.STATUS.get(response)).as("status").isZero();
    return Request.records(response);
  }

  byte[] record(int host, Request request) {
    List<byte[]> records = records(host, request);
    assertThat(records).hasSize(1);
    return records.getFirst();
  }

  /** One component of each record. */
  List<Integer> column(int host, Request request, SaComponent component) {
    return records(host, request).stream().map(component::get).toList();
  }
}
