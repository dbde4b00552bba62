package io.verbena.interop.peer;

import io.verbena.verbs.AddressHandle;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.DatagramService;
import io.verbena.verbs.Device;
import io.verbena.verbs.Gid;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.ServiceListener;
import io.verbena.verbs.WorkCompletion;
import java.io.IOException;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.Map;

/** The commands for UD queue pairs: sending, groups, and look-ups of a service. */
final class DatagramCommands {
  private final Device device;
  private final VerbsCommands verbs;
  private final Map<Integer, ServiceListener> listeners = new HashMap<>();

  DatagramCommands(Device device, VerbsCommands verbs) {
    this.device = device;
    this.verbs = verbs;
  }

  PeerMessage open(PeerMessage command) {
    QueuePair queuePair = verbs.queuePair(command);
    queuePair.modify(
        QueuePairState.INIT,
        Attribute.PKEY_INDEX.is(0),
        Attribute.PORT.is(1),
        Attribute.QKEY.is(command.integer("qkey")));
    queuePair.modify(QueuePairState.RTR);
    queuePair.modify(QueuePairState.RTS, Attribute.SQ_PSN.is(0));
    return PeerMessage.ok();
  }

  PeerMessage post(PeerMessage command) {
    return send(command, VerbsCommands.path(command), command.integer("peer_qpn"));
  }

  PeerMessage postReply(PeerMessage command) {
    WorkCompletion received = verbs.lastCompletion(command);
    return send(command, received.replyPath(), received.sourceQueuePairNumber());
  }

  private PeerMessage send(PeerMessage command, AddressVector path, int queuePairNumber) {
    AddressHandle handle = device.defaultDomain().createAddressHandle(path);
    return verbs.post(
        command, verbs.request(command).to(handle, queuePairNumber, command.integer("qkey")));
  }

  PeerMessage attach(PeerMessage command) {
    verbs.queuePair(command).attachMulticast(Gid.of(InetAddress.ofLiteral(command.text("group"))));
    return PeerMessage.ok();
  }

  PeerMessage listen(PeerMessage command) throws IOException {
    listeners.put(command.integer("port"), device.listenForLookups(command.integer("port")));
    return PeerMessage.ok();
  }

  PeerMessage acceptLookup(PeerMessage command) throws IOException {
    ServiceListener.Request request =
        listeners.get(command.integer("port")).nextRequest(CmCommands.PATIENCE).orElseThrow();
    request.accept(verbs.queuePair(command), new byte[0]);
    return PeerMessage.ok().with("address", request.remoteAddress().getAddress().getHostAddress());
  }

  PeerMessage lookUp(PeerMessage command) throws IOException {
    DatagramService found =
        device.lookUp(
            CmCommands.remote(command), new ConnectOptions().timeout(CmCommands.PATIENCE));
    return PeerMessage.ok()
        .with("address", found.path().destination().toAddress().getHostAddress())
        .with("qpn", found.queuePairNumber())
        .with("qkey", found.qkey());
  }
}
