package io.verbena.sm.sweep;

import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.performance.CableEnd;
import io.verbena.sm.smp.SmpTarget;
import io.verbena.sm.subnet.LinkRate;
import org.jspecify.annotations.Nullable;

/** What we know of a port. Snapshots share its arrays, so they are replaced and never changed. */
final class KnownPort {
  final KnownNode node;
  final int number;

  /** The ports of a switch share their GUID and their agent. */
  final long guid;

  final SmpTarget agent;

  byte[] info = KnownNode.UNREAD;
  @Nullable KnownPort peer;

  // For discovery.

  /** Its PortInfo is to be read. */
  boolean stale = true;

  /** Its cable may now lead elsewhere. */
  boolean unverified;

  /**
   * Its cable was followed while the link was not active. If it was moved before we armed the link,
   * only the switch's PortStateChange tells.
   */
  boolean provisional;

  /** The NodeInfo that came back through it, while that has not made a link. */
  byte @Nullable [] probed;

  /** Who was on its cable before, to name a node that has stopped answering. */
  @Nullable KnownPort formerPeer;

  /** Its link is up, but nothing answers over it. Sweeps leave it to the performance manager. */
  boolean silent;

  /** Its cable is drained, so directed routes take it only where there is no other. */
  boolean avoided;

  /** The last walk that reached this end port. */
  int walk;

  // For programming.

  /** The base LID that this end port was given, or 0. */
  int lid;

  int lmc;

  /** Its PortInfo has what the settings ask for. */
  boolean configured;

  boolean qosConfigured;
  boolean pkeysConfigured;

  /** Its P_Key table without trailing zeros, or null if we do not know it. */
  char @Nullable [] pkeys;

  /** The GUID table that it was sent, or null if it may hold another. */
  long @Nullable [] guids;

  /** This switch port is to check its host's P_Keys. */
  boolean enforces;

  /** Its QoS tables, or null if we do not know them. */
  QosTableWriter.@Nullable Tables qos;

  /** Its clients are to be told to join and subscribe again. */
  boolean reregister = true;

  KnownPort(KnownNode node, int number, long guid, SmpTarget agent) {
    this.node = node;
    this.number = number;
    this.guid = guid;
    this.agent = agent;
  }

  /** Whether it has a LID of its own: all ports do but a switch's external ones. */
  boolean isEndPort() {
    return number == 0 || !node.isSwitch();
  }

  KnownPort endPort() {
    return node.isSwitch() ? node.port(0) : this;
  }

  /** Whether it is an end port with a LID, or has a link to one or to a switch. */
  boolean isInService() {
    return isEndPort() ? lid != 0 : peer != null && (!peer.isEndPort() || peer.lid != 0);
  }

  boolean isRead() {
    return info.length != 0;
  }

  /** A field of PortInfo, or 0 before that is read. */
  int get(MadField field) {
    return isRead() ? field.get(info) : 0;
  }

  int state() {
    return get(PortInfo.PORT_STATE);
  }

  boolean isUp() {
    return state() >= PortInfo.INIT;
  }

  /** Whether its cable leads from one switch to another. */
  boolean joinsSwitches() {
    return node.isSwitch() && peer != null && peer.node.isSwitch();
  }

  /** Whether it has a cable to another switch that does not yet carry data both ways. */
  boolean awaitsActivation() {
    return peer != null && joinsSwitches() && Math.min(state(), peer.state()) < PortInfo.ACTIVE;
  }

  CableEnd end() {
    return new CableEnd(node.guid, number);
  }

  LinkRate rate() {
    return isRead() && endPort().isRead()
        ? LinkRate.active(info, endPort().info)
        : LinkRate.UNKNOWN;
  }

  boolean has(int capability) {
    return (endPort().get(PortInfo.CAPABILITY_MASK) & capability) != 0;
  }

  /** The modifier of its PortInfo. Some devices show extended speeds only if it has bit 31. */
  int portInfoModifier() {
    return has(PortInfo.IS_EXTENDED_SPEEDS_SUPPORTED)
        ? number | PortInfo.SM_SUPPORTS_EXTENDED_SPEEDS
        : number;
  }

  /** Has the settings applied to it again. */
  void reconfigure() {
    configured = false;
    qosConfigured = false;
    pkeysConfigured = false;
  }

  void forgetTables() {
    configured = false;
    forgetPkeys();
    forgetQos();
    guids = null;
  }

  void forgetPkeys() {
    pkeys = null;
    pkeysConfigured = false;
  }

  void forgetQos() {
    qos = null;
    qosConfigured = false;
  }

  @Override
  public String toString() {
    return number == 0 ? node.toString() : node + " port " + number;
  }
}
