package io.verbena.sm.subnet;

import static java.util.Objects.requireNonNull;

import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.SmpFields.PortInfo;
import org.jspecify.annotations.Nullable;

/** One port of a node. The arrays that it hands out are copies. */
public final class SubnetPort {
  private static final byte[] NOT_SET = {};
  private static final byte[][] NO_BLOCKS = {NOT_SET, NOT_SET, NOT_SET, NOT_SET};

  private final SubnetNode node;
  private final int number;
  private final long guid;
  private final byte[] portInfo;
  private final char[] pkeys;
  private @Nullable SubnetPort peer;
  private byte[] slToVl = NOT_SET;
  private byte[] forwardedSlToVl = NOT_SET;
  private byte[][] vlArbitration = NO_BLOCKS;

  SubnetPort(SubnetNode node, int number, long guid, byte[] portInfo, char[] pkeys) {
    this.node = node;
    this.number = number;
    this.guid = guid;
    this.portInfo = portInfo;
    this.pkeys = pkeys;
  }

  /** Cables this port and another together. */
  public void link(SubnetPort other) {
    peer = other;
    other.peer = this;
  }

  /**
   * Notes the SLtoVLMappingTables for its own packets and for forwarded ones, and the four blocks
   * of the VLArbitrationTable.
   */
  public void setQos(byte[] slToVl, byte[] forwardedSlToVl, byte[][] vlArbitration) {
    this.forwardedSlToVl = forwardedSlToVl;
    this.slToVl = slToVl;
    this.vlArbitration = vlArbitration;
  }

  public SubnetNode node() {
    return node;
  }

  public int number() {
    return number;
  }

  public long guid() {
    return guid;
  }

  /** The port at the other end of the cable. */
  public @Nullable SubnetPort peer() {
    return peer;
  }

  /** Whether packets can be addressed to this port: all but a switch's external ports. */
  public boolean isEndPort() {
    return number == 0 || !node.isSwitch();
  }

  /** This port, or port 0 of its switch. */
  public SubnetPort endPort() {
    return isEndPort() ? this : requireNonNull(node.port(0));
  }

  /** The base LID of {@link #endPort}, or 0 if it has none. */
  public int lid() {
    return endPort().get(PortInfo.LID);
  }

  public int lmc() {
    return endPort().get(PortInfo.LMC);
  }

  /** A field of PortInfo, of up to 32 bits. */
  public int get(MadField field) {
    return field.get(portInfo);
  }

  /** PortInfo as last read or set. It includes the M_Key. */
  public byte[] portInfo() {
    return portInfo.clone();
  }

  /** Whether the CapabilityMask of {@link #endPort} has this bit. */
  public boolean has(int capability) {
    return (endPort().get(PortInfo.CAPABILITY_MASK) & capability) != 0;
  }

  /** The P_Key table without its trailing zeros. Empty on a switch port that enforces nothing. */
  public char[] pkeys() {
    return pkeys.clone();
  }

  /**
   * The 8 bytes of its SL-to-VL table for an input port, which is 0 on an adapter. Empty if unset.
   */
  public byte[] slToVl(int input) {
    return (input == 0 ? slToVl : forwardedSlToVl).clone();
  }

  /** Block 1 to 4 of its VL arbitration table. Empty if we did not set it. */
  public byte[] vlArbitration(int block) {
    return vlArbitration[block - 1].clone();
  }

  /** The link's active width: 1, 2, 4, 8 or 12. */
  public int lanes() {
    return rate().lanes();
  }

  /** The active speed of each lane. */
  public LinkSpeed speed() {
    return rate().speed();
  }

  private LinkRate rate() {
    return LinkRate.active(portInfo, endPort().portInfo);
  }

  @Override
  public String toString() {
    return node + " port " + number;
  }
}
