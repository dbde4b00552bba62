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

  Message register(Message command) {
    MadAgentOptions options = new MadAgentOptions(command.integer("class"), 1);
    agent = device.registerMadAgent(options.oui(command.integer("oui")).methods(MadMessage.GET));
    return Message.ok();
  }

  Message request(Message command) throws IOException {
    MadMessage request =
        new MadMessage(MadMessage.GET, command.integer("attribute"))
            .withData(command.bytes("data"));
    MadMessage response =
        agent.request(VerbsCommands.path(command), request, CmCommands.PATIENCE, 0);
    return Message.ok().with("data", response.data());
  }

  Message serve(Message command) throws IOException {
    MadAgent.Request request = agent.nextRequest(CmCommands.PATIENCE).orElseThrow();
    request.respond(
        new MadMessage(MadMessage.GET_RESPONSE, request.message().attributeId())
            .withData(command.bytes("data")));
    return Message.ok().with("data", request.message().data());
  }
}
