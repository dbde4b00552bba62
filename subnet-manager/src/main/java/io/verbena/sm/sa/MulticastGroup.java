package io.verbena.sm.sa;

import io.verbena.packet.mad.SaComponent;
import io.verbena.packet.mad.SaFields.McMemberRecord;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;

/** A multicast group: what was settled when it was made, and who is in it. */
final class MulticastGroup {
  /** The join states that make a group, and keep it alive. */
  static final int FULL = McMemberRecord.FULL_MEMBER | McMemberRecord.SEND_ONLY_FULL_MEMBER;

  private static final int RECEIVING = McMemberRecord.FULL_MEMBER | McMemberRecord.NON_MEMBER;

  /**
   * A port's part in a group.
   *
   * @param byProxy another port made the join
   */
  record Member(SaGid gid, int joinState, boolean byProxy) {
    boolean isFull() {
      return (joinState & FULL) != 0;
    }

    boolean receives() {
      return (joinState & RECEIVING) != 0;
    }
  }

  /** By the GUID that joined: a port's own, or an alias. */
  final Map<Long, Member> members = new LinkedHashMap<>();

  /** Whether partitions.conf defines it, so that it exists with no members. */
  boolean configured;

  private final byte[] record;

  /** Makes a group whose MGID, keys, SL and GRH fields are those of {@code record}. */
  MulticastGroup(byte[] record, int mlid, int mtu, int rate, int life) {
    this.record = record.clone();
    SaGid.ZERO.write(this.record, McMemberRecord.PORT_GID.offset());
    set(McMemberRecord.MLID, mlid);
    set(McMemberRecord.MTU_SELECTOR, ValueSelector.EXACTLY);
    set(McMemberRecord.MTU, mtu);
    set(McMemberRecord.RATE_SELECTOR, ValueSelector.EXACTLY);
    set(McMemberRecord.RATE, PathRate.code(rate));
    set(McMemberRecord.LIFE_SELECTOR, ValueSelector.EXACTLY);
    set(McMemberRecord.LIFE, life);
    set(McMemberRecord.SCOPE, mgid().scope());
    set(McMemberRecord.JOIN_STATE, 0);
    Arrays.fill(this.record, McMemberRecord.PROXY_JOIN.offset(), record.length, (byte) 0);
  }

  private void set(SaComponent component, int value) {
    component.set(record, value);
  }

  int get(SaComponent component) {
    return component.get(record);
  }

  SaGid mgid() {
    return SaGid.read(record, McMemberRecord.MGID.offset());
  }

  int mlid() {
    return get(McMemberRecord.MLID);
  }

  int pkey() {
    return get(McMemberRecord.PKEY);
  }

  int mtu() {
    return get(McMemberRecord.MTU);
  }

  /** A {@link PathRate}'s rank. */
  int rate() {
    return PathRate.rank(get(McMemberRecord.RATE));
  }

  boolean suits(ValueSelector mtu, ValueSelector rate, ValueSelector life) {
    return mtu.accepts(mtu()) && rate.accepts(rate()) && life.accepts(get(McMemberRecord.LIFE));
  }

  /** The group's record, which names no member. */
  byte[] record() {
    return record.clone();
  }

  byte[] record(Member member) {
    byte[] copy = record();
    member.gid.write(copy, McMemberRecord.PORT_GID.offset());
    McMemberRecord.JOIN_STATE.set(copy, member.joinState);
    McMemberRecord.PROXY_JOIN.set(copy, member.byProxy ? 1 : 0);
    return copy;
  }
}
