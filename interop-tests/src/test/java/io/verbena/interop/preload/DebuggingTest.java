package io.verbena.interop.preload;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.Sandbox;
import org.junit.jupiter.api.Test;

/** {@code doctor} and {@code trace} on a real network stack, which nftables makes faulty. */
@InSandbox
class DebuggingTest {
  private static final String NARROW = "filter hook input priority 0; meta length > 1400 drop";

  /** Makes one chain the host's only one. */
  private static void fault(Sandbox host, String chain) {
    host.prepare("nft 'flush ruleset; table ip faults { chain it { type " + chain + "; }; }'");
  }

  private static String doctor(Sandbox host, String peer, int status) {
    ProcessResult outcome = host.attempt("verbena doctor " + peer);
    assertThat(outcome.status()).as(outcome.output()).isEqualTo(status);
    return outcome.output();
  }

  @Test
  void doctorFindsEachFaultOnTheWayToADaemon(Sandbox host) {
    assertThat(doctor(host, "127.0.0.1", 1)).contains("refuses UDP port 4791");
    host.run("VERBENA_IDLE_SECONDS=600 verbena run ibv_devices");

    fault(host, "filter hook input priority 0; udp dport 4791 numgen inc mod 10 == 9 drop");
    assertThat(doctor(host, "127.0.0.1", 0))
        .containsPattern("warning +loss +\\d+ of \\d+ probes \\(([5-9]|1[0-4])\\.\\d%")
        .containsPattern("ok +path MTU")
        .containsPattern("ok +NAT")
        .containsPattern("ok +port 4791 +The daemon");

    fault(host, NARROW);
    assertThat(doctor(host, "127.0.0.1", 1)).contains("above 1400 bytes", "Use path MTU 1024");

    fault(host, "nat hook postrouting priority 100; udp dport 4791 snat to 127.0.0.9:5555");
    assertThat(doctor(host, "127.0.0.1", 1)).contains("arrive from 127.0.0.9 port 5555");

    fault(host, "nat hook output priority -100; ip daddr 127.0.0.7 dnat to 127.0.0.1");
    assertThat(doctor(host, "127.0.0.7", 1)).contains("arrive at another address or port");

    fault(host, "filter hook output priority 0; udp dport 4791 @th,1600,8 set 1");
    assertThat(doctor(host, "127.0.0.1", 1)).contains("arrive with a wrong ICRC");

    fault(host, "filter hook input priority 0; udp dport 4791 drop");
    assertThat(doctor(host, "127.0.0.1", 1)).contains("does not answer on UDP port 4791");
  }

  /** Runs a script while dumpcap captures on "any", and explains the capture. */
  private static String explain(Sandbox host, String script) {
    return host.prepare(
        """
        dumpcap -q -i any -B 64 -w - >any.pcapng 2>log & capture=$!
        until [[ -s any.pcapng ]]; do sleep 0.05; done
        %s
        # The capture is whole once it has a datagram that was sent after the rest.
        until grep -q the-end any.pcapng; do echo the-end >/dev/udp/127.0.0.1/9; sleep 0.1; done
        kill $capture; wait $capture
        verbena trace --explain any.pcapng
        """
            .formatted(script));
  }

  private static String pingpong(String options) {
    return """
        export VERBENA_IDLE_SECONDS=600 VERBENA_DIRECT_PATH=0
        timeout 20 verbena run ibv_rc_pingpong -g 1 %1$s &
        until [[ $(ss -Hltn) ]]; do sleep 0.05; done
        timeout 20 verbena run ibv_rc_pingpong -g 1 %1$s 127.0.0.1 || kill $!
        """
        .formatted(options);
  }

  @Test
  void traceSplitsRealTrains(Sandbox host) {
    assertThat(explain(host, pingpong("-n 10 -s 16384 -m 1024")))
        .contains("RC 127.0.0.1:4791 QP", " 1 connection.")
        .doesNotContain("ICRC", "malformed", "error");
  }

  @Test
  void traceFindsAPathThatIsTooNarrow(Sandbox host) {
    fault(host, NARROW);
    assertThat(explain(host, pingpong("-n 1 -s 2048 -m 2048")))
        .containsIgnoringWhitespaces("error: MTU mismatch", "2048 bytes");
  }
}
