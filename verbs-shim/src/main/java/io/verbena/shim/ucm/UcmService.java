package io.verbena.shim.ucm;

import io.verbena.cm.CmId;
import io.verbena.cm.ConnectionManager;
import io.verbena.cm.SidrService;
import io.verbena.linux.StructValue;
import io.verbena.resource.Quota;
import io.verbena.shim.abi.UcmAbi;
import io.verbena.shim.adapter.IbLinkLayer;
import io.verbena.shim.adapter.RoceLinkLayer;
import io.verbena.shim.adapter.ServedAdapter;
import io.verbena.shim.program.DeviceFile;
import io.verbena.shim.program.HandleTable;
import io.verbena.shim.program.HeapBudget;
import io.verbena.shim.program.PollReadiness;
import io.verbena.timer.Timers;
import io.verbena.verbs.AddressVector;
import java.util.List;

/**
 * Holds what all event channels share. Identifiers are numbered for the whole daemon, since
 * librdmacm keeps one table of them.
 */
public final class UcmService {
  /** librdmacm's table holds at most this many identifiers. */
  public static final int MAX_IDENTIFIERS = 1 << 16;

  final ServedAdapter adapter;
  final AddressResolver resolver;

  final HandleTable<UcmId> identifiers;
  final HandleTable<UcmMulticastJoin> memberships;
  final UcmPortSpace<CmId> streams;
  final UcmPortSpace<SidrService.Request> datagrams;

  public UcmService(ServedAdapter adapter, HeapBudget.Account heap) {
    identifiers =
        new HandleTable<>(
            "identifier", new Quota("rdma_cm identifiers", MAX_IDENTIFIERS), heap, 2048);
    memberships =
        new HandleTable<>(
            "multicast join", new Quota("multicast joins", MAX_IDENTIFIERS), heap, 512);
    this.adapter = adapter;
    resolver =
        switch (adapter.link()) {
          case RoceLinkLayer roce -> new HostAddressResolver(adapter, roce);
          case IbLinkLayer ib -> new FabricAddressResolver(adapter.device(), ib.node().port());
        };
    ConnectionManager manager = adapter.device().connections();
    Timers timers = adapter.device().timers();
    streams =
        new UcmPortSpace<>(
            timers, manager.ports(), CmId::addresses, UcmId::onRequest, CmId::rejectUnknownService);
    datagrams =
        new UcmPortSpace<>(
            timers,
            manager.sidr().ports(),
            SidrService.Request::addresses,
            UcmId::onLookup,
            SidrService.Request::rejectUnknownService);
  }

  public DeviceFile open(PollReadiness readiness) {
    return new UcmEventChannel(this, readiness);
  }

  /** Where a process listens, as in {@code 0.0.0.0 port 7471}. */
  public List<String> listenersOf(int pid) {
    return identifiers.all().stream()
        .filter(id -> id.isListening() && id.pid == pid)
        .map(id -> id.local().toString())
        .toList();
  }

  StructValue datagramParameters(
      AddressVector to, int queuePairNumber, int qkey, byte[] privateData) {
    return UcmEvent.withPrivateData(UcmAbi.UD_PARAM, privateData)
        .set("ah_attr", adapter.link().describe(to))
        .set("qp_num", queuePairNumber)
        .set("qkey", qkey);
  }

  long now() {
    return adapter.device().timers().now();
  }
}
