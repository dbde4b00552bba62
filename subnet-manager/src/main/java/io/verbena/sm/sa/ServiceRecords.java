package io.verbena.sm.sa;

import io.verbena.packet.mad.Sa;
import io.verbena.packet.mad.Sa.ServiceRecord;
import io.verbena.sm.subnet.Port;
import java.util.LinkedHashMap;
import java.util.Map;

/** The services that ports have registered, until their leases run out. */
final class ServiceRecords {
  static final int MAX_SERVICES = 65_536;

  private static final long NEVER = Long.MAX_VALUE;

  /** What makes two registrations the same service. */
  private record Id(long serviceId, Gid gid, int partition) {}

  @SuppressWarnings("ArrayRecordComponent")
  private record Service(byte[] record, long expiry) {}

  private final Map<Id, Service> services = new LinkedHashMap<>();
  private long firstExpiry = NEVER;

  void search(Query query, Answer answer) throws Refusal {
    expire(query.now);
    query.settle(ServiceRecord.PKEY);
    for (var entry : services.entrySet()) {
      int partition = entry.getKey().partition;
      if (PKeys.partition(query.get(ServiceRecord.PKEY, partition)) == partition
          && query.matches(entry.getValue().record)
          && PKeys.isMember(query.requester, partition)) {
        answer.add(shown(entry.getValue(), query));
      }
    }
  }

  void register(Query query, Answer answer) throws Refusal {
    query.require(ServiceRecord.SERVICE_ID, ServiceRecord.GID);
    expire(query.now);
    Id id = id(query);
    if (!id.gid.isMulticast()) {
      // The prefix is the client's business: osmtest, for one, sends it with its bytes swapped.
      Port port = query.subnet.portWithGuid(id.gid.low());
      Refusal.unless(port != null && PKeys.isMember(port, id.partition), Sa.REQUEST_INVALID);
    }
    Refusal.unless(services.size() < MAX_SERVICES || services.containsKey(id), Sa.NO_RESOURCES);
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
    answer.add(shown(service, query));
  }

  void delete(Query query, Answer answer) throws Refusal {
    expire(query.now);
    Service service = services.remove(id(query));
    if (service != null) {
      answer.add(shown(service, query));
    }
  }

  /** The service that a request names, which must be in one of the requester's partitions. */
  private static Id id(Query query) throws Refusal {
    Refusal.unless(PKeys.isMember(query.requester, pkey(query)), Sa.REQUEST_INVALID);
    return new Id(
        ServiceRecord.SERVICE_ID.getLong(query.record()),
        query.gid(ServiceRecord.GID),
        PKeys.partition(pkey(query)));
  }

  private static int pkey(Query query) {
    int given = query.get(ServiceRecord.PKEY);
    return PKeys.partition(given) == PKeys.NONE ? PKeys.DEFAULT : given;
  }

  /** A record with what is left of its lease, and with its key only for a trusted client. */
  private static byte[] shown(Service service, Query query) {
    byte[] record = service.record.clone();
    if (service.expiry != NEVER) {
      ServiceRecord.LEASE.set(record, Math.ceilDiv(service.expiry - query.now, 1000));
    }
    if (!query.isTrusted()) {
      Gid.ZERO.write(record, ServiceRecord.KEY.offset());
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
