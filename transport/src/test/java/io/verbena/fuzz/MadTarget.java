package io.verbena.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.mad.MadService;
import io.verbena.packet.mad.CmMessage;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.PmaFields;
import io.verbena.packet.mad.Rmpp;
import io.verbena.packet.mad.VendorMad;
import io.verbena.sim.ScriptedPeer;
import io.verbena.testing.End;
import io.verbena.verbs.MadAgent;
import io.verbena.verbs.MadAgentOptions;
import io.verbena.verbs.MadMessage;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Fuzzes dispatch on QP0 and QP1: agents, transactions, port counters and extensions. */
public final class MadTarget {
  private static final int OUI = 0x025643;
  private static final int[] CLASSES = {
    PmaFields.MGMT_CLASS,
    VendorMad.VERBENA_CLASS,
    0x01,
    0x81,
    0x03,
    0x09,
    0x30,
    CmMessage.MGMT_CLASS
  };
  private static final List<MadField> FIELDS =
      Stream.of(
              Mad.HEADER.fields(),
              Rmpp.LAYOUT.fields(),
              List.of(
                  VendorMad.OUI,
                  VendorMad.EXTENSIONS,
                  PmaFields.PORT_SELECT,
                  PmaFields.COUNTER_SELECT))
          .flatMap(List::stream)
          .toList();

  private record Agent(MadAgent agent, Set<Integer> methods) {}

  private final Scene scene;
  private final Input input;
  private final List<Agent> agents = new ArrayList<>();
  private final List<Mad> heard = new ArrayList<>();
  private final List<End> ends = new ArrayList<>();

  private MadTarget(Scene scene, Input input) {
    this.scene = scene;
    this.input = input;
    scene.onMad(heard::add);
  }

  public static void fuzzerTestOneInput(byte[] bytes) throws Exception {
    Input input = new Input(bytes);
    try (Scene scene = new Scene(input)) {
      MadTarget target = new MadTarget(scene, input);
      while (input.hasStep()) {
        target.step();
      }
      scene.finish();
      target.checkStillServes();
    }
  }

  private void step() throws InterruptedException {
    int choice = input.below(16);
    switch (choice) {
      case 0, 1, 2, 3 -> scene.send(input.damage(request(), FIELDS));
      case 4, 5, 6 -> answer();
      case 7, 8 -> Scene.attempt(this::register);
      case 9 -> scene.pause();
      case 10 -> Scene.attempt(this::askForExtensions);
      default -> {
        if (!agents.isEmpty()) {
          Scene.attempt(() -> use(input.recent(agents), choice));
        }
      }
    }
  }

  private Mad request() {
    int managementClass = input.oneOf(CLASSES);
    int oui = managementClass == VendorMad.VERBENA_CLASS ? VendorMad.VERBENA_OUI : OUI;
    int attribute =
        input.oneOf(
            PmaFields.PORT_COUNTERS,
            PmaFields.PORT_COUNTERS_EXTENDED,
            PmaFields.CLASS_PORT_INFO,
            VendorMad.EXTENSIONS_ATTRIBUTE);
    return new MadService.Topic(managementClass, 1, oui, method())
        .create()
        .set(Mad.TRANSACTION_ID, input.below(4))
        .set(Mad.ATTRIBUTE_ID, attribute)
        .set(PmaFields.PORT_SELECT, 1)
        .set(PmaFields.COUNTER_SELECT, input.edge());
  }

  private int method() {
    return input.oneOf(Mad.METHOD_GET, Mad.METHOD_SET, Mad.METHOD_SEND, 0x05, 0x12);
  }

  private void answer() throws InterruptedException {
    if (!heard.isEmpty()) {
      Mad mad = input.recent(heard).copy();
      int method =
          input.oneOf(
              Mad.METHOD_GET_RESPONSE, mad.get(Mad.METHOD) ^ Mad.RESPONSE, Mad.METHOD_TRAP_REPRESS);
      scene.send(input.damage(mad.set(Mad.METHOD, method), FIELDS));
    }
  }

  private void register() {
    int managementClass = input.oneOf(CLASSES);
    MadAgentOptions options = new MadAgentOptions(managementClass, 1);
    if (VendorMad.hasOui(managementClass)) {
      options.oui(OUI);
    }
    if (!input.rarely()) {
      options.methods(method(), method());
    }
    agents.add(new Agent(scene.device.registerMadAgent(options), options.methods()));
  }

  /** An RC queue pair asks by itself as it connects, and stops asking when it is closed. */
  private void askForExtensions() {
    if (ends.size() < 2) {
      ends.add(new End(scene.device, 8, options -> options.sendDepth(1).receiveDepth(1)));
      ends.getLast().connectTo(Scene.PEER, ScriptedPeer.QPN, 0);
    } else {
      ends.removeFirst().qp.close();
    }
  }

  private void use(Agent own, int choice) throws Exception {
    MadAgent agent = own.agent;
    MadMessage message = new MadMessage(method(), 1).withData(new byte[input.oneOf(0, 200, 500)]);
    if (choice <= 12) {
      int retries = input.below(3);
      scene.start(
          () -> {
            int method =
                agent.request(Scene.PEER, message, Duration.ofMillis(50), retries).method();
            Scene.check(
                method >= Mad.RESPONSE || method == Mad.METHOD_TRAP_REPRESS,
                "A request was taken for a response.");
          });
    } else if (choice <= 14) {
      MadAgent.Request request = agent.nextRequest(Duration.ZERO).orElse(null);
      if (request != null) {
        assertThat(own.methods).contains(request.message().method());
        MadMessage response = new MadMessage(MadMessage.GET_RESPONSE, 1).withData(message.data());
        scene.start(() -> request.respond(response));
      }
    } else if (input.flag()) {
      agent.close();
    } else {
      scene.start(() -> agent.send(Scene.PEER, message));
    }
  }

  private void checkStillServes() throws IOException {
    MadMessage response =
        scene
            .other
            .registerMadAgent(new MadAgentOptions(PmaFields.MGMT_CLASS, PmaFields.CLASS_VERSION))
            .request(
                scene.pathToDevice(),
                new MadMessage(MadMessage.GET, PmaFields.CLASS_PORT_INFO),
                Duration.ofSeconds(1),
                0);
    assertThat(response.status()).isZero();
  }
}
