package io.verbena.shim.ucm;

import io.verbena.cm.CmId;
import io.verbena.cm.CmPortSpace;
import io.verbena.cm.CmTransport;
import io.verbena.cm.ConnectionManager;
import io.verbena.cm.SidrService;
import io.verbena.device.SoftDevice;
import io.verbena.link.Route;
import io.verbena.packet.mad.Mad;
import io.verbena.resource.Quota;
import io.verbena.shim.adapter.AdapterSource;
import io.verbena.shim.adapter.DeviceList;
import io.verbena.shim.adapter.HostAdapters;
import io.verbena.shim.adapter.IbLinkLayer;
import io.verbena.shim.adapter.LinkLayer;
import io.verbena.shim.program.ClientProcess;
import io.verbena.shim.program.DeviceFile;
import io.verbena.shim.program.HandleTable;
import io.verbena.shim.program.PollReadiness;
import io.verbena.timer.Timers;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Holds what all event channels share. Identifiers are numbered for the whole daemon, since
 * librdmacm keeps one table of them.
 */
public final class UcmService {
  /** librdmacm's table holds at most this many identifiers. */
  public static final int MAX_IDENTIFIERS = 1 << 16;

  final SoftDevice device;
  private final Function<DeviceList, AddressResolver> resolvers;

  final HandleTable<UcmId> identifiers;
  final HandleTable<UcmMulticastJoin> memberships;
  final UcmPortSpace<CmId> streams;
  final UcmPortSpace<CmId> xrc;
  final UcmPortSpace<SidrService.Request> datagrams;

  public UcmService(AdapterSource source) {
    identifiers =
        new HandleTable<>("identifier", new Quota("rdma_cm identifiers", MAX_IDENTIFIERS), 2048);
    memberships =
        new HandleTable<>("multicast join", new Quota("multicast joins", MAX_IDENTIFIERS), 512);
    device = source.device();
    if (source instanceof HostAdapters host) {
      resolvers = devices -> new HostAddressResolver(host, devices);
    } else {
      AddressResolver only =
          new FabricAddressResolver(device, (IbLinkLayer) source.lists().getFirst().get(0).link());
      resolvers = _ -> only;
    }
    ConnectionManager manager = device.connections();
    Timers timers = device.timers();
    streams = connected(timers, manager.ports());
    xrc = connected(timers, manager.xrcPorts());
    datagrams =
        new UcmPortSpace<>(
            timers,
            manager.sidr().ports(),
            SidrService.Request::addresses,
            SidrService.Request::path,
            UcmId::onLookup,
            SidrService.Request::rejectUnknownService);
  }

  private static UcmPortSpace<CmId> connected(Timers timers, CmPortSpace<CmId> ports) {
    return new UcmPortSpace<>(
        timers,
        ports,
        CmId::addresses,
        request -> request.pathParams().path(),
        UcmId::onRequest,
        CmId::rejectUnknownService);
  }

  public DeviceFile open(PollReadiness readiness, DeviceList devices) {
    return new UcmEventChannel(this, resolvers.apply(devices), readiness);
  }

  /** Where a process listens, as in {@code 0.0.0.0 port 7471}. */
  public List<String> listenersOf(ClientProcess program) {
    return identifiers.all().stream()
        .filter(id -> id.isListening() && id.creator.equals(program))
        .map(id -> id.local().toString())
        .toList();
  }

  /** Counts the identifiers that some processes have on a device. */
  public long countOn(LinkLayer link, Predicate<ClientProcess> shown) {
    return identifiers.all().stream().filter(id -> shown.test(id.creator) && id.isOn(link)).count();
  }

  long now() {
    return device.timers().now();
  }

  /** The process that a REQ is for. */
  public Optional<ClientProcess> receiverOf(Mad req, Route back) {
    CmTransport transport = CmTransport.ofService(req);
    return (transport == CmTransport.XRC ? xrc : streams)
        .listenerAt(transport.endsOf(req, back))
        .map(id -> id.creator);
  }
}
