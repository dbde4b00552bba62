package io.verbena.shim.ucm;

import static io.verbena.linux.Errno.EINVAL;
import static io.verbena.linux.Errno.ENETRESET;
import static java.util.Objects.requireNonNull;

import io.verbena.cm.SaMulticastClient;
import io.verbena.linux.StructValue;
import io.verbena.shim.abi.UcmAbi;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Gid;
import io.verbena.verbs.QueuePair;
import org.jspecify.annotations.Nullable;

/** One rdma_join_multicast. librdmacm attaches the queue pair by itself when it hears of it. */
final class UcmMulticastJoin implements SaMulticastClient.Member {
  final UcmId owner;
  int eventsReported;

  private final long uid;
  private Runnable leave = () -> {};
  private boolean joined;

  UcmMulticastJoin(UcmId owner, long uid) {

    this.owner = owner;
    this.uid = uid;
  }

  UcmMulticastJoin join(AddressVector from, Gid group, int trafficClass) {
    leave = owner.resolver.join(from, group, trafficClass, this);
    return this;
  }

  void leave() {
    leave.run();
  }

  @Override
  public void joined(AddressVector path) {
    joined = true;
    report(
        UcmEvent.Type.MULTICAST_JOIN,
        0,
        owner.datagramParameters(path, QueuePair.MULTICAST, UcmId.UDP_QKEY, new byte[0]),
        null);
  }

  @Override
  public void failed(String why) {

    report(
        UcmEvent.Type.MULTICAST_ERROR,
        joined ? -ENETRESET : -EINVAL,
        UcmAbi.UD_PARAM.create(),
        why);
  }

  private void report(
      UcmEvent.Type type, int status, StructValue parameters, @Nullable String why) {
    requireNonNull(owner.channel())
        .add(new UcmEvent(type, owner, owner, uid, status, parameters, this, why));
  }
}
