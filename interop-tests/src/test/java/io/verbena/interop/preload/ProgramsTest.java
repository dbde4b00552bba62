package io.verbena.interop.preload;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.Sandbox;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The cases in which the C program is its own judge. */
@InSandbox
class ProgramsTest {
  private static void assertPasses(Sandbox host, String command) {
    assertThat(host.run("verbena run " + command))
        .endsWith("passed\n")
        .doesNotContain("Internal error", "daemon has ended");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "forked_child_registers_its_own_memory",
        "so_does_one_that_ran_no_fork_handlers",
        "child_outlives_the_parent_that_opened",
        "child_of_vfork_leaves_the_parent_as_it_was",
        "duplicates_are_the_device",
        "number_that_is_reused_is_not_the_device",
        "threads_share_a_context_while_one_forks",
        "starting_the_daemon_makes_no_child",
        "memory_is_reached_without_the_right_to_trace"
      })
  void processes(String name, Sandbox host) {
    assertPasses(host, "processes " + name);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "channel_gives_one_notice_for_each_arming",
        "solicited_only_waits_for_a_solicited_message",
        "solicited_only_does_not_narrow_an_earlier_arming",
        "arming_after_an_empty_poll_notices_what_came_between",
        "solicited_only_passes_over_a_plain_completion_that_came_between",
        "destroying_a_queue_takes_back_its_unread_notices",
        "shared_queue_reports_its_limit_once",
        "shared_queue_keeps_its_receives_when_resized",
        "receives_posted_in_error_are_flushed",
        "poll_returns_what_came_while_it_gave_way",
        "overrun_is_an_event"
      })
  void events(String name, Sandbox host) {
    assertPasses(host, "events " + name);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "unmapped_source_fails_locally",
        "unmapped_target_fails_remotely",
        "registration_heeds_the_pages",
        "failed_compare_writes_nothing",
        "last_byte_of_a_write_lands_last",
        "writes_before_a_protected_page_succeed",
        "handles_of_another_context_name_nothing",
        "keys_of_another_context_open_nothing"
      })
  void memory(String name, Sandbox host) {
    assertPasses(host, "memory " + name);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "refusals_carry_their_reasons",
        "destroying_a_listener_refuses_its_unread_requests",
        "neglected_listener_holds_only_so_many_requests",
        "disconnect_before_the_confirmation_is_heard",
        "peer_of_a_killed_program_sees_a_disconnect",
        "unread_events_move_with_their_identifier",
        "identifier_of_another_channel_is_refused",
        "unread_failures_do_not_pile_up",
        "written_events_come_back_in_order",
        "reader_can_be_cancelled",
        "channel_can_be_closed_under_its_reader"
      })
  void connections(String name, Sandbox host) {
    assertPasses(host, "connections " + name);
  }

  @Test
  void onlyARefusalWithNoReasonOfItsOwnIsExplained(Sandbox host) {
    assertThat(host.run("verbena run connections refusals_carry_their_reasons"))
        .contains("nothing listens")
        .doesNotContain("its program said no");
    assertThat(
            host.run("verbena run connections destroying_a_listener_refuses_its_unread_requests"))
        .contains("its program said no");
  }

  /** The cases share a daemon. */
  @Test
  void verbs(Sandbox host) {
    for (String name :
        List.of(
            "inline_list_is_sent_whole_or_refused",
            "gather_list_has_the_length_of_its_entries",
            "inline_read_is_a_protection_error",
            "query_gives_the_present_psns_and_the_routes_hop_limit",
            "library_answers_as_on_a_kernel",
            "reset_removes_only_that_queue_pairs_completions",
            "parent_domain_shares_protection_and_holds_its_parts",
            "timestamps_lie_between_the_post_and_the_poll",
            "bind_after_a_failed_one_is_flushed_until_reconnected",
            "completions_have_rxes_flags")) {
      assertPasses(host, "verbs " + name);
    }
    assertPasses(host, "verbs ucxs_placeholder_read_completes_after_earlier_writes");
    assertThat(host.run("verbena run verbs datagram_above_the_mtu_is_dropped_with_no_error"))
        .contains("dropped a message: a datagram of 4097 bytes");
  }

  @Test
  void xrc(Sandbox host) {
    for (String name :
        List.of(
            "each_request_of_a_list_reaches_the_queue_that_it_names",
            "built_requests_take_the_number_before_or_after_their_data",
            "processes_share_a_domain_and_its_receiver_by_a_file")) {
      assertPasses(host, "xrc " + name);
    }
  }

  @Test
  void regions(Sandbox host) {
    for (String name :
        List.of(
            "key_on_demand_follows_what_is_mapped",
            "implicit_key_reaches_only_what_the_process_can",
            "so_does_that_of_an_undumpable_process",
            "advice_faults_pages_in",
            "reregistration_changes_pages_rights_and_domain",
            "reregistration_of_rights_revives_no_unmapped_page",
            "persistent_flush_writes_a_file_back")) {
      assertPasses(host, "regions " + name);
    }
  }

  @Test
  void execFreesAllThatTheOldProgramHad(Sandbox host) {
    Sandbox.Script program = host.start("verbena run processes exec_with_objects");
    program.awaitOutput("ready");
    assertThat(host.run("verbena status")).containsOnlyOnce(" exe").doesNotContain("RTS");
    program.finish();
  }
}
