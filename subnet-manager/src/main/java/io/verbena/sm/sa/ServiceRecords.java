package io.verbena.sm.sa;

import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SaFields.ServiceRecord;
import io.verbena.sm.subnet.SubnetPort;
import java.util.LinkedHashMap;
import java.util.Map;

/** The services that ports have registered, until their leases run out. */
final class ServiceRecords {
  static final int MAX_SERVICES = 65_536;

  private static final long NEVER = Long.MAX_VALUE;

  /** What makes two registrations the same service. */
  private record Id(long serviceId, SaGid gid, int partition) {}

  @SuppressWarnings("ArrayRecordComponent")
  private record Service(byte[] record, long expiry) {}

  private final Map<Id, Service> services = new LinkedHashMap<>();
  private long firstExpiry = NEVER;

  void search(SaQuery query, SaResponse response) throws SaStatusException {
    expire(query.now);
    query.skipMatch(ServiceRecord.PKEY);
    for (var entry : services.entrySet()) {
      int partition = entry.getKey().partition;
      if (PartitionMembership.partition(query.get(ServiceRecord.PKEY, partition)) == partition
          && query.matches(entry.getValue().record)
          && PartitionMembership.isMember(query.requester, partition)) {
        response.add(shown(entry.getValue(), query));
      }
    }
  }

  void register(SaQuery query, SaResponse response) throws SaStatusException {
    query.require(ServiceRecord.SERVICE_ID, ServiceRecord.GID);
    expire(query.now);
    Id id = id(query);
    if (!id.gid.isMulticast()) {
      // The prefix is the client's business: osmtest, for one, sends it with its bytes swapped.
      SubnetPort port = query.subnet.portWithGuid(query.aliases.portGuid(id.gid.low()));
      SaStatusException.unless(
          port != null && PartitionMembership.isMember(port, id.partition),
          SaFields.REQUEST_INVALID);
    }
    SaStatusException.unless(
        services.size() < MAX_SERVICES || services.containsKey(id), SaFields.NO_RESOURCES);
    byte[] record = query.record();
    ServiceRecord.PKEY.set(record, pkey(query));
    if (!query.has(ServiceRecord.LEASE)) {
      ServiceRecord.LEASE.set(record, ServiceRecord.INDEFINITE_LEASE);
    }
    long lease = ServiceRecord.LEASE.getLong(record);
    Service service =
        new Service(
            record, lease == ServiceRecord.INDEFINITE_LEASE ? NEVER : query.now + lease * 1000);
    services.put(id, service);
    firstExpiry = Math.min(firstExpiry, service.expiry);
    response.add(shown(service, query));
  }

  void delete(SaQuery query, SaResponse response) throws SaStatusException {
    expire(query.now);
    Service service = services.remove(id(query));
    if (service != null) {
      response.add(shown(service, query));
    }
  }

  /** The service that a request names, which must be in one of the requester's partitions. */
  private static Id id(SaQuery query) throws SaStatusException {
    SaStatusException.unless(
        PartitionMembership.isMember(query.requester, pkey(query)), SaFields.REQUEST_INVALID);
    return new Id(
        ServiceRecord.SERVICE_ID.getLong(query.record()),
        query.gid(ServiceRecord.GID),
        PartitionMembership.partition(pkey(query)));
  }

  private static int pkey(SaQuery query) {
    int given = query.get(ServiceRecord.PKEY);
    return PartitionMembership.partition(given) == PartitionMembership.NONE
        ? PartitionMembership.DEFAULT
        : given;
  }

  /** A record with what is left of its lease, and with its key only for a trusted client. */
  private static byte[] shown(Service service, SaQuery query) {
    byte[] record = service.record.clone();
    if (service.expiry != NEVER) {
      ServiceRecord.LEASE.set(record, Math.ceilDiv(service.expiry - query.now, 1000));
    }
    if (!query.isTrusted()) {
      SaGid.ZERO.write(record, ServiceRecord.KEY.offset());
    }
    return record;
  }

  private void expire(long now) {
    if (now >= firstExpiry) {
      services.values().removeIf(service -> service.expiry <= now);
      firstExpiry = services.values().stream().mapToLong(Service::expiry).min().orElse(NEVER);
    }
  }

  int count(long now) {
    expire(now);
    return services.size();
  }

  void clear() {
    services.clear();
  }
}
