package io.verbena.fuzz;

import io.verbena.packet.header.TransportService;
import io.verbena.verbs.QueuePairState;

/** Fuzzes the responder and completer of RC, XRC, UC and UD, while the program makes its calls. */
public final class QueuePairTarget {
  private final Scene scene;
  private final Input input;
  private final Program program;
  private final RequestingPeer requests;
  private final RespondingPeer responses;

  private QueuePairTarget(Scene scene, Input input) {
    this.scene = scene;
    this.input = input;
    program = new Program(scene.device, input);
    TransportService service =
        switch (program.end.qp.type()) {
          case RC -> TransportService.RC;
          case UC -> TransportService.UC;
          case UD -> TransportService.UD;
          case XRC_SEND, XRC_RECEIVE -> TransportService.XRC;
        };
    requests = new RequestingPeer(scene, input, program, service);
    responses = new RespondingPeer(scene, input, program.end.qp.number());
    scene.onPacket(
        packet -> {
          GuardedMemory.checkNotLeaked(packet);
          requests.hear(packet);
          responses.hear(packet);
        });
  }

  public static void fuzzerTestOneInput(byte[] bytes) throws InterruptedException {
    Input input = new Input(bytes);
    try (Scene scene = new Scene(input)) {
      QueuePairTarget target = new QueuePairTarget(scene, input);
      target.connect();
      while (input.hasStep()) {
        target.step();
      }
      scene.finish();
      target.program.finish();
    }
  }

  private void connect() throws InterruptedException {
    program.connect();
    requests.restartAt(program.end.settings.psn);
    responses.restart();
  }

  private void step() throws InterruptedException {
    if (program.end.qp.state() == QueuePairState.ERROR && input.flag()) {
      program.finish();
      connect();
    }
    switch (input.below(20)) {
      case 0, 1, 2, 3, 4, 5 -> requests.request();
      case 6 -> requests.repeat();
      case 7, 8, 9, 10 -> responses.respond();
      case 11, 12 -> Scene.attempt(program::postReceive);
      case 13, 14, 15 -> Scene.attempt(program::postSend);
      case 16 -> Scene.attempt(program::postBind);
      case 17 -> Scene.attempt(program::changeSomething);
      case 18 -> scene.pause();
      default -> {
        if (input.rarely()) {
          connect();
        } else {
          program.poll();
        }
      }
    }
  }
}
