package io.verbena.interop.preload;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.Sandbox;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The device of {@code verbena run --model connectx}, through the system's libmlx5. */
@InSandbox
class ConnectxTest {
  private static final String RUN = "verbena run --model connectx ";

  private static String assertPasses(Sandbox host, String command) {
    String output = host.run(command);
    assertThat(output.lines()).contains("passed");
    assertThat(output)
        .doesNotContainIgnoringCase("internal error")
        .doesNotContain("daemon has ended");
    return output;
  }

  @Test
  void itsQueuesCanBeDrivenByHand(Sandbox host) {
    for (String name :
        List.of(
            "wqes_of_several_blocks_wrap_round_the_ring",
            "doorbells_that_overwrite_each_other_are_all_served",
            "masked_atomics_are_wqes",
            "resizing_keeps_the_completions_that_wait",
            "a_send_ring_that_was_unmapped_fails_once",
            "a_forked_child_can_post_only_to_its_own_queues",
            "a_sender_can_block_its_own_multicast",
            "a_ring_that_was_unmapped_is_not_written",
            "extended_queues_of_different_kinds_are_polled_side_by_side")) {
      assertPasses(host, RUN + "connectx " + name);
    }
  }

  @Test
  void itsEventsAndMemoryAreThoseOfRxe0(Sandbox host) {
    for (String command :
        List.of(
            "events channel_gives_one_notice_for_each_arming",
            "events solicited_only_waits_for_a_solicited_message",
            "events solicited_only_does_not_narrow_an_earlier_arming",
            "events destroying_a_queue_takes_back_its_unread_notices",
            "events shared_queue_reports_its_limit_once",
            "events receives_posted_in_error_are_flushed",
            "events overrun_is_an_event",
            "memory unmapped_source_fails_locally",
            "memory last_byte_of_a_write_lands_last",
            "memory keys_of_another_context_open_nothing",
            "processes memory_is_reached_without_the_right_to_trace")) {
      assertPasses(host, RUN + command);
    }
  }

  @Test
  void aMalformedWqeGetsItsErrorAndOneSentenceThatNamesTheField(Sandbox host) {
    Map.of(
            "opcode", "opcode is 0x0e",
            "ds", "ds is 1",
            "wqe_index", "wqe_index is 2",
            "qpn", "qpn is 0x",
            "byte_count", "byte_count is 0",
            "inline", "the inline byte_count is 13",
            "doorbell", "the doorbell record is 1002")
        .forEach(
            (field, objection) ->
                assertThat(
                        host.attempt("ulimit -c 0; " + RUN + "connectx malformed_wqe " + field)
                            .output())
                    .containsOnlyOnce("verbena: ")
                    .containsPattern(
                        "(QP 0x\\p{XDigit}{6}) has syndrome 2\nverbena: \\1 is in ERROR: its send WQE 1 is malformed: "
                            + objection));
  }

  @Test
  void aCommandThatItLacksIsExplained(Sandbox host) {
    assertThat(assertPasses(host, RUN + "connectx firmware_answers_queries_and_refuses_the_rest"))
        .contains(
            "DEVX command 0x400 fails with BAD_OP", "DEVX command 0x100 fails with BAD_PARAM");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void seededWqesAndCommandsHarmNothing(int direct, Sandbox host) {
    int seed = Integer.getInteger("verbena.seed", direct);
    String fuzz = "VERBENA_DIRECT_PATH=" + direct + " " + RUN + "connectx-fuzz ";

    assertPasses(host, fuzz + "wqes " + seed + ",2000");
    assertPasses(host, fuzz + "commands " + seed + ",300");
  }

  @Test
  void nicReadsTheLiveDeviceWhichSaysWhatItIs(Sandbox host) {
    assertThat(host.run(RUN + "verbena nic list"))
        .containsPattern("15b3:101d +ConnectX-6 Dx +mlx5_0 ");
    assertThat(host.run(RUN + "verbena nic caps mlx5_0"))
        .containsPattern("atomic.atomic_operations +15 ")
        .containsPattern("general.dct +0 ");
    assertThat(host.run(RUN + "verbena nic counters mlx5_0 --all --json"))
        .contains("port1/local_ack_timeout_err", "port1/port_xmit_data");
    assertThat(host.run(RUN + "sh -c 'cd /sys/class/infiniband/mlx5_0; cat board_id node_desc'"))
        .isEqualTo("VERBENA\nVerbena software ConnectX\n");
    assertThat(host.run(RUN + "ibv_devinfo -v"))
        .containsPattern("GID\\[ +2]:.*:ffff:7f00:0001, RoCE v1")
        .containsPattern("GID\\[ +3]:\\s+::ffff:127.0.0.1, RoCE v2");
    assertThat(host.run("verbena run ibv_devices")).contains("rxe0").doesNotContain("mlx5");
  }

  @Test
  void anUnknownModelIsRefusedByName(Sandbox host) {
    ProcessResult refused = host.attempt("verbena run --model mlx4 true");

    assertThat(refused.status()).isEqualTo(2);
    assertThat(refused.output())
        .contains("There is no model 'mlx4'. The models are rxe and connectx.");
    assertThat(host.attempt("VERBENA_MODEL=mlx4 verbena run ibv_devices").output())
        .contains("VERBENA_MODEL is 'mlx4'");
  }

  @Test
  void aRecordingShowsEachWqeAndCqe(Sandbox host) {
    assertPasses(host, RUN + "--record recording connectx masked_atomics_are_wqes");
    assertPasses(host, RUN + "--record recording events receives_posted_in_error_are_flushed");
    assertPasses(
        host, RUN + "--record recording events solicited_only_waits_for_a_solicited_message");
    host.run("verbena stop");

    assertThat(host.run("verbena trace recording"))
        .containsPattern(
            "SQ WQE 0: ATOMIC_MASKED_FA, ds 4, .*swap_add 0x101, .*mask 0x80, .*data 4 at 0x")
        .containsPattern("CQE 2: REQ, cqn 1, wqe_counter 2, wqe_opcode 0x14, byte_cnt 8")
        .containsPattern("RQ WQE 0: data \\d+ at 0x")
        .containsPattern("CQE 0: RESP_ERR, .*syndrome 0x05 WR_FLUSH_ERR");
  }

  @Test
  void strictChecksWorkOnIt(Sandbox host) {
    assertPasses(
        host, RUN + "--strict-except leaks events channel_gives_one_notice_for_each_arming");
  }

  @Test
  void itHasAnInfiniBandPortOnAFabric(Sandbox host) {
    host.start("verbena fabric up fat-tree:4").awaitOutput("fabric ready");

    assertThat(host.run(RUN + "--node H0 verbena nic selftest"))
        .containsPattern("passed +mlx5: masked atomics of 4 bytes")
        .contains("link     infiniband", " 0 failed");
  }
}
