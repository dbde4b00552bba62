package io.verbena.sm.sa;

import static io.verbena.sm.sa.AliasGuids.PER_BLOCK;

import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SaFields.GuidInfoRecord;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.subnet.SubnetPort;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Answers one GUIDInfoRecord request. The component mask picks the entries of a block to change.
 *
 * @param changed says that ports are to be sent their tables
 */
record GuidInfoRecords(
    SaPolicy policy, MulticastGroupTable groups, Runnable changed, SaQuery query) {
  private static final int FIRST_GUID = GuidInfoRecord.FIRST_GUID.offset();

  void search(SaResponse response) throws SaStatusException {
    for (SubnetPort port : query.endPorts(GuidInfoRecord.LID)) {
      for (int block = 0; block * PER_BLOCK < port.get(PortInfo.GUID_CAP); block++) {
        response.offer(query, record(port, block));
      }
    }
  }

  /** A GUID of 0 asks for one to be made up. One that is taken is answered with 0. */
  void set(SaResponse response) throws SaStatusException {
    SubnetPort port = subject();
    List<Integer> refused = new ArrayList<>();
    for (int index : chosen(port)) {
      long old = query.aliases.get(port, index);
      long wanted = ByteBuffer.wrap(query.record()).getLong(offset(index));
      if (wanted == 0 && old == 0) {
        int mark = policy.settings().get(SmSetting.SM_ASSIGNED_GUID);
        replace(port, index, query.aliases.generate(port, index, mark, query.subnet));
      } else if (wanted != 0 && !query.aliases.isTaken(wanted, query.subnet)) {
        replace(port, index, wanted);
      } else if (wanted != 0 && wanted != old) {
        refused.add(index);
      }
    }
    byte[] record = record(port, query.get(GuidInfoRecord.BLOCK));
    refused.forEach(index -> ByteBuffer.wrap(record).putLong(offset(index), 0));
    response.add(record);
  }

  /** An alias must have left its multicast groups first. */
  void delete(SaResponse response) throws SaStatusException {
    SubnetPort port = subject();
    List<Integer> chosen = chosen(port);
    SaStatusException.unless(
        chosen.stream()
            .allMatch(index -> groups.joinedBy(query.aliases.get(port, index)).isEmpty()),
        SaFields.REQUEST_DENIED);
    chosen.forEach(index -> replace(port, index, 0));
    response.add(record(port, query.get(GuidInfoRecord.BLOCK)));
  }

  private void replace(SubnetPort port, int index, long guid) {
    groups.removeMember(query.aliases.get(port, index), query.subnet);
    query.aliases.set(port, index, guid);
    changed.run();
  }

  /** Only a trusted client may change another port's addresses. */
  private SubnetPort subject() throws SaStatusException {
    query.require(GuidInfoRecord.LID, GuidInfoRecord.BLOCK);
    List<SubnetPort> ports = query.endPorts(GuidInfoRecord.LID);
    SaStatusException.unless(!ports.isEmpty(), SaFields.NO_RECORDS);
    SubnetPort port = ports.getFirst();
    SaStatusException.unless(
        port.equals(query.requester) || query.isTrusted(), SaFields.REQUEST_DENIED);
    return port;
  }

  /** The indexes that the request is about. */
  private List<Integer> chosen(SubnetPort port) throws SaStatusException {
    int first = query.get(GuidInfoRecord.BLOCK) * PER_BLOCK;
    int capacity = port.get(PortInfo.GUID_CAP);
    SaStatusException.unless(first < capacity, SaFields.NO_RECORDS);
    List<Integer> chosen =
        GuidInfoRecord.LAYOUT.components().stream()
            .filter(component -> component.offset() >= FIRST_GUID && query.has(component))
            .map(component -> first + (component.offset() - FIRST_GUID) / Long.BYTES)
            .filter(index -> index < capacity)
            .toList();
    SaStatusException.unless(!chosen.contains(0), SaFields.REQUEST_INVALID);
    return chosen;
  }

  private byte[] record(SubnetPort port, int block) {
    byte[] record = new byte[GuidInfoRecord.LAYOUT.length()];
    GuidInfoRecord.LID.set(record, port.lid());
    GuidInfoRecord.BLOCK.set(record, block);
    for (int index = block * PER_BLOCK; index < (block + 1) * PER_BLOCK; index++) {
      ByteBuffer.wrap(record).putLong(offset(index), query.aliases.get(port, index));
    }
    return record;
  }

  private static int offset(int index) {
    return FIRST_GUID + index % PER_BLOCK * Long.BYTES;
  }
}
