package io.verbena.shim.program;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class ExplanationsTest {
  private static ClientProcess program() {
    return new OwnProcess().open(0, -1, -1);
  }

  private static List<String> distinctCauses(int count) {
    return IntStream.rangeClosed(1, count).mapToObj("x"::repeat).toList();
  }

  @Test
  void eachProgramHearsOfEachCauseOnceWhateverItsNumbers() {
    ClientProcess program = program();
    assertThat(program.untold(List.of("QP 0x00ab12 has 5", "QP 0xffff00 has 70", "CQ is full")))
        .containsExactly("QP 0x00ab12 has 5", "CQ is full");
    assertThat(program.untold(List.of("CQ is full"))).isEmpty();
    assertThat(program().untold(List.of("CQ is full"))).containsExactly("CQ is full");
  }

  @Test
  void repeatsThatWaitDoNotCrowdOutAnotherCause() {
    PendingExplanations notes = new PendingExplanations(() -> {});
    IntStream.range(0, 100).forEach(number -> notes.add("QP " + number + " failed"));
    notes.add("CQ is full");
    assertThat(notes.take()).containsExactly("QP 0 failed", "CQ is full");
    assertThat(notes.take()).isEmpty();
  }

  @Test
  void whatIsRememberedIsBounded() {
    PendingExplanations notes = new PendingExplanations(() -> {});
    distinctCauses(100).forEach(notes::add);
    assertThat(notes.take()).hasSize(8);
    assertThat(program().untold(distinctCauses(1000))).hasSize(256);
  }

  @Test
  void aQuietRefusalPrintsNothing() {
    assertThat(ClientProcess.lines(List.of("", "Why."))).isEqualTo("verbena: Why.\n");
  }
}
