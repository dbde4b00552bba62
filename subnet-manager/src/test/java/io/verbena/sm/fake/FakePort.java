package io.verbena.sm.fake;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.subnet.LinkSpeed;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A port. It starts as 4x QDR with 8 VLs and an MTU of 4096. */
public final class FakePort {
  static final int POLLING = 2;
  static final int LINK_UP = 5;

  final FakeNode node;
  final int number;
  final byte[] portInfo = new byte[PortInfo.LENGTH];
  final byte[] pkeyTable = new byte[256];

  /** By input port, which is 0 on an adapter. */
  final Map<Integer, byte[]> slToVl = new HashMap<>();

  /** By block, from 1 to 4. */
  final Map<Integer, byte[]> vlArbitration = new HashMap<>();

  @Nullable FakePort peer;
  @Nullable FakeMadPort program;
  int reregistrations;
  boolean silent;

  /** Its PortCounters, at their place in a MAD. */
  final byte[] counters = new byte[Mad.LENGTH];

  FakePort(FakeNode node, int number) {
    this.node = node;
    this.number = number;
    with(PortInfo.PORT_STATE, number == 0 ? PortInfo.ACTIVE : PortInfo.DOWN);
    with(PortInfo.PHYSICAL_STATE, number == 0 ? LINK_UP : POLLING);
    with(PortInfo.LINK_DOWN_DEFAULT_STATE, POLLING);
    with(PortInfo.LINK_WIDTH_SUPPORTED, 3).with(PortInfo.LINK_WIDTH_ENABLED, 3);
    with(PortInfo.LINK_WIDTH_ACTIVE, 2);
    with(PortInfo.LINK_SPEED_SUPPORTED, 7).with(PortInfo.LINK_SPEED_ENABLED, 7);
    with(PortInfo.LINK_SPEED_ACTIVE, 4);
    with(PortInfo.MTU_CAP, 5).with(PortInfo.NEIGHBOR_MTU, 1);
    with(PortInfo.VL_CAP, 4).with(PortInfo.OPERATIONAL_VLS, 1);
    with(PortInfo.VL_ARBITRATION_HIGH_CAP, 8).with(PortInfo.VL_ARBITRATION_LOW_CAP, 8);
    if (number == 0 || !node.isSwitch()) {
      with(PortInfo.GID_PREFIX, 0xFE80L << 48).with(PortInfo.GUID_CAP, 8);
      with(
          PortInfo.CAPABILITY_MASK,
          PortInfo.IS_SL_MAPPING_SUPPORTED
              | (node.isSwitch() ? 0 : PortInfo.IS_CLIENT_REREGISTRATION_SUPPORTED));
    }
    ByteBuffer.wrap(pkeyTable).putChar((char) 0xFFFF);
  }

  /** Overwrites a field of PortInfo, such as a capability or what an earlier SM left. */
  public FakePort with(MadField field, long value) {
    synchronized (node.fabric) {
      field.set(portInfo, value);
    }
    return this;
  }

  /** Makes this port support and run at a speed. */
  public FakePort withSpeed(LinkSpeed speed) {
    int aboveFdr = List.of(LinkSpeed.values()).indexOf(speed) - 3;
    if (aboveFdr < 0) {
      return with(PortInfo.LINK_SPEED_ACTIVE, 8 >> -aboveFdr);
    }
    int active = 1 << Math.min(aboveFdr, 3);
    endPort().add(PortInfo.CAPABILITY_MASK, PortInfo.IS_EXTENDED_SPEEDS_SUPPORTED);
    with(PortInfo.LINK_SPEED_EXT_SUPPORTED, 2 * active - 1);
    with(PortInfo.LINK_SPEED_EXT_ENABLED, 2 * active - 1);
    with(PortInfo.LINK_SPEED_EXT_ACTIVE, active);
    if (aboveFdr >= 2) {
      // 2x links and HDR came together. NDR has bit 10.
      endPort().add(PortInfo.CAPABILITY_MASK, PortInfo.IS_CAPABILITY_MASK_2_SUPPORTED);
      endPort().add(PortInfo.CAPABILITY_MASK_2, aboveFdr == 2 ? 0x30 : 0x430);
    }
    if (speed == LinkSpeed.XDR) {
      endPort().add(PortInfo.CAPABILITY_MASK_2, 0x1000 | PortInfo.IS_EXTENDED_SPEEDS_2_SUPPORTED);
      with(PortInfo.LINK_SPEED_EXT_SUPPORTED_2, 2).with(PortInfo.LINK_SPEED_EXT_ENABLED_2, 2);
      with(PortInfo.LINK_SPEED_EXT_ACTIVE_2, 2);
    }
    return this;
  }

  void add(MadField mask, int bits) {
    with(mask, get(mask) | bits);
  }

  /** A field of PortInfo. */
  public long get(MadField field) {
    synchronized (node.fabric) {
      return field.getLong(portInfo);
    }
  }

  /** Whether its cable loses every packet. */
  public boolean isSilent() {
    synchronized (node.fabric) {
      return silent;
    }
  }

  /** Adds to one of its PortCounters, which stops at its highest value. */
  public void count(MadField counter, long more) {
    synchronized (node.fabric) {
      counter.set(counters, Math.min(counter.getLong(counters) + more, (1L << counter.bits()) - 1));
    }
  }

  public FakeNode node() {
    return node;
  }

  public int number() {
    return number;
  }

  public @Nullable FakePort peer() {
    synchronized (node.fabric) {
      return peer;
    }
  }

  FakePort endPort() {
    return node.isSwitch() ? node.port(0) : this;
  }

  public long guid() {
    return node.guid() + (node.isSwitch() ? 0 : number);
  }

  public int lid() {
    return (int) endPort().get(PortInfo.LID);
  }

  boolean owns(int lid) {
    return lid() != 0 && lid >= lid() && lid < lid() + (1 << endPort().get(PortInfo.LMC));
  }

  public int state() {
    return (int) get(PortInfo.PORT_STATE);
  }

  /** The P_Key table without its trailing zeros. */
  public List<Integer> pkeys() {
    List<Integer> keys = new ArrayList<>();
    synchronized (node.fabric) {
      ByteBuffer.wrap(pkeyTable).asCharBuffer().chars().forEach(keys::add);
    }
    while (!keys.isEmpty() && keys.getLast() == 0) {
      keys.removeLast();
    }
    return keys;
  }

  /** The VL on which an SL leaves by this port. An adapter's input port is 0. */
  public int vl(int inputPort, int sl) {
    synchronized (node.fabric) {
      return new MadField("", sl * 4, 4).get(slToVlFrom(inputPort));
    }
  }

  byte[] slToVlFrom(int inputPort) {
    return slToVl.computeIfAbsent(inputPort, _ -> new byte[SmpFields.DATA_LENGTH]);
  }

  /** A block of (VL, weight) pairs: 1 and 2 are of low priority, 3 and 4 of high. */
  public byte[] vlArbitration(int block) {
    synchronized (node.fabric) {
      return vlArbitration.getOrDefault(block, new byte[SmpFields.DATA_LENGTH]).clone();
    }
  }

  /** How many times ClientReregister was set. */
  public int reregistrations() {
    synchronized (node.fabric) {
      return reregistrations;
    }
  }

  @Override
  public String toString() {
    return node + "[" + number + "]";
  }
}
