package io.verbena.interop.preload;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.Checkout;
import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.Sandbox;
import org.junit.jupiter.api.Test;

/** A memory checker finds a program's own faults, and none in a program that is sound. */
@InSandbox
class MemoryCheckersTest {
  private static final String SOUND = " received_bytes_are_initialised";
  private static final String FAULTY = " read_past_a_received_block";

  private static void buildWithAddressSanitizer(Sandbox host, String moreSource) {
    host.prepare(
        "echo '%s' >more.c; gcc -fsanitize=address -o checked more.c %s -libverbs; chmod 755 checked"
            .formatted(moreSource, Checkout.MODULE.resolve("src/test/c/preload/memory.c")));
  }

  @Test
  void addressSanitizerRunsWithOptionsOfTheScripts(Sandbox host) {
    buildWithAddressSanitizer(host, "");
    assertThat(host.run("verbena run env ASAN_OPTIONS=detect_leaks=1 ./checked" + SOUND))
        .isEqualTo("passed\n");
    assertThat(host.attempt("verbena run ./checked" + FAULTY).output())
        .contains("heap-buffer-overflow");
  }

  @Test
  void addressSanitizerRunsWithOptionsOfThePrograms(Sandbox host) {
    buildWithAddressSanitizer(host, "const char *__asan_default_options(void) { return \"\"; }");
    assertThat(host.run("verbena run ./checked" + SOUND)).isEqualTo("passed\n");
  }

  @Test
  void valgrindTakesReceivedBytesForInitialised(Sandbox host) {
    assertThat(host.run("verbena run valgrind -q memory" + SOUND)).isEqualTo("passed\n");
    assertThat(host.run("verbena run valgrind -q memory" + FAULTY))
        .contains("Invalid read of size 1");
  }
}
