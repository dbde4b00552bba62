package io.verbena.sm.smp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.Smp;
import io.verbena.sm.port.DirectedRoute;
import io.verbena.sm.port.MadAddress;
import io.verbena.sm.port.MadPort;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class SmpExchangeTest {
  private final List<byte[]> sent = new ArrayList<>();
  private final List<Reply> replies = new ArrayList<>();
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
            public void send(byte[] message, MadAddress to, int timeoutMillis) throws IOException {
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
      Agent agent = new Agent(DirectedRoute.LOCAL.then(port));
      for (int i = 0; i < each; i++) {
        smps.get(agent, Smp.PORT_INFO, i, replies::add);
      }
    }
  }

  private boolean answer(int index, boolean unanswered) {
    byte[] response = sent.get(index).clone();
    Mad.METHOD.set(response, Mad.METHOD_GET_RESPONSE);
    response[Smp.DATA_OFFSET] = (byte) index;
    return smps.receive(new MadPort.Received(response, MadAddress.DIRECTED, unanswered));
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
    assertThat(sent.stream().map(Smp.M_KEY::getLong)).containsExactly(7L, 8L, 7L, 8L);
    assertThat(replies).singleElement().matches(reply -> !reply.answered());
  }

  @Test
  void aDeadAgentDoesNotCostATimeoutForEachOfItsRequests() {
    smps.configure(new SmpExchange.Limits(10, 1, 3, List.of(0L)));
    ask(1, 500);
    smps.await();
    assertThat(replies).hasSize(500).noneMatch(Reply::answered);
    assertThat(sent).hasSizeLessThan(25);
  }

  @Test
  void aBrokenPortFailsTheRequester() {
    broken = true;
    ask(1, 1);
    assertThatThrownBy(smps::await).hasRootCauseMessage("unplugged");
  }
}
