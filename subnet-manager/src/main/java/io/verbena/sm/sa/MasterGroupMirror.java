package io.verbena.sm.sa;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SaFields.McMemberRecord;
import io.verbena.sm.election.SmCandidate;
import io.verbena.sm.election.SmDescription;
import io.verbena.sm.election.SmState;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.MadSender;
import io.verbena.sm.port.PendingRequests;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A standby's copy of the master's multicast groups. It asks the master's SA, as any trusted client
 * may, so the master can be another program.
 */
final class MasterGroupMirror {
  private static final int INTERVAL = 2_000;
  private static final int TIMEOUT = 5_000;

  /** A long table is fetched less often. */
  private static final int MEMBERS_A_SECOND = 5_000;

  private final PendingRequests requests;
  private final Supplier<List<SmDescription>> managers;
  private List<SmCandidate> ports = List.of();
  private List<byte[]> members = List.of();
  private long nextFetch = Long.MAX_VALUE;

  MasterGroupMirror(MadSender sender, Supplier<List<SmDescription>> managers) {
    requests = new PendingRequests(sender);
    this.managers = managers;
  }

  /** Starts to copy the groups of whichever of these is master. */
  void follow(List<SmCandidate> others, long now) {
    ports = others;
    nextFetch = nextFetch == Long.MAX_VALUE ? now : nextFetch;
  }

  /** Stops copying, and hands over an MCMemberRecord for each member. */
  List<byte[]> take() {
    List<byte[]> copy = members;
    members = List.of();
    nextFetch = Long.MAX_VALUE;
    requests.clear();
    return copy;
  }

  int members() {
    return members.size();
  }

  boolean isFetching() {
    return requests.size() > 0;
  }

  void receive(byte[] response, MadPeer from, long now) {
    requests.onResponse(response, from, now);
  }

  /** Sends what is due, and returns when to call again, or the largest long. */
  long advance(long saKey, long now) {
    requests.expire(now);
    if (requests.size() == 0 && now >= nextFetch) {
      nextFetch = now + Math.max(INTERVAL, 1000L * members.size() / MEMBERS_A_SECOND);
      ports.stream()
          .filter(this::isMaster)
          .findFirst()
          .ifPresent(master -> fetch(master.lid(), saKey, now));
    }
    return requests.size() == 0 ? nextFetch : requests.nextDeadline();
  }

  private boolean isMaster(SmCandidate port) {
    return port.lid() != 0
        && managers.get().stream()
            .anyMatch(sm -> sm.guid() == port.guid() && sm.state() == SmState.MASTER);
  }

  private void fetch(int lid, long saKey, long now) {
    byte[] request =
        Mad.bytesOf(
            SaFields.MGMT_CLASS,
            SaFields.CLASS_VERSION,
            SaFields.METHOD_GET_TABLE,
            McMemberRecord.LAYOUT.attributeId());
    Mad.TRANSACTION_ID.set(request, Integer.toUnsignedLong(requests.nextId()));
    SaFields.SM_KEY.set(request, saKey);
    requests.start(
        request, MadPeer.of(lid, Mad.GSI_QP), TIMEOUT, now, (response, _) -> store(response));
  }

  private void store(byte @Nullable [] table) {
    if (table == null || Mad.STATUS.get(table) != 0) {
      return;
    }
    int length = McMemberRecord.LAYOUT.length();
    int stride = Math.max(length, 8 * SaFields.ATTRIBUTE_OFFSET.get(table));
    List<byte[]> records = new ArrayList<>();
    for (int at = SaFields.DATA_OFFSET; at + length <= table.length; at += stride) {
      byte[] record = Arrays.copyOfRange(table, at, at + length);
      // The rest are padding, groups with no member, or answers to a client that is not trusted.
      if (McMemberRecord.JOIN_STATE.get(record) != 0) {
        records.add(record);
      }
    }
    members = records;
  }
}
