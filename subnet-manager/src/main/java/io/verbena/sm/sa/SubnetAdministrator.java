package io.verbena.sm.sa;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SaFields.ClassPortInfo;
import io.verbena.packet.mad.SaFields.GuidInfoRecord;
import io.verbena.packet.mad.SaFields.InformInfo;
import io.verbena.packet.mad.SaFields.InformInfoRecord;
import io.verbena.packet.mad.SaFields.LftRecord;
import io.verbena.packet.mad.SaFields.LinkRecord;
import io.verbena.packet.mad.SaFields.McMemberRecord;
import io.verbena.packet.mad.SaFields.MftRecord;
import io.verbena.packet.mad.SaFields.MultiPathRecord;
import io.verbena.packet.mad.SaFields.NodeRecord;
import io.verbena.packet.mad.SaFields.PKeyTableRecord;
import io.verbena.packet.mad.SaFields.PathRecord;
import io.verbena.packet.mad.SaFields.PortInfoRecord;
import io.verbena.packet.mad.SaFields.ServiceRecord;
import io.verbena.packet.mad.SaFields.SlToVlRecord;
import io.verbena.packet.mad.SaFields.SmInfoRecord;
import io.verbena.packet.mad.SaFields.SwitchInfoRecord;
import io.verbena.packet.mad.SaFields.VlArbitrationRecord;
import io.verbena.packet.mad.SaRecordLayout;
import io.verbena.sm.election.SmCandidate;
import io.verbena.sm.election.SmDescription;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.MadSender;
import io.verbena.sm.settings.Partitions;
import io.verbena.sm.settings.QosPolicy;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.settings.SmSettings;
import io.verbena.sm.subnet.Subnet;
import io.verbena.sm.subnet.SubnetPort;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The SA. It answers from the last subnet that was published, so a sweep never holds it up. One
 * thread at a time may call it, and must call {@link #advance} after anything else.
 */
public final class SubnetAdministrator {
  /** Multicast, MultiPathRecords, and matching by bits of CapabilityMask. */
  private static final int CAPABILITIES = 1 << 9 | 1 << 10 | 1 << 13;

  /**
   * MulticastFDBTop, whole PortInfoRecords, extended speeds, services of groups, matching by bits
   * of CapabilityMask2, send-only full members, and the rates of 2x links, HDR and NDR.
   */
  private static final int CAPABILITIES_2 =
      1 << 3 | 1 << 6 | 1 << 7 | 1 << 8 | 1 << 10 | 1 << 12 | 1 << 13 | 1 << 15 | 1 << 17;

  /** About four seconds, which is how long a request may wait its turn. */
  private static final int RESPONSE_TIME = 20;

  /**
   * What the SA holds, and has done since it started.
   *
   * @param copiedMembers how many of the master's multicast members a standby has copied
   */
  public record Counts(
      int groups,
      int services,
      int subscriptions,
      long answered,
      long refused,
      long dropped,
      long reportsDelivered,
      long reportsLost,
      int copiedMembers) {}

  private interface Handler {
    void handle(SaQuery query, SaResponse response) throws SaStatusException;
  }

  private record Request(int method, int attribute) {}

  private record Operation(SaRecordLayout layout, Handler handler) {}

  private final Map<Request, Operation> operations = new HashMap<>();
  private final MadSender sender;
  private final Consumer<String> warnings;
  private final ReportSender reports;
  private final InformInfoSubscriptions subscriptions;
  private final MulticastGroupTable groups;
  private final MasterGroupMirror mirror;
  private final AliasGuids aliases = new AliasGuids();
  private final Runnable groupsChanged;
  private final ServiceRecords services = new ServiceRecords();
  private SaPolicy policy = new SaPolicy(SmSettings.DEFAULTS, Partitions.DEFAULT, QosPolicy.NONE);
  private @Nullable Subnet subnet;
  private Map<Long, Map<Integer, byte[]>> multicastTables = Map.of();
  private long answered;
  private long refused;
  private long dropped;

  /**
   * Makes an SA that is silent until {@link #publish}.
   *
   * @param groupsChanged says that the result of {@link #groups} or {@link #guidTables} is no
   *     longer the same
   * @param warnings may get the same warning again and again
   */
  public SubnetAdministrator(
      MadSender sender,
      Runnable groupsChanged,
      Consumer<String> warnings,
      Supplier<List<SmDescription>> managers) {
    this.sender = sender;
    this.warnings = warnings;
    this.groupsChanged = groupsChanged;
    reports = new ReportSender(sender);
    mirror = new MasterGroupMirror(sender, managers);
    subscriptions = new InformInfoSubscriptions(reports);
    groups = new MulticastGroupTable(groupsChanged, warnings, subscriptions, aliases);

    on(Mad.METHOD_GET, ClassPortInfo.LAYOUT, (_, response) -> describe(response));
    onSearch(NodeRecord.LAYOUT, InventoryRecords::nodes);
    onSearch(PortInfoRecord.LAYOUT, InventoryRecords::ports);
    onSearch(SwitchInfoRecord.LAYOUT, InventoryRecords::switches);
    onSearch(LinkRecord.LAYOUT, InventoryRecords::links);
    SaRecordLayout guids = GuidInfoRecord.LAYOUT;
    onSearch(guids, (query, response) -> guidInfo(query).search(response));
    on(Mad.METHOD_SET, guids, (query, response) -> guidInfo(query).set(response));
    on(SaFields.METHOD_DELETE, guids, (query, response) -> guidInfo(query).delete(response));
    onSearch(
        SmInfoRecord.LAYOUT,
        (query, response) -> InventoryRecords.managers(managers.get(), query, response));

    onSearch(LftRecord.LAYOUT, TableRecords::forwarding);
    onSearch(
        MftRecord.LAYOUT,
        (query, response) -> TableRecords.multicast(multicastTables, query, response));
    onSearch(PKeyTableRecord.LAYOUT, TableRecords::pkeys);
    onSearch(SlToVlRecord.LAYOUT, TableRecords::slToVl);
    onSearch(VlArbitrationRecord.LAYOUT, TableRecords::vlArbitration);

    onSearch(
        PathRecord.LAYOUT, (query, response) -> PathRecords.paths(policy, groups, query, response));
    on(
        SaFields.METHOD_GET_MULTI,
        MultiPathRecord.LAYOUT,
        (query, response) -> PathRecords.multiPaths(policy, query, response));

    SaRecordLayout member = McMemberRecord.LAYOUT;
    onSearch(member, (query, response) -> members(query).search(response));
    on(Mad.METHOD_SET, member, (query, response) -> members(query).join(response));
    on(SaFields.METHOD_DELETE, member, (query, response) -> members(query).leave(response));

    onSearch(ServiceRecord.LAYOUT, services::search);
    on(Mad.METHOD_SET, ServiceRecord.LAYOUT, services::register);
    on(SaFields.METHOD_DELETE, ServiceRecord.LAYOUT, services::delete);

    on(Mad.METHOD_SET, InformInfo.LAYOUT, subscriptions::set);
    onSearch(InformInfoRecord.LAYOUT, subscriptions::search);
  }

  private void on(int method, SaRecordLayout layout, Handler handler) {
    operations.put(new Request(method, layout.attributeId()), new Operation(layout, handler));
  }

  private void onSearch(SaRecordLayout layout, Handler handler) {
    on(Mad.METHOD_GET, layout, handler);
    on(SaFields.METHOD_GET_TABLE, layout, handler);
  }

  private McMemberRecords members(SaQuery query) throws SaStatusException {
    return new McMemberRecords(groups, policy, query);
  }

  private GuidInfoRecords guidInfo(SaQuery query) {
    return new GuidInfoRecords(policy, groups, groupsChanged, query);
  }

  private static void describe(SaResponse response) throws SaStatusException {
    byte[] info = response.blank();
    ClassPortInfo.BASE_VERSION.set(info, Mad.CURRENT_BASE_VERSION);
    ClassPortInfo.CLASS_VERSION.set(info, SaFields.CLASS_VERSION);
    ClassPortInfo.CAPABILITY_MASK.set(info, CAPABILITIES);
    ClassPortInfo.CAPABILITY_MASK_2.set(info, CAPABILITIES_2);
    ClassPortInfo.RESP_TIME_VALUE.set(info, RESPONSE_TIME);
    ClassPortInfo.REDIRECT_QP.set(info, Mad.GSI_QP);
    ClassPortInfo.REDIRECT_QKEY.set(info, Mad.GSI_QKEY);
    ClassPortInfo.TRAP_QKEY.set(info, Mad.GSI_QKEY);
    response.add(info);
  }

  /** Takes new settings. The groups that they define are made at the next {@link #publish}. */
  public void configure(SaPolicy next) {
    policy = next;
  }

  /** Keeps a copy of the groups of whichever of these is master, for the next {@link #publish}. */
  public void follow(List<SmCandidate> others, long now) {
    mirror.follow(others, now);
  }

  /** Starts to answer from this subnet, and reports the ports that came and went. */
  public void publish(Subnet next) {
    Subnet previous = subnet;
    subnet = next;
    aliases.reconcile(next);
    subscriptions.reconcile(next);
    List<byte[]> inherited = mirror.take();
    if (previous == null) {
      inherited.forEach(member -> groups.inherit(member, next));
    } else {
      announceMissing(InformInfoSubscriptions.PORT_OUT_OF_SERVICE, previous, next, next);
      announceMissing(InformInfoSubscriptions.PORT_IN_SERVICE, next, previous, next);
    }
    groups.reconcile(next, policy);
  }

  private void announceMissing(int trap, Subnet having, Subnet lacking, Subnet current) {
    for (SubnetPort port : having.endPorts()) {
      if (lacking.portWithGuid(port.guid()) == null) {
        subscriptions.announce(trap, port, current);
      }
    }
  }

  /** Takes the multicast tables as programmed: by switch GUID, then by attribute modifier. */
  public void publishMulticast(Map<Long, Map<Integer, byte[]>> tables) {
    multicastTables = tables;
  }

  /** Stops answering and forgets what clients registered, since another SM is master. */
  public void resign() {
    subnet = null;
    multicastTables = Map.of();
    groups.clear();
    services.clear();
    aliases.clear();
    subscriptions.clear();
    reports.clear();
  }

  /** Takes a message of the SA's class. */
  public void receive(byte[] message, MadPeer from, long now) {
    int method = Mad.METHOD.get(message);
    if (method == (SaFields.METHOD_REPORT | Mad.RESPONSE)) {
      reports.acknowledge(message, from, now);
      return;
    } else if (method == (SaFields.METHOD_GET_TABLE | Mad.RESPONSE) && mirror.isFetching()) {
      mirror.receive(message, from, now);
      return;
    }
    Subnet current = subnet;
    SubnetPort requester = current == null ? null : current.portWithLid(from.lid());
    long key = SaFields.SM_KEY.getLong(message);
    if (current == null || requester == null || (method & Mad.RESPONSE) != 0) {
      dropped++;
    } else if (key != 0 && key != policy.saKey()) {
      dropped++;
      warnings.accept(requester + " sent the SA a wrong key, and gets no answer.");
    } else if (policy.settings().get(SmSetting.SA_CHECK_SGID_SPOOFING)
        && !isOwnGid(from, requester, current)) {
      dropped++;
      warnings.accept(requester + " sent the SA a GID that is not its own, and gets no answer.");
    } else {
      sender.send(respond(message, current, requester, from, now), from, 0);
    }
  }

  private boolean isOwnGid(MadPeer from, SubnetPort requester, Subnet current) {
    MadPeer.Global global = from.global();
    return global == null
        || requester.equals(new SaGid(global.prefix(), global.guid()).portIn(current, aliases));
  }

  private byte[] respond(
      byte[] message, Subnet current, SubnetPort requester, MadPeer from, long now) {
    try {
      Operation operation = operation(message);
      boolean multiPath = operation.layout.equals(MultiPathRecord.LAYOUT);
      SaResponse response =
          new SaResponse(message, multiPath ? PathRecord.LAYOUT : operation.layout);
      operation.handler.handle(
          new SaQuery(message, operation.layout, current, aliases, requester, from, now), response);
      byte[] bytes = response.finish();
      answered++;
      return bytes;
    } catch (SaStatusException refusal) {
      refused++;
      String cause = refusal.getMessage();
      if (cause != null) {
        warnings.accept(cause);
      }
      return SaResponse.refusal(message, refusal.status());
    }
  }

  private Operation operation(byte[] message) throws SaStatusException {
    SaStatusException.unless(
        Mad.BASE_VERSION.get(message) == Mad.CURRENT_BASE_VERSION
            && Mad.CLASS_VERSION.get(message) == SaFields.CLASS_VERSION,
        SaFields.BAD_VERSION);
    int method = Mad.METHOD.get(message);
    Operation operation = operations.get(new Request(method, Mad.ATTRIBUTE_ID.get(message)));
    if (operation == null) {
      boolean known = operations.keySet().stream().anyMatch(request -> request.method == method);
      throw new SaStatusException(known ? Mad.UNSUPPORTED_ATTRIBUTE : SaFields.UNSUPPORTED_METHOD);
    }
    return operation;
  }

  /** Passes a trap on to those who subscribed to it. */
  public void trap(byte[] smp) {
    if (subnet != null) {
      subscriptions.forward(smp, subnet);
    }
  }

  /** Sends the Reports that are due, and returns when to call again, or the largest long. */
  public long advance(long now) {
    return Math.min(reports.advance(now), mirror.advance(policy.saKey(), now));
  }

  /** The MLIDs that have members. */
  public List<MulticastTreeMembers> groups() {
    return groups.trees();
  }

  /** The GUID tables of the ports that have had an alias, by port GUID. */
  public Map<Long, long[]> guidTables() {
    return aliases.tables();
  }

  public Counts counts(long now) {
    return new Counts(
        groups.all().size(),
        services.count(now),
        subscriptions.count(),
        answered,
        refused,
        dropped,
        reports.delivered(),
        reports.lost(),
        mirror.members());
  }
}
