package io.verbena.fuzz;

import io.verbena.mad.MadService;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.Rmpp;
import io.verbena.packet.mad.VendorMad;
import io.verbena.verbs.Device;
import io.verbena.verbs.MadAgent;
import io.verbena.verbs.MadAgentOptions;
import io.verbena.verbs.MadMessage;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Fuzzes RMPP both ways. Each data byte is the number of its segment, so whatever arrives, in
 * whatever order, a byte out of place shows.
 */
public final class RmppTarget {
  private static final int OUI = 0x025643;
  private static final int SEGMENT_PAYLOAD = Mad.LENGTH - Rmpp.END;
  private static final List<MadField> FIELDS =
      Stream.concat(Rmpp.LAYOUT.fields().stream(), Stream.of(Mad.METHOD, Mad.TRANSACTION_ID))
          .toList();

  /** A transfer of the peer's. */
  private static final class Transfer {
    Mad header;
    int segments;
    int pad;
    int next = 1;
  }

  private final Scene scene;
  private final Input input;
  private final int managementClass;
  private final MadField data;
  private final List<Transfer> transfers = new ArrayList<>();
  private final List<Mad> heard = new ArrayList<>();
  private MadAgent agent;

  private RmppTarget(Scene scene, Input input) {
    this.scene = scene;
    this.input = input;
    managementClass = input.oneOf(0x03, 0x30, 0x06);
    data = Mad.range(Rmpp.dataOffset(managementClass), Mad.LENGTH);
    agent = register(scene.device);
    scene.onMad(this::hear);
  }

  public static void fuzzerTestOneInput(byte[] bytes) throws Exception {
    Input input = new Input(bytes);
    try (Scene scene = new Scene(input)) {
      RmppTarget target = new RmppTarget(scene, input);
      while (input.hasStep()) {
        target.step();
      }
      scene.finish();
      target.checkStillReceives();
    }
  }

  private MadAgent register(Device device) {
    MadAgentOptions options =
        new MadAgentOptions(managementClass, 1).methods(Mad.METHOD_GET, Mad.METHOD_SEND);
    return device.registerMadAgent(VendorMad.hasOui(managementClass) ? options.oui(OUI) : options);
  }

  private void hear(Mad mad) {
    boolean active = mad.get(Rmpp.ACTIVE) != 0;
    if (active && mad.get(Rmpp.TYPE) == Rmpp.DATA) {
      Scene.check(
          mad.getBytes(data)[0] == (byte) mad.get(Rmpp.SEGMENT), "A segment has another's data.");
    }
    if (!active || mad.get(Rmpp.TYPE) == Rmpp.DATA) {
      heard.add(mad);
    }
  }

  private void step() throws Exception {
    switch (input.below(16)) {
      case 0, 1 -> begin(topic().create().set(Mad.TRANSACTION_ID, input.below(4)));
      case 2 -> {
        if (!heard.isEmpty()) {
          begin(reversed(input.recent(heard)));
        }
      }
      case 3, 4, 5, 6 -> {
        if (!transfers.isEmpty()) {
          proceed(input.recent(transfers));
        }
      }
      case 7, 8, 9, 10 -> control();
      case 11, 12 -> call();
      case 13 -> serve();
      case 14 -> scene.pause();
      default -> {
        if (input.rarely()) {
          agent.close();
          agent = register(scene.device);
        } else {
          send(topic().create().set(Mad.TRANSACTION_ID, input.below(4)));
        }
      }
    }
  }

  private MadService.Topic topic() {
    return new MadService.Topic(managementClass, 1, OUI, Mad.METHOD_GET);
  }

  private static Mad reversed(Mad mad) {
    return mad.copy().set(Mad.METHOD, mad.get(Mad.METHOD) ^ Mad.RESPONSE);
  }

  private void begin(Mad header) throws InterruptedException {
    Transfer transfer = new Transfer();
    transfer.header = header;
    transfer.segments = input.oneOf(1, 2, 3, 5, 8, 65, 67);
    transfer.pad = input.below(data.bytes() + 1);
    transfers.add(transfer);
    proceed(transfer);
  }

  private void proceed(Transfer transfer) throws InterruptedException {
    transfer.next = Math.max(1, transfer.next + input.oneOf(0, 0, 0, 0, 0, 1, -1, -2, 62, -64));
    for (int count = input.rarely() ? 64 : 1 + input.below(3); count > 0; count--) {
      int number = Math.min(transfer.next++, transfer.segments);
      int counted = number == 1 ? transfer.segments : number == transfer.segments ? 1 : 0;
      send(
          rmpp(transfer.header, Rmpp.DATA, number)
              .set(Rmpp.FIRST, number == 1 ? 1 : 0)
              .set(Rmpp.LAST, number == transfer.segments ? 1 : 0)
              .set(Rmpp.LENGTH_OR_WINDOW, Math.max(0, counted * SEGMENT_PAYLOAD - transfer.pad)));
      if (number == transfer.segments) {
        break;
      }
    }
  }

  private void control() throws InterruptedException {
    if (input.rarely() && !transfers.isEmpty()) {
      send(rmpp(input.recent(transfers).header, input.oneOf(Rmpp.ABORT, Rmpp.STOP), 0));
    } else if (!heard.isEmpty()) {
      Mad segment = input.recent(heard);
      int number = segment.get(Rmpp.SEGMENT);
      int type = input.rarely() ? input.below(6) : Rmpp.ACK;
      send(
          rmpp(reversed(segment), type, number)
              .set(Rmpp.LENGTH_OR_WINDOW, number + input.oneOf(1, 0, 2, 8, 1000)));
    }
  }

  private static Mad rmpp(Mad like, int type, int segment) {
    return like.copy()
        .set(Mad.range(Mad.HEADER_LENGTH, Rmpp.END), new byte[0])
        .set(Rmpp.VERSION, Rmpp.CURRENT_VERSION)
        .set(Rmpp.TYPE, type)
        .set(Rmpp.ACTIVE, 1)
        .set(Rmpp.SEGMENT, segment);
  }

  private void send(Mad mad) throws InterruptedException {
    input.damage(mad, FIELDS);
    byte[] bytes = new byte[data.bytes()];
    Arrays.fill(bytes, (byte) mad.get(Rmpp.SEGMENT));
    scene.send(mad.set(data, bytes));
  }

  private void call() throws InterruptedException {
    MadAgent caller = agent;
    int length = length();
    int retries = input.below(3);
    if (input.flag()) {
      scene.start(() -> caller.send(Scene.PEER, message(MadMessage.SEND, length)));
    } else {
      MadMessage request = message(MadMessage.GET, length);
      scene.start(() -> check(caller.request(Scene.PEER, request, Duration.ofMillis(50), retries)));
    }
  }

  private void serve() throws Exception {
    MadAgent.Request request = agent.nextRequest(Duration.ZERO).orElse(null);
    if (request != null) {
      check(request.message());
      MadMessage response = message(MadMessage.GET_RESPONSE, length());
      scene.start(() -> request.respond(response));
    }
  }

  private int length() {
    return input.oneOf(1, data.bytes(), data.bytes() + 1, 3 * data.bytes(), 2000);
  }

  private MadMessage message(int method, int length) {
    return new MadMessage(method, 1).withData(numbered(length)).withRmpp(length != data.bytes());
  }

  private byte[] numbered(int length) {
    byte[] bytes = new byte[length];
    for (int at = 0; at < length; at += data.bytes()) {
      Arrays.fill(bytes, at, Math.min(length, at + data.bytes()), (byte) (at / data.bytes() + 1));
    }
    return bytes;
  }

  private void check(MadMessage message) {
    byte[] bytes = message.data();
    Scene.check(
        !message.isRmpp() || Arrays.equals(bytes, numbered(bytes.length)),
        "A message was put together wrongly.");
  }

  private void checkStillReceives() throws IOException {
    Optional<MadAgent.Request> left = agent.nextRequest(Duration.ZERO);
    while (left.isPresent()) {
      check(left.get().message());
      left = agent.nextRequest(Duration.ZERO);
    }
    register(scene.other).send(scene.pathToDevice(), message(MadMessage.SEND, 300));
    byte[] arrived = agent.nextRequest(Duration.ZERO).orElseThrow().message().data();
    Scene.check(Arrays.equals(arrived, numbered(300)), "The bystander's transfer was spoiled.");
  }
}
