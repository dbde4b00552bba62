package io.verbena.interop.preload;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.Sandbox;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What one program, or another user, cannot do to the daemon's other programs. */
@InSandbox
class IsolationTest {
  private static final int STRANGER = 65533;

  /** Asks the daemon of user 65534 to stop, as {@code verbena stop} would. */
  private static final String ASK_TO_STOP =
      """
      /usr/bin/python3 -c '
      import socket, struct
      daemon = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
      daemon.connect("\\0verbena/65534")
      ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
      try:
          socket.send_fds(daemon, [struct.pack("IIQ", 3, 0, 0)], [theirs.fileno()])
          daemon.recv(1)
      except ConnectionError:
          pass'
      """;

  /** Starts the daemon, too. When it finishes, it checks that its connection still works. */
  private static Sandbox.Script bystander(Sandbox host, String before) {
    Sandbox.Script bystander = host.start(before + " verbena run actor hold");
    bystander.awaitOutput("ready");
    return bystander;
  }

  /** A heap that the deep queues would fill several times over. */
  @ParameterizedTest
  @ValueSource(strings = {"uverbs_commands", "rdma_cm_commands", "ring_contents", "deep_queues"})
  void nonsenseHarmsNoBystander(String name, Sandbox host) {
    Sandbox.Script bystander = bystander(host, "VERBENA_JAVA_OPTS=-Xmx64m");
    assertThat(host.run("verbena run wild " + name))
        .doesNotContain("Internal error")
        .endsWith("passed\n");
    assertThat(bystander.finish()).doesNotContain("verbena: ");
  }

  @Test
  void aProgramThatLeaksChannelsIsRefusedBeforeOthersSuffer(Sandbox host) {
    Sandbox.Script bystander = bystander(host, "ulimit -n 300;");
    Sandbox.Script leaker = host.start("verbena run wild leaked_channels");
    assertThat(leaker.awaitOutput("ready")).contains("at its limit of 300 descriptors");
    assertThat(host.run("verbena status")).contains("wild");
    assertThat(bystander.finish()).doesNotContain("verbena: ");
    leaker.finish();
    RunningProgram.patiently().until(() -> host.attempt("verbena run actor work").status() == 0);
  }

  @Test
  void anotherUserIsNotHeardAndCannotSeeTheFiles(Sandbox host) {
    Sandbox.Script bystander = bystander(host, "");
    assertThat(host.attemptAs(STRANGER, ASK_TO_STOP)).isEqualTo(new ProcessResult(0, ""));
    assertThat(host.attemptAs(STRANGER, "ls /dev/shm/verbena-*").output())
        .contains("Permission denied");
    assertThat(host.attemptAs(STRANGER, "verbena run actor work").output())
        .contains("work among themselves")
        .endsWith("passed\n");
    bystander.finish();

    host.run(ASK_TO_STOP); // The same words from its own user are heard.
    assertThat(host.attempt("verbena status").status()).isEqualTo(3);
  }

  @Test
  void aProgramDoesNotJoinAnotherUsersSocket(Sandbox host) {
    host.start(
            """
            /usr/bin/python3 -c '
            import socket
            held = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
            held.bind("\\0verbena/%d")
            held.listen()
            input("ready")'
            """
                .formatted(STRANGER))
        .awaitOutput("ready");
    for (String command : List.of("verbena run actor work", "verbena status")) {
      assertThat(host.attemptAs(STRANGER, command).output())
          .contains("of user 65534 holds this user's socket");
    }
  }
}
