package io.verbena.sm.subnet;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.NodeInfo;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/** A switch, an adapter or a router. The arrays that it hands out are copies. */
public final class SubnetNode {
  private final byte[] nodeInfo;
  private final byte[] description;
  private final byte[] switchInfo;
  private final IntUnaryOperator forwarding;
  private final @Nullable SubnetPort[] ports;

  /** Makes a node. {@code forwarding} gives a switch's port for each LID; others ignore it. */
  public SubnetNode(
      byte[] nodeInfo, byte[] description, byte[] switchInfo, IntUnaryOperator forwarding) {
    this.nodeInfo = nodeInfo;
    this.description = description;
    this.switchInfo = switchInfo;
    this.forwarding = forwarding;
    ports = new SubnetPort[NodeInfo.NUM_PORTS.get(nodeInfo) + 1];
  }

  /** A NodeDescription as text that is safe in a log or a terminal. */
  public static String printable(byte[] description) {
    int length = 0;
    while (length < description.length && description[length] != 0) {
      length++;
    }
    StringBuilder text = new StringBuilder(length);
    for (char c : new String(description, 0, length, UTF_8).toCharArray()) {
      text.append(
          switch (Character.getType(c)) {
            case Character.CONTROL,
                Character.FORMAT,
                Character.LINE_SEPARATOR,
                Character.PARAGRAPH_SEPARATOR ->
                '?';
            default -> c;
          });
    }
    return text.toString();
  }

  /** Adds a port. All ports of a switch have the GUID of its port 0. */
  public SubnetPort addPort(int number, long guid, byte[] portInfo, char[] pkeys) {
    SubnetPort port = new SubnetPort(this, number, guid, portInfo, pkeys);
    ports[number] = port;
    return port;
  }

  public long guid() {
    return NodeInfo.NODE_GUID.getLong(nodeInfo);
  }

  public boolean isSwitch() {
    return get(NodeInfo.NODE_TYPE) == NodeInfo.SWITCH;
  }

  /** A field of NodeInfo. */
  public int get(MadField field) {
    return field.get(nodeInfo);
  }

  /** The 64 bytes of NodeDescription. */
  public byte[] description() {
    return Arrays.copyOf(description, SmpFields.DATA_LENGTH);
  }

  /** NodeInfo as it reads through {@code port}, which is one of this node's end ports. */
  public byte[] nodeInfo(SubnetPort port) {
    byte[] copy = Arrays.copyOf(nodeInfo, NodeInfo.LENGTH);
    NodeInfo.PORT_GUID.set(copy, port.guid());
    NodeInfo.LOCAL_PORT_NUM.set(copy, port.number());
    return copy;
  }

  /** SwitchInfo, or zeros if this is no switch. */
  public byte[] switchInfo() {
    return Arrays.copyOf(switchInfo, SwitchInfo.LENGTH);
  }

  /** The port by which this switch forwards a LID, or 255 for none. */
  public int forward(int lid) {
    return forwarding.applyAsInt(lid);
  }

  /** The port, or null if there is none or it is an adapter's port outside this subnet. */
  public @Nullable SubnetPort port(int number) {
    return number >= 0 && number < ports.length ? ports[number] : null;
  }

  /** The known ports in order: all of a switch's, linked or not, from 0. */
  public List<SubnetPort> ports() {
    List<SubnetPort> known = new ArrayList<>(ports.length);
    for (SubnetPort port : ports) {
      if (port != null) {
        known.add(port);
      }
    }
    return known;
  }

  @Override
  public String toString() {
    return "\"%s\" (0x%016x)".formatted(printable(description), guid());
  }
}
