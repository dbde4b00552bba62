package io.verbena.resource;

import io.verbena.verbs.Limit;

/** The software device's limits. */
public final class DeviceLimits {
  public static final long MESSAGE_BYTES = 1L << 31;

  private DeviceLimits() {}

  public static long of(Limit limit) {
    return switch (limit) {
      case PROTECTION_DOMAINS, XRC_DOMAINS, COMPLETION_QUEUES, SHARED_RECEIVE_QUEUES, QUEUE_PAIRS ->
          1 << 16;
      case MEMORY_REGIONS, MEMORY_WINDOWS -> 1 << 20;
      case MULTICAST_GROUPS -> 64;
      case MULTICAST_GROUP_MEMBERS, MAD_AGENTS -> 256;
      case RMPP_TRANSFER_BYTES -> 16 << 20;
      case PENDING_MAD_BYTES -> 64 << 20;
      case COMPLETION_QUEUE_ENTRIES -> 1 << 22;
      case WORK_REQUESTS -> 1 << 15;
      case SCATTER_GATHER_ENTRIES -> 32;
      case INLINE_BYTES -> 1024;
      case MESSAGE_BYTES -> MESSAGE_BYTES;
      case READS_AND_ATOMICS -> 128;
      case PENDING_CONNECTION_REQUESTS -> 8192;
      case LISTENER_BACKLOG, PENDING_EVENTS, PENDING_MADS -> 1024;
    };
  }
}
