package io.verbena.mad;

import io.verbena.engine.Engine;
import io.verbena.engine.PacketTarget;
import io.verbena.link.LocalPort;
import io.verbena.link.Route;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.Rmpp;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.VendorMad;
import io.verbena.resource.NumberTable;
import io.verbena.spi.VerbsErrors;
import io.verbena.timer.Timers;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Finds whom each MAD is for: a server by class, version and method, or a transaction by its ID.
 */
public final class MadService {
  /** What a server registers for. The OUI is 0 in a class that has none. */
  public record Topic(int managementClass, int classVersion, int oui, int method) {
    static Topic of(Mad mad) {
      int managementClass = mad.get(Mad.MGMT_CLASS);
      int oui = VendorMad.hasOui(managementClass) ? mad.get(VendorMad.OUI) : 0;
      return new Topic(managementClass, mad.get(Mad.CLASS_VERSION), oui, mad.get(Mad.METHOD));
    }

    /** A MAD with this topic's header. */
    public Mad create() {
      Mad mad = Mad.of(managementClass, classVersion, method);
      return VendorMad.hasOui(managementClass) ? mad.set(VendorMad.OUI, oui) : mad;
    }
  }

  /** Takes the requests of a topic. */
  public interface Server {
    /** Returns whether the request was taken; if not it is counted as dropped. */
    boolean serve(AssembledMad request, MadAddress from);
  }

  /** Stands between QP1 and its users, while faults are injected. */
  public interface Filter {
    /** Returns whether a MAD is to go on at once. If not, {@code carry} makes it go on later. */
    boolean admits(Mad mad, Route route, boolean outbound, Runnable carry);
  }

  final Timers timers;
  final LocalPort port;
  final RandomGenerator random;

  private final List<ManagementQp> queuePairs;
  private final Map<Topic, Server> servers = new HashMap<>();
  private final Map<Long, MadTransaction> transactions = new HashMap<>();
  private final Map<RmppTransferKey, RmppSender> outgoing = new HashMap<>();
  private final MadMemoryBudget budget = new MadMemoryBudget();
  private final RmppReassembler reassembler;

  private BiConsumer<MadAddress, Mad> smps;
  private @Nullable Filter filter;

  public MadService(
      Engine engine, NumberTable<PacketTarget> targets, LocalPort port, RandomGenerator random) {
    this.timers = engine.timers();
    this.random = random;
    this.reassembler = new RmppReassembler(this, budget);
    this.queuePairs =
        List.of(new ManagementQp(0, engine, port, this), new ManagementQp(1, engine, port, this));
    this.port = port;
    this.smps = queuePairs.get(0)::send;
    targets.put(0, queuePairs.get(0));
    targets.put(Mad.GSI_QP, queuePairs.get(Mad.GSI_QP));
  }

  /** Gives the SMPs that are sent here to an InfiniBand node's SMI, in place of the link. */
  public void sendSmpsThrough(BiConsumer<MadAddress, Mad> smi) {
    smps = smi;
  }

  /** The subnet management classes use QP0, and no other class may. */
  public static int queuePairOf(int managementClass) {
    return managementClass == SmpFields.LID_ROUTED || managementClass == SmpFields.DIRECTED_ROUTE
        ? 0
        : Mad.GSI_QP;
  }

  /** Registers a server for all of the topics, or refuses and registers none. */
  public void register(List<Topic> topics, Server server) {
    for (Topic topic : topics) {
      if (servers.containsKey(topic)) {
        throw VerbsErrors.busy(
            "methods has 0x%02x, which another agent, or the device itself, serves for class 0x%02x version %d. Leave it out."
                .formatted(topic.method, topic.managementClass, topic.classVersion));
      }
    }
    topics.forEach(topic -> servers.put(topic, server));
  }

  public void unregister(List<Topic> topics) {
    topics.forEach(servers::remove);
  }

  /** Sends one MAD, once. */
  public void send(MadAddress to, Mad mad) {
    if (queuePairOf(mad.get(Mad.MGMT_CLASS)) == Mad.GSI_QP) {
      ManagementQp general = queuePairs.get(Mad.GSI_QP);
      if (filter == null || filter.admits(mad, to.route(), true, () -> general.send(to, mad))) {
        general.send(to, mad);
      }
    } else {
      smps.accept(to, mad);
    }
  }

  /** Makes one train of the two MADs that were just sent to one address from QP1. */
  void joinLastTwo() {
    queuePairs.get(Mad.GSI_QP).joinLastTwo();
  }

  /** Answers a Get or a Set with its own MAD, as the server has changed it. */
  public void answer(MadAddress to, Mad request, int status) {
    send(to, request.set(Mad.METHOD, Mad.METHOD_GET_RESPONSE).set(Mad.STATUS, status));
  }

  /** Returns whether the MAD meant anything. */
  public boolean receive(Mad mad, MadAddress from) {
    return (filter != null && !filter.admits(mad, from.route(), false, () -> dispatch(mad, from)))
        || dispatch(mad, from);
  }

  public void filter(@Nullable Filter changed) {
    filter = changed;
  }

  private boolean dispatch(Mad mad, MadAddress from) {
    if (mad.get(Mad.BASE_VERSION) != Mad.CURRENT_BASE_VERSION) {
      return false;
    }
    boolean rmpp = Rmpp.isUsedBy(mad.get(Mad.MGMT_CLASS)) && mad.get(Rmpp.ACTIVE) != 0;
    if (rmpp && mad.get(Rmpp.TYPE) != Rmpp.DATA) {
      return onRmppControl(mad, from);
    }
    Server recipient = mad.isResponse() ? transactionOf(mad, from) : servers.get(Topic.of(mad));
    if (recipient == null) {
      refuse(mad, from, rmpp);
      return false;
    }
    if (!rmpp) {
      // The peer repeats its request while a long response is already on its way.
      return (!mad.isResponse() && outgoing.containsKey(RmppTransferKey.of(mad, from).reversed()))
          || recipient.serve(AssembledMad.of(mad), from);
    }
    if (recipient instanceof MadTransaction transaction) {
      transaction.onResponseSegment();
    }
    return reassembler.receive(mad, from, recipient);
  }

  private @Nullable MadTransaction transactionOf(Mad response, MadAddress from) {
    MadTransaction transaction = transactions.get(response.getLong(Mad.TRANSACTION_ID));
    return transaction != null && transaction.isAnsweredBy(response, from) ? transaction : null;
  }

  /** A Get or a Set that nobody serves is answered, so that its sender need not time out. */
  private void refuse(Mad mad, MadAddress from, boolean rmpp) {
    int method = mad.get(Mad.METHOD);
    if (rmpp) {
      reassembler.onUnwanted(mad, from);
    } else if (method == Mad.METHOD_GET || method == Mad.METHOD_SET) {
      boolean directedRoute = mad.get(Mad.MGMT_CLASS) == SmpFields.DIRECTED_ROUTE;
      answer(from, mad, Mad.UNSUPPORTED_ATTRIBUTE | (directedRoute ? 0x8000 : 0));
    }
  }

  private boolean onRmppControl(Mad mad, MadAddress from) {
    RmppTransferKey transfer = RmppTransferKey.of(mad, from);
    RmppSender sender = outgoing.get(transfer.reversed());
    if (sender != null) {
      sender.receive(mad);
      return true;
    }
    // An ACK of segment 0 only turns a double-sided transfer round; a late one is harmless too.
    return mad.get(Rmpp.TYPE) == Rmpp.ACK || reassembler.abort(transfer);
  }

  /** The memory that waiting messages may take. */
  public MadMemoryBudget budget() {
    return budget;
  }

  /** An unpredictable transaction ID that is not in use. */
  long open(MadTransaction transaction) {
    long id;
    do {
      id = port.share().mark(random.nextLong());
    } while (transactions.putIfAbsent(id, transaction) != null);
    return id;
  }

  long open(MadTransaction transaction, long id) {
    if (transactions.putIfAbsent(id, transaction) != null) {
      throw VerbsErrors.invalid(
          "transaction ID 0x%08x still awaits its response. Use another.".formatted((int) id));
    }
    return id;
  }

  void close(long transactionId) {
    transactions.remove(transactionId);
  }

  /** Registers a sender. Returns false if the same transfer is under way already. */
  boolean add(RmppTransferKey transfer, RmppSender sender) {
    return outgoing.putIfAbsent(transfer, sender) == null;
  }

  void remove(RmppTransferKey transfer, RmppSender sender) {
    outgoing.remove(transfer, sender);
  }
}
