package io.verbena.shim.ucm;

import io.verbena.cm.CmId;
import io.verbena.cm.ConnectionManager;
import io.verbena.cm.Lookups;
import io.verbena.device.Quota;
import io.verbena.engine.Timers;
import io.verbena.shim.abi.Ucm;
import io.verbena.shim.abi.Values;
import io.verbena.shim.adapter.Adapter;
import io.verbena.shim.adapter.IbLayer;
import io.verbena.shim.adapter.RoceLayer;
import io.verbena.shim.program.DeviceFile;
import io.verbena.shim.program.Handles;
import io.verbena.shim.program.Readiness;
import io.verbena.verbs.AddressVector;
import java.util.List;

/**
 * What all event channels share. Numbers are the daemon's, since librdmacm keeps one table of them.
 */
public final class RdmaCm {
  /** The most that librdmacm's table holds. */
  public static final int MAX_IDENTIFIERS = 1 << 16;

  final Adapter adapter;
  final Resolver resolver;

  final Handles<Identifier> identifiers =
      new Handles<>("identifier", new Quota("rdma_cm identifiers", MAX_IDENTIFIERS));
  final Handles<Membership> memberships =
      new Handles<>("multicast join", new Quota("multicast joins", MAX_IDENTIFIERS));
  final Ports<CmId> streams;
  final Ports<Lookups.Request> datagrams;

  public RdmaCm(Adapter adapter) {
    this.adapter = adapter;
    resolver =
        switch (adapter.link()) {
          case RoceLayer roce -> new HostResolver(adapter, roce);
          case IbLayer ib -> new FabricResolver(adapter.host(), ib.node().port());
        };
    ConnectionManager manager = adapter.host().connections();
    Timers timers = adapter.host().timers();
    streams = new Ports<>(timers, manager.ports(), CmId::ends, Identifier::onRequest, CmId::disown);
    datagrams =
        new Ports<>(
            timers,
            manager.lookups().ports(),
            Lookups.Request::ends,
            Identifier::onLookup,
            Lookups.Request::disown);
  }

  public DeviceFile open(Readiness readiness) {
    return new EventChannel(this, readiness);
  }

  /** Where a process listens, as in {@code 0.0.0.0 port 7471}. */
  public List<String> listenersOf(int pid) {
    return identifiers.all().stream()
        .filter(id -> id.isListening() && id.pid() == pid)
        .map(id -> id.local().toString())
        .toList();
  }

  Values datagramParameters(AddressVector to, int queuePairNumber, int qkey, byte[] privateData) {
    return Event.withPrivateData(Ucm.UD_PARAM, privateData)
        .set("ah_attr", adapter.link().describe(to))
        .set("qp_num", queuePairNumber)
        .set("qkey", qkey);
  }

  long now() {
    return adapter.host().timers().now();
  }
}
