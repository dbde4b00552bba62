package io.verbena.interop.peer;

import io.verbena.verbs.Device;
import io.verbena.verbs.MadAgent;
import io.verbena.verbs.MadAgentOptions;
import io.verbena.verbs.MadMessage;
import java.io.IOException;

/** The commands of one management agent, which sends and serves Get. */
final class MadCommands {
  private final Device device;
  private MadAgent agent;

  MadCommands(Device device) {
    this.device = device;
  }

  PeerMessage register(PeerMessage command) {
    MadAgentOptions options = new MadAgentOptions(command.integer("class"), 1);
    agent = device.registerMadAgent(options.oui(command.integer("oui")).methods(MadMessage.GET));
    return PeerMessage.ok();
  }

  PeerMessage request(PeerMessage command) throws IOException {
    MadMessage request =
        new MadMessage(MadMessage.GET, command.integer("attribute"))
            .withData(command.bytes("data"));
    MadMessage response =
        agent.request(VerbsCommands.path(command), request, CmCommands.PATIENCE, 0);
    return PeerMessage.ok().with("data", response.data());
  }

  PeerMessage serve(PeerMessage command) throws IOException {
    MadAgent.Request request = agent.nextRequest(CmCommands.PATIENCE).orElseThrow();
    request.respond(
        new MadMessage(MadMessage.GET_RESPONSE, request.message().attributeId())
            .withData(command.bytes("data")));
    return PeerMessage.ok().with("data", request.message().data());
  }
}
