package io.verbena.interop.preload;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.Sandbox;
import java.util.List;
import org.junit.jupiter.api.Test;

/** `verbena run --strict` on small programs that each have one mistake, and on correct ones. */
@InSandbox
class StrictTest {
  private static final String NUMBER = "0x\\p{XDigit}+";

  private static String normalised(String output) {
    return output.replaceAll(NUMBER, "X").replaceAll("\\[\\d+]", "[N]");
  }

  /** The program passes by itself, and so the status is the checks'. */
  private static void assertReports(Sandbox host, String mistake, String report) {
    ProcessResult result = host.attempt("verbena run --strict luck " + mistake);

    assertThat(normalised(result.output()))
        .contains("passed\n", "verbena: strict " + report, "luck failed, with 1 report.")
        .doesNotContain("(leaks)");
    assertThat(result.status()).as(result.output()).isEqualTo(66);
  }

  @Test
  void eachMistakeFailsAProgramThatPassesWithoutTheChecks(Sandbox host) {
    assertReports(
        host,
        "lkey_as_rkey",
        "(keys): luck[N]: ibv_post_send at the peer: A WRITE from QP X at 127.0.0.1 to QP X gave the lkey of the region of 262144 bytes at X (lkey X) as its rkey.");
    assertReports(
        host, "rkey_as_lkey", "(keys): luck[N]: ibv_post_recv: A receive on QP X gave the rkey of");
    assertReports(
        host,
        "change_at_once",
        "(buffer): luck[N]: ibv_post_send: The 5000 bytes at X of a SEND on QP X (wr_id X, lkey X) changed before");
    assertReports(
        host, "change_late", "(buffer): luck[N]: ibv_post_send: The 100 bytes at X of a WRITE");
    assertReports(
        host,
        "too_many_sends",
        "(cq): luck[N]: ibv_post_send on QP X: CQ 0 (cqe 4) is too small for 0 posted receives");
    assertReports(
        host,
        "too_many_receives",
        "(cq): luck[N]: ibv_post_send on QP X: CQ 0 (cqe 4) is too small for 11 posted receives");
    assertReports(
        host,
        "write_to_unmapped",
        "(unmapped): luck[N]: ibv_post_send at the peer: A WRITE from QP X at 127.0.0.1 to QP X names 4096 bytes at X that were unmapped");
    assertReports(
        host, "send_from_unmapped", "(unmapped): luck[N]: ibv_post_send: A request on QP X names");
    assertReports(
        host, "send_nothing", "(no-rdma): luck[N]: ibv_post_send: No queue pair of the job");

    assertThat(
            host.run(
                "set -e; for mistake in lkey_as_rkey change_late too_many_sends; do verbena run luck $mistake; done"))
        .doesNotContain("strict");
  }

  @Test
  void aReportFailsTheJobHoweverItsProcessWasStarted(Sandbox host) {
    ProcessResult hidden =
        host.attempt("verbena run --strict sh -c 'luck change_late >/dev/null 2>&1; true'");
    ProcessResult unsupervised = host.attempt("eval \"$(verbena env --strict)\"; luck change_late");

    for (ProcessResult result : List.of(hidden, unsupervised)) {
      assertThat(result.output()).containsOnlyOnce("strict (buffer): luck[");
      assertThat(result.status()).isEqualTo(66);
    }
    assertThat(host.run("verbena run --strict-except 'cq, Buffer' luck change_late"))
        .isEqualTo("passed\n");
    assertThat(host.attempt("verbena run --strict-except key true").output())
        .contains("There is no check 'key'.");
    assertThat(host.attempt("verbena run --strict true").output())
        .contains("No process of the job on this host used a device");
    assertThat(host.attempt("verbena run --strict sh -c 'exit 7'"))
        .isEqualTo(new ProcessResult(7, ""));
    assertThat(
            host.run(
                "timeout --foreground --preserve-status 0.2 verbena run --strict sleep 60; echo $?"))
        .isEqualTo("143\n");
    assertThat(host.run("verbena run --strict verbena run --strict luck reuse_correctly"))
        .isEqualTo("passed\n");
  }

  @Test
  void leaksAreListedAndFailNothing(Sandbox host) {
    for (String start : List.of("verbena run --strict", "eval \"$(verbena env --strict)\";")) {
      assertThat(normalised(host.run(start + " luck free_nothing")))
          .contains(
              "strict (leaks): luck[N]: ibv_destroy_qp was never called for 2 queue pairs: QP X, QP X.",
              "rdma_destroy_id was never called for 1 rdma_cm ID.",
              "ibv_destroy_cq was never called for 1 completion queue: CQ 0 (cqe 60).",
              "ibv_dereg_mr was never called for 2 regions: 262144 bytes at X (lkey X), 262144",
              "ibv_dealloc_pd was never called for 1 protection domain.");
    }
  }

  @Test
  void correctProgramsPass(Sandbox host) {
    assertThat(
            host.run(
                "verbena run --strict luck reuse_correctly && verbena run --strict luck be_correct"))
        .isEqualTo("passed\npassed\n");

    for (String program :
        List.of(
            "ibv_rc_pingpong -g 1 -c -t -r 20 -n 100 -p 18515",
            "ibv_srq_pingpong -g 1 -n 200 -p 18515",
            "ibv_ud_pingpong -g 1 -n 200 -p 18515",
            "ib_send_bw -x 1 -F -b -s 4096 -n 600",
            "ib_read_bw -x 1 -F -s 4096 -n 300")) {
      host.run(
          """
          set -e
          verbena run --strict %1$s &
          until ss -Hltn sport = :18515 | grep -q . || ! kill -0 $!; do sleep 0.02; done
          verbena run --strict %1$s 127.0.0.1
          wait $!
          """
              .formatted(program));
    }
  }
}
