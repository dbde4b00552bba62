package io.verbena.sm.sa;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.RecordLayout;
import io.verbena.packet.mad.Sa;
import io.verbena.packet.mad.Sa.ClassPortInfo;
import io.verbena.packet.mad.Sa.GuidInfoRecord;
import io.verbena.packet.mad.Sa.InformInfo;
import io.verbena.packet.mad.Sa.InformInfoRecord;
import io.verbena.packet.mad.Sa.LftRecord;
import io.verbena.packet.mad.Sa.LinkRecord;
import io.verbena.packet.mad.Sa.McMemberRecord;
import io.verbena.packet.mad.Sa.MftRecord;
import io.verbena.packet.mad.Sa.MultiPathRecord;
import io.verbena.packet.mad.Sa.NodeRecord;
import io.verbena.packet.mad.Sa.PKeyTableRecord;
import io.verbena.packet.mad.Sa.PathRecord;
import io.verbena.packet.mad.Sa.PortInfoRecord;
import io.verbena.packet.mad.Sa.ServiceRecord;
import io.verbena.packet.mad.Sa.SlToVlRecord;
import io.verbena.packet.mad.Sa.SmInfoRecord;
import io.verbena.packet.mad.Sa.SwitchInfoRecord;
import io.verbena.packet.mad.Sa.VlArbitrationRecord;
import io.verbena.sm.election.Manager;
import io.verbena.sm.port.MadAddress;
import io.verbena.sm.port.MadSender;
import io.verbena.sm.settings.Partitions;
import io.verbena.sm.settings.Settings;
import io.verbena.sm.subnet.Port;
import io.verbena.sm.subnet.Subnet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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

  /** What the SA tells the rest of the subnet manager. */
  public interface Listener {
    /** The result of {@link #groups} is no longer the same. */
    void groupsChanged();

    /** The same warning may come again and again. */
    void warn(String message);
  }

  /** What the SA holds, and has done since it started. */
  public record Counts(
      int groups,
      int services,
      int subscriptions,
      long answered,
      long refused,
      long dropped,
      long reportsDelivered,
      long reportsLost) {}

  private interface Handler {
    void handle(Query query, Answer answer) throws Refusal;
  }

  private record Request(int method, int attribute) {}

  private record Operation(RecordLayout layout, Handler handler) {}

  private final Map<Request, Operation> operations = new HashMap<>();
  private final MadSender sender;
  private final Listener listener;
  private final Reports reports;
  private final Subscriptions subscriptions;
  private final Groups groups;
  private final ServiceRecords services = new ServiceRecords();
  private Policy policy = new Policy(Settings.DEFAULTS, Partitions.DEFAULT);
  private @Nullable Subnet subnet;
  private Map<Long, Map<Integer, byte[]>> multicastTables = Map.of();
  private long answered;
  private long refused;
  private long dropped;

  public SubnetAdministrator(
      MadSender sender, Listener listener, Supplier<List<Manager>> managers) {
    this.sender = sender;
    this.listener = listener;
    reports = new Reports(sender);
    subscriptions = new Subscriptions(reports);
    groups = new Groups(listener, subscriptions);

    on(Mad.METHOD_GET, ClassPortInfo.ID, ClassPortInfo.LAYOUT, (_, answer) -> describe(answer));
    onSearch(NodeRecord.ID, NodeRecord.LAYOUT, InventoryRecords::nodes);
    onSearch(PortInfoRecord.ID, PortInfoRecord.LAYOUT, InventoryRecords::ports);
    onSearch(SwitchInfoRecord.ID, SwitchInfoRecord.LAYOUT, InventoryRecords::switches);
    onSearch(LinkRecord.ID, LinkRecord.LAYOUT, InventoryRecords::links);
    onSearch(GuidInfoRecord.ID, GuidInfoRecord.LAYOUT, InventoryRecords::guids);
    onSearch(
        SmInfoRecord.ID,
        SmInfoRecord.LAYOUT,
        (query, answer) -> InventoryRecords.managers(managers.get(), query, answer));

    onSearch(LftRecord.ID, LftRecord.LAYOUT, TableRecords::forwarding);
    onSearch(
        MftRecord.ID,
        MftRecord.LAYOUT,
        (query, answer) -> TableRecords.multicast(multicastTables, query, answer));
    onSearch(PKeyTableRecord.ID, PKeyTableRecord.LAYOUT, TableRecords::pkeys);
    onSearch(SlToVlRecord.ID, SlToVlRecord.LAYOUT, TableRecords::slToVl);
    onSearch(VlArbitrationRecord.ID, VlArbitrationRecord.LAYOUT, TableRecords::vlArbitration);

    onSearch(
        PathRecord.ID,
        PathRecord.LAYOUT,
        (query, answer) -> PathRecords.paths(policy, groups, query, answer));
    on(
        Sa.METHOD_GET_MULTI,
        MultiPathRecord.ID,
        MultiPathRecord.LAYOUT,
        (query, answer) -> PathRecords.multiPaths(policy, query, answer));

    RecordLayout member = McMemberRecord.LAYOUT;
    onSearch(McMemberRecord.ID, member, (query, answer) -> members(query).search(answer));
    on(Mad.METHOD_SET, McMemberRecord.ID, member, (query, answer) -> members(query).join(answer));
    on(
        Sa.METHOD_DELETE,
        McMemberRecord.ID,
        member,
        (query, answer) -> members(query).leave(answer));

    onSearch(ServiceRecord.ID, ServiceRecord.LAYOUT, services::search);
    on(Mad.METHOD_SET, ServiceRecord.ID, ServiceRecord.LAYOUT, services::register);
    on(Sa.METHOD_DELETE, ServiceRecord.ID, ServiceRecord.LAYOUT, services::delete);

    on(Mad.METHOD_SET, InformInfo.ID, InformInfo.LAYOUT, subscriptions::set);
    onSearch(InformInfoRecord.ID, InformInfoRecord.LAYOUT, subscriptions::search);
  }

  private void on(int method, int attribute, RecordLayout layout, Handler handler) {
    operations.put(new Request(method, attribute), new Operation(layout, handler));
  }

  private void onSearch(int attribute, RecordLayout layout, Handler handler) {
    on(Mad.METHOD_GET, attribute, layout, handler);
    on(Sa.METHOD_GET_TABLE, attribute, layout, handler);
  }

  private McMemberRecords members(Query query) throws Refusal {
    return new McMemberRecords(groups, policy, query);
  }

  private static void describe(Answer answer) throws Refusal {
    byte[] info = answer.blank();
    ClassPortInfo.BASE_VERSION.set(info, Mad.CURRENT_BASE_VERSION);
    ClassPortInfo.CLASS_VERSION.set(info, Sa.CLASS_VERSION);
    ClassPortInfo.CAPABILITY_MASK.set(info, CAPABILITIES);
    ClassPortInfo.CAPABILITY_MASK_2.set(info, CAPABILITIES_2);
    ClassPortInfo.RESP_TIME_VALUE.set(info, RESPONSE_TIME);
    ClassPortInfo.REDIRECT_QP.set(info, Mad.GSI_QP);
    ClassPortInfo.REDIRECT_QKEY.set(info, Mad.GSI_QKEY);
    ClassPortInfo.TRAP_QKEY.set(info, Mad.GSI_QKEY);
    answer.add(info);
  }

  /** Takes new settings. The groups that they define are made at the next {@link #publish}. */
  public void configure(Settings settings, Partitions partitions) {
    policy = new Policy(settings, partitions);
  }

  /** Starts to answer from this subnet, and reports the ports that came and went. */
  public void publish(Subnet next) {
    Subnet previous = subnet;
    subnet = next;
    subscriptions.reconcile(next);
    if (previous != null) {
      announceMissing(Subscriptions.PORT_OUT_OF_SERVICE, previous, next, next);
      announceMissing(Subscriptions.PORT_IN_SERVICE, next, previous, next);
    }
    groups.reconcile(next, policy);
  }

  private void announceMissing(int trap, Subnet having, Subnet lacking, Subnet current) {
    for (Port port : having.endPorts()) {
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
    subscriptions.clear();
    reports.clear();
  }

  /** Takes a message of the SA's class. */
  public void receive(byte[] message, MadAddress from, long now) {
    int method = Mad.METHOD.get(message);
    if (method == (Sa.METHOD_REPORT | Mad.RESPONSE)) {
      reports.acknowledge(message, from);
      return;
    }
    Subnet current = subnet;
    Port requester = current == null ? null : current.portWithLid(from.lid());
    long key = Sa.SM_KEY.getLong(message);
    if (current == null || requester == null || (method & Mad.RESPONSE) != 0) {
      dropped++;
    } else if (key != 0 && key != policy.saKey()) {
      dropped++;
      listener.warn(requester + " sent the SA a wrong key, and gets no answer.");
    } else {
      sender.send(respond(message, current, requester, from, now), from, 0);
    }
  }

  private byte[] respond(
      byte[] message, Subnet current, Port requester, MadAddress from, long now) {
    try {
      Operation operation = operation(message);
      Answer answer =
          Mad.ATTRIBUTE_ID.get(message) == MultiPathRecord.ID
              ? new Answer(message, PathRecord.ID, PathRecord.LAYOUT)
              : new Answer(message, Mad.ATTRIBUTE_ID.get(message), operation.layout);
      operation.handler.handle(
          new Query(message, operation.layout, current, requester, from, now), answer);
      byte[] response = answer.finish();
      answered++;
      return response;
    } catch (Refusal refusal) {
      refused++;
      String cause = refusal.getMessage();
      if (cause != null) {
        listener.warn(cause);
      }
      return Answer.refusal(message, refusal.status());
    }
  }

  private Operation operation(byte[] message) throws Refusal {
    Refusal.unless(
        Mad.BASE_VERSION.get(message) == Mad.CURRENT_BASE_VERSION
            && Mad.CLASS_VERSION.get(message) == Sa.CLASS_VERSION,
        Sa.BAD_VERSION);
    int method = Mad.METHOD.get(message);
    Operation operation = operations.get(new Request(method, Mad.ATTRIBUTE_ID.get(message)));
    if (operation == null) {
      boolean known = operations.keySet().stream().anyMatch(request -> request.method == method);
      throw new Refusal(known ? Mad.UNSUPPORTED_ATTRIBUTE : Sa.UNSUPPORTED_METHOD);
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
    return reports.advance(now);
  }

  /** The groups that have members. */
  public List<GroupMembers> groups() {
    return groups.all().stream()
        .filter(group -> !group.members.isEmpty())
        .map(Group::toMembers)
        .toList();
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
        reports.lost());
  }
}
