package io.verbena.sm.smp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.port.DirectedRoute;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.MadPort;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class SmpExchangeTest {
  private final List<byte[]> sent = new ArrayList<>();
  private final List<SmpReply> replies = new ArrayList<>();
  private boolean broken;

  /** A port that never says that a request timed out. */
  private final SmpExchange smps =
      new SmpExchange(
          new MadPort() {
            @Override
            public long guid() {
              return 1;
            }

            @Override
            public void send(byte[] message, MadPeer to, int timeoutMillis) throws IOException {
              if (broken) {
                throw new IOException("unplugged");
              }
              sent.add(message.clone());
            }

            @Override
            public Received receive(int timeoutMillis) {
              return null;
            }

            @Override
            public void close() {}
          });

  private void ask(int agents, int each) {
    for (int port = 1; port <= agents; port++) {
      SmpTarget agent = new SmpTarget(DirectedRoute.LOCAL.then(port));
      for (int i = 0; i < each; i++) {
        smps.get(agent, SmpFields.PORT_INFO, i, replies::add);
      }
    }
  }

  private boolean answer(int index, boolean unanswered) {
    byte[] response = sent.get(index).clone();
    Mad.METHOD.set(response, Mad.METHOD_GET_RESPONSE);
    response[SmpFields.DATA_OFFSET] = (byte) index;
    return smps.receive(new MadPort.Received(response, MadPeer.DIRECTED, unanswered));
  }

  @Test
  void theWindowIsKeptFullButNoAgentGetsMoreThanFour() {
    smps.configure(new SmpExchange.Limits(10, 1000, 3, List.of(0L)));
    ask(1, 30);
    assertThat(sent).hasSize(4);
    ask(5, 30);
    assertThat(sent).hasSize(10);
    answer(0, false);
    assertThat(sent).hasSize(11);
  }

  @Test
  void aLateOrRepeatedResponseIsDropped() {
    smps.configure(new SmpExchange.Limits(10, 1000, 3, List.of(0L)));
    ask(1, 1);
    answer(0, true);
    assertThat(List.of(answer(0, false), answer(1, false), answer(1, false)))
        .containsExactly(false, true, false);
    smps.await();
    assertThat(replies).singleElement().matches(reply -> reply.data()[0] == 1);
  }

  @Test
  void silenceEndsARequestAfterItsRetriesWithEachKey() {
    smps.configure(new SmpExchange.Limits(10, 1, 1, List.of(7L, 8L)));
    ask(1, 1);
    smps.await();
    assertThat(
            sent.stream()
                .filter(smp -> SmpFields.HOP_COUNT.get(smp) == 1)
                .map(SmpFields.M_KEY::getLong))
        .containsExactly(7L, 8L, 7L, 8L);
    assertThat(replies).singleElement().matches(reply -> !reply.answered());
  }

  @Test
  void aDeadAgentDoesNotCostATimeoutForEachOfItsRequests() {
    smps.configure(new SmpExchange.Limits(10, 1, 3, List.of(0L)));
    ask(1, 500);
    smps.await();
    assertThat(replies).hasSize(500).noneMatch(SmpReply::answered);
    assertThat(sent).hasSizeLessThan(25);
  }

  @Test
  void aLinkThatIsDownEndsAllRequestsBeyondItWithoutTheirTimeouts() {
    smps.configure(new SmpExchange.Limits(10, 60_000, 3, List.of(0L)));
    DirectedRoute beyond = DirectedRoute.LOCAL.then(1).then(19);
    SmpTarget silent = new SmpTarget(beyond.then(5));
    smps.get(silent, SmpFields.NODE_INFO, 0, replies::add);
    smps.get(new SmpTarget(beyond), SmpFields.NODE_INFO, 0, replies::add);
    answer(0, true);
    answer(2, true);
    answerCheck(0, 1, PortInfo.ACTIVE);
    answerCheck(1, 19, PortInfo.DOWN);
    smps.await();
    assertThat(replies).hasSize(2).noneMatch(SmpReply::answered);

    sent.clear();
    smps.get(silent, SmpFields.NODE_INFO, 0, replies::add);
    smps.await();
    assertThat(sent).isEmpty();
    smps.get(
        new SmpTarget(DirectedRoute.LOCAL.then(1).then(20)), SmpFields.NODE_INFO, 0, replies::add);
    assertThat(sent).hasSize(1);
    smps.forgetDeadLinks();
    smps.get(silent, SmpFields.NODE_INFO, 0, replies::add);
    assertThat(sent).hasSize(2);
  }

  @Test
  void aRouteWhoseLinksAreUpKeepsItsRetries() {
    smps.configure(new SmpExchange.Limits(10, 60_000, 3, List.of(0L)));
    smps.get(new SmpTarget(DirectedRoute.LOCAL.then(1)), SmpFields.NODE_INFO, 0, replies::add);
    answer(0, true);
    answer(1, true);
    answerCheck(0, 1, PortInfo.INIT);
    assertThat(answer(3, false)).isTrue();
    smps.await();
    assertThat(replies).singleElement().matches(SmpReply::ok);
  }

  /** Answers the latest Get of a PortInfo, which has to be for this port after so many hops. */
  private void answerCheck(int hops, int port, int state) {
    byte[] response =
        sent.stream()
            .filter(smp -> Mad.ATTRIBUTE_ID.get(smp) == SmpFields.PORT_INFO)
            .toList()
            .getLast()
            .clone();
    assertThat(List.of(SmpFields.HOP_COUNT.get(response), Mad.ATTRIBUTE_MODIFIER.get(response)))
        .containsExactly(hops, port);
    Mad.METHOD.set(response, Mad.METHOD_GET_RESPONSE);
    PortInfo.PORT_STATE.at(SmpFields.DATA_OFFSET).set(response, state);
    assertThat(smps.receive(new MadPort.Received(response, MadPeer.DIRECTED, false))).isTrue();
  }

  @Test
  void aBrokenPortFailsTheRequester() {
    broken = true;
    ask(1, 1);
    assertThatThrownBy(smps::await).hasRootCauseMessage("unplugged");
  }
}
