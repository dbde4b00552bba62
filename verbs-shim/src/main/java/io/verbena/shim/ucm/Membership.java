package io.verbena.shim.ucm;

import static io.verbena.shim.os.Errno.EINVAL;
import static io.verbena.shim.os.Errno.ENETRESET;
import static java.util.Objects.requireNonNull;

import io.verbena.cm.Groups;
import io.verbena.shim.abi.Ucm;
import io.verbena.shim.abi.Values;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Gid;
import io.verbena.verbs.QueuePair;

/** One rdma_join_multicast. librdmacm attaches the queue pair by itself when it hears of it. */
final class Membership implements Groups.Member {
  final Identifier owner;
  int eventsReported;

  private final RdmaCm cm;
  private final long uid;
  private Runnable leave = () -> {};
  private boolean joined;

  Membership(RdmaCm cm, Identifier owner, long uid) {
    this.cm = cm;
    this.owner = owner;
    this.uid = uid;
  }

  Membership join(Gid group, int trafficClass) {
    leave = cm.resolver.join(group, trafficClass, this);
    return this;
  }

  void leave() {
    leave.run();
  }

  @Override
  public void joined(AddressVector path) {
    joined = true;
    report(
        Event.Type.MULTICAST_JOIN,
        0,
        cm.datagramParameters(path, QueuePair.MULTICAST, Identifier.UDP_QKEY, new byte[0]));
  }

  @Override
  public void failed(String why) {
    requireNonNull(owner.channel()).notes().add(why);
    report(Event.Type.MULTICAST_ERROR, joined ? -ENETRESET : -EINVAL, Ucm.UD_PARAM.create());
  }

  private void report(Event.Type type, int status, Values parameters) {
    requireNonNull(owner.channel())
        .add(new Event(type, owner, owner, uid, status, parameters, this));
  }
}
