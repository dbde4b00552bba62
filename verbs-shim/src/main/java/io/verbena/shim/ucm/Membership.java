package io.verbena.shim.ucm;

/** One rdma_join_multicast. librdmacm attaches the queue pair by itself when it hears of it. */
final class Membership {
  final Identifier owner;
  int eventsReported;

  Membership(Identifier owner) {
    this.owner = owner;
  }
}
