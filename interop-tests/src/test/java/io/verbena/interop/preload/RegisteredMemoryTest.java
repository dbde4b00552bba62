package io.verbena.interop.preload;

import static org.assertj.core.api.SoftAssertions.assertSoftly;

import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.Sandbox;
import org.junit.jupiter.api.Test;

/** What becomes of a region whose pages go away, or are slow to come. */
@InSandbox
class RegisteredMemoryTest {
  private static final String EXPLANATION = "was unmapped or freed while it was registered";

  /** The cases share a daemon. They run as root, whom every kernel allows a userfaultfd. */
  private static void assertAllPass(Sandbox host, String program, String told, String... cases) {
    assertSoftly(
        softly -> {
          for (String name : cases) {
            softly
                .assertThat(host.attemptAs(0, "verbena run " + program + " " + name).output())
                .as(name)
                .contains(told)
                .doesNotContainIgnoringCase("internal error")
                .endsWith("passed\n");
          }
        });
  }

  @Test
  void aKeyDoesNotReachWhatIsMappedLater(Sandbox host) {
    assertAllPass(
        host,
        "keys",
        EXPLANATION,
        "munmap_of_all",
        "munmap_of_a_part",
        "mmap_over_it",
        "mremap_away_and_over",
        "shmdt_of_a_segment",
        "sbrk_downwards",
        "window_on_an_unmapped_region",
        "many_munmaps_with_no_traffic",
        "munmap_that_waits_for_another_thread",
        "remapping_under_a_stream_of_writes");
  }

  @Test
  void aKeyDoesNotReachWhatIsAllocatedLater(Sandbox host) {
    assertAllPass(
        host,
        "keys",
        EXPLANATION,
        "free_of_a_large_block",
        "realloc_that_shrinks_and_then_moves",
        "main_heap_that_shrinks",
        "malloc_trim_of_the_main_heap",
        "arena_of_a_thread_that_shrinks");
  }

  @Test
  void aKeyLastsAsLongAsItsPages(Sandbox host) {
    assertAllPass(
        host,
        "keys",
        "",
        "small_block_that_keeps_its_pages",
        "munmap_in_a_child",
        "calls_that_fail");
  }

  @Test
  void aWithheldPageHoldsUpOnlyTheOperationThatNeedsIt(Sandbox host) {
    assertAllPass(
        host,
        "pages",
        "",
        "write_target",
        "send_target",
        "atomic_target",
        "read_source",
        "read_sink",
        "atomic_result",
        "local_source",
        "discarding_under_a_stream_of_writes");
  }
}
