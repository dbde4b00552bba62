package io.verbena.mad;

import io.verbena.link.RocePort;
import io.verbena.link.Route;
import io.verbena.packet.mad.EchoMad;
import io.verbena.packet.mad.Mad;
import io.verbena.verbs.Gid;
import java.util.List;

/** Answers {@code verbena doctor} with one MAD, which is never longer than its probe. */
public final class EchoResponder {
  private static final MadService.Topic TOPIC = MadService.Topic.of(EchoMad.request());

  private EchoResponder() {}

  public static void register(MadService service, RocePort port) {
    service.register(
        List.of(TOPIC),
        (request, from) -> {
          service.answer(from, request.header(), fillIn(request, from.route(), port));
          return true;
        });
  }

  /** Turns a probe into its answer, and returns the status. */
  private static int fillIn(AssembledMad request, Route back, RocePort port) {
    Mad mad = request.header();
    if (request.rmpp() || mad.get(Mad.ATTRIBUTE_ID) != EchoMad.ATTRIBUTE) {
      return Mad.UNSUPPORTED_ATTRIBUTE;
    }

    // The answer says only whether the probe was redirected: an address behind a NAT is private.
    boolean redirected =
        !Gid.of(mad.getBytes(EchoMad.DESTINATION)).equals(back.source())
            || mad.get(EchoMad.DESTINATION_PORT) != port.udpPort();
    mad.set(EchoMad.REDIRECTED, redirected ? 1 : 0)
        .set(EchoMad.SOURCE, back.destination().toBytes())
        .set(EchoMad.SOURCE_PORT, back.udpPort())
        .set(EchoMad.ACTIVE_MTU, port.mtuOf(back.gidIndex()))
        .set(EchoMad.RECEIVE_BUFFER, port.receiveBufferBytes());
    return 0;
  }
}
