package io.verbena.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.TransportService;
import io.verbena.packet.mad.CmFields;
import io.verbena.packet.mad.CmMessage;
import io.verbena.packet.mad.IpCmHeader;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.sim.ScriptedPeer;
import io.verbena.testing.End;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.ConnectRequest;
import io.verbena.verbs.Device;
import io.verbena.verbs.Endpoint;
import io.verbena.verbs.Listener;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.ServiceListener;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Fuzzes the connection manager and SIDR, as the listener and as the end that connects. */
public final class CmTarget {
  private static final int PORT = 7471;
  private static final long PEER_GUID = 0x0200_0000_0000_0001L;
  private static final InetSocketAddress PEER =
      new InetSocketAddress(ScriptedPeer.ADDRESS.toAddress(), PORT);

  /** What the peer knows of a connection. Its own ID is also its queue pair's number. */
  private record Known(long transactionId, int peerId, int deviceId, int deviceQpn, int psn) {}

  private final Scene scene;
  private final Input input;
  private final CompletionQueue cq;
  private final List<Known> known = new ArrayList<>(List.of(new Known(0, 2, 0, 0, 0)));
  private final List<Mad> sent = new ArrayList<>();
  private final List<QueuePair> queuePairs = new ArrayList<>();
  private final List<AutoCloseable> opened = new ArrayList<>();
  private final List<ConnectRequest> requests = new ArrayList<>();
  private Listener listener;
  private ServiceListener lookups;
  private int lookupId;

  private CmTarget(Scene scene, Input input) throws IOException {
    this.scene = scene;
    this.input = input;
    cq = scene.device.createCompletionQueue(16);
    listen();
    scene.onMad(this::hear);
  }

  public static void fuzzerTestOneInput(byte[] bytes) throws Exception {
    Input input = new Input(bytes);
    try (Scene scene = new Scene(input)) {
      CmTarget target = new CmTarget(scene, input);
      while (input.hasStep()) {
        target.step();
      }
      scene.finish();
      target.checkStillAccepts();
    }
  }

  private void listen() throws IOException {
    listener = scene.device.listen(PORT);
    lookups = scene.device.listenForLookups(PORT);
  }

  private void hear(Mad mad) {
    CmMessage message = CmMessage.of(mad);
    long tid = mad.getLong(Mad.TRANSACTION_ID);
    int id = mad.get(CmFields.LOCAL_COMM_ID);
    if (message == CmMessage.SIDR_REQ) {
      lookupId = mad.get(CmFields.SidrReq.REQUEST_ID);
    } else if (message != null && known.stream().noneMatch(other -> other.deviceId == id)) {
      int peerId = mad.get(CmFields.REMOTE_COMM_ID);
      switch (message) {
        case REQ ->
            known.add(
                new Known(
                    tid,
                    10 + known.size(),
                    id,
                    mad.get(CmFields.Req.LOCAL_QPN),
                    mad.get(CmFields.Req.STARTING_PSN)));
        case REP ->
            known.add(
                new Known(
                    tid,
                    peerId,
                    id,
                    mad.get(CmFields.Rep.LOCAL_QPN),
                    mad.get(CmFields.Rep.STARTING_PSN)));
        default -> {}
      }
    }
  }

  private void step() throws Exception {
    switch (input.below(20)) {
      case 0, 1 -> send(CmMessage.REQ);
      case 2, 3, 4, 5, 6, 7 -> send(input.pick(List.of(CmMessage.values())));
      case 8 -> send(input.flag() ? CmMessage.REP : CmMessage.RTU);
      case 9 -> {
        if (!sent.isEmpty()) {
          scene.send(input.recent(sent));
        }
      }
      case 10 -> sendData();
      case 11, 12, 13 -> Scene.attempt(this::answerRequest);
      case 14 -> Scene.attempt(this::answerLookup);
      case 15, 16 -> connect();
      case 17 -> scene.pause();
      default -> Scene.attempt(this::endSomething);
    }
  }

  private void send(CmMessage message) throws InterruptedException {
    Known about = input.recent(known);
    Mad mad =
        message
            .create(about.transactionId)
            .set(CmFields.LOCAL_COMM_ID, about.peerId)
            .set(CmFields.REMOTE_COMM_ID, about.deviceId);
    List<MadField> fields = new ArrayList<>(message.layout().fields());
    switch (message) {
      case REQ -> {
        fillReq(mad);
        fields.addAll(IpCmHeader.REQ.layout.fields());
      }
      case REP ->
          mad.set(CmFields.Rep.LOCAL_QPN, about.peerId)
              .set(CmFields.Rep.LOCAL_CA_GUID, PEER_GUID)
              .set(CmFields.Rep.RESPONDER_RESOURCES, 4)
              .set(CmFields.Rep.INITIATOR_DEPTH, 4);
      case MRA ->
          mad.set(CmFields.Mra.MESSAGE, input.below(3))
              .set(CmFields.Mra.SERVICE_TIMEOUT, input.below(32));
      case REJ ->
          mad.set(CmFields.Rej.MESSAGE, input.below(3))
              .set(CmFields.Rej.REASON, input.below(36))
              .set(CmFields.Rej.INFO_LENGTH, 8)
              .set(CmFields.Rej.INFO, input.flag() ? input.bytes(1) : guidBytes());
      case DREQ -> mad.set(CmFields.Dreq.REMOTE_QPN, about.deviceQpn);
      case SIDR_REQ ->
          mad.set(CmFields.SidrReq.REQUEST_ID, input.below(4))
              .set(CmFields.SidrReq.SERVICE_ID, IpCmHeader.SIDR_REQ.serviceId(PORT));
      case SIDR_REP ->
          mad.set(CmFields.SidrRep.REQUEST_ID, lookupId)
              .set(CmFields.SidrRep.STATUS, input.below(4));
      case RTU, DREP -> {}
    }
    fields.addAll(List.of(Mad.TRANSACTION_ID, Mad.ATTRIBUTE_ID));
    sent.add(input.damage(mad, fields));
    scene.send(mad);
  }

  private static byte[] guidBytes() {
    return ByteBuffer.allocate(8).putLong(PEER_GUID).array();
  }

  /** From few IDs and queue pairs, so that repeats and stale connections are common. */
  private void fillReq(Mad req) {
    req.set(CmFields.LOCAL_COMM_ID, 2 + input.below(4))
        .set(CmFields.Req.LOCAL_QPN, 2 + input.below(4))
        .set(CmFields.Req.LOCAL_CA_GUID, PEER_GUID)
        .set(CmFields.Req.SERVICE_ID, IpCmHeader.REQ.serviceId(PORT))
        .set(CmFields.Req.RESPONDER_RESOURCES, 4)
        .set(CmFields.Req.INITIATOR_DEPTH, 4)
        .set(CmFields.Req.PATH_MTU, 3)
        .set(CmFields.Req.PKEY, Bth.DEFAULT_PKEY)
        .set(CmFields.Req.MAX_CM_RETRIES, 3)
        .set(CmFields.Req.PRIMARY.hopLimit(), 64)
        .set(CmFields.Req.PRIMARY.ackTimeout(), 14)
        .set(CmFields.Req.PRIMARY.localGid(), ScriptedPeer.ADDRESS.toBytes())
        .set(CmFields.Req.PRIMARY.remoteGid(), End.gidOf(scene.device).toBytes());
  }

  /** A packet stands in for a lost RTU. One that is out of place fails the queue pair. */
  private void sendData() throws InterruptedException {
    Operation operation = input.flag() ? Operation.SEND_LAST : Operation.WRITE_ONLY;
    Known about = input.recent(known);
    scene.send(
        ScriptedPeer.packet(
            TransportService.RC, operation, about.deviceQpn, about.psn, new byte[0]));
  }

  private QueuePair queuePair(Device device) {
    CompletionQueue own = device.equals(scene.device) ? cq : device.createCompletionQueue(4);
    return device
        .defaultDomain()
        .createQueuePair(QueuePairOptions.rc(own, own).sendDepth(1).receiveDepth(1));
  }

  /** Mostly a new one, but the program may also offer one that is in use or closed. */
  private QueuePair someQueuePair() {
    if (queuePairs.isEmpty() || !input.rarely()) {
      queuePairs.add(queuePair(scene.device));
      return queuePairs.getLast();
    }
    return input.recent(queuePairs);
  }

  private ConnectOptions options() {
    return new ConnectOptions()
        .timeout(Duration.ofMillis(input.oneOf(10_000, 50, 1_000)))
        .readsAndAtomics(input.oneOf(4, 1, 16));
  }

  private void answerRequest() throws Exception {
    listener.nextRequest(Duration.ZERO).ifPresent(requests::add);
    if (requests.isEmpty()) {
      return;
    }
    ConnectRequest request = input.recent(requests);
    assertThat(request.privateData()).hasSize(56);
    ConnectOptions options = options();
    switch (input.below(8)) {
      case 5 -> request.reject(new byte[1]);
      case 6 -> scene.start(() -> opened.add(request.accept(options)));
      case 7 -> {} // Left for later.
      default -> {
        QueuePair qp = someQueuePair();
        scene.start(() -> opened.add(request.accept(qp, options)));
      }
    }
  }

  private void answerLookup() throws IOException {
    ServiceListener.Request request = lookups.nextRequest(Duration.ZERO).orElse(null);
    if (request != null && input.flag()) {
      request.reject(request.remoteAddress().getAddress().getAddress());
    } else if (request != null) {
      request.accept(End.datagram(scene.device, 8).qp, Arrays.copyOf(request.privateData(), 136));
    }
  }

  private void connect() throws InterruptedException {
    ConnectOptions options = options();
    switch (input.below(6)) {
      case 4 -> scene.start(() -> opened.add(scene.device.connect(PEER, options)));
      case 5 ->
          scene.start(
              () -> assertThat(scene.device.lookUp(PEER, options).privateData()).hasSize(136));
      default -> {
        QueuePair qp = someQueuePair();
        scene.start(() -> opened.add(scene.device.connect(qp, PEER, options)));
      }
    }
  }

  private void endSomething() throws Exception {
    int choice = input.below(8);
    if (choice == 7) {
      listener.close();
      lookups.close();
      listen();
    } else if (choice < 4 && !opened.isEmpty()) {
      scene.start(input.recent(opened)::close);
    } else if (choice == 4 && !queuePairs.isEmpty()) {
      input.recent(queuePairs).close();
    } else if (!queuePairs.isEmpty()) {
      input.recent(queuePairs).modify(choice == 5 ? QueuePairState.RESET : QueuePairState.ERROR);
    }
  }

  private void checkStillAccepts() throws Exception {
    assertThat(listener.nextRequest(Duration.ZERO)).as("a request that never expired").isEmpty();
    scene.start(
        () ->
            listener
                .nextRequest(Duration.ofSeconds(1))
                .orElseThrow()
                .accept(queuePair(scene.device), new ConnectOptions()));
    InetSocketAddress address = End.addressOf(scene.device, PORT);
    Endpoint endpoint = scene.other.connect(queuePair(scene.other), address, new ConnectOptions());
    assertThat(endpoint.isOpen()).isTrue();
  }
}
