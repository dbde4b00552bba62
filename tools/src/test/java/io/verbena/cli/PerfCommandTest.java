package io.verbena.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.MemoryRegion;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PerfCommandTest {
  private static final String BRIEFLY = " --warmup 0.02 --seconds 0.05";

  @ParameterizedTest
  @ValueSource(strings = {"write", "read", "send", "atomic", "write --size 64 --qps 256"})
  void theFiguresOfABandwidthRunAgree(String workload) throws IOException {
    Outcome outcome = Outcome.of("perf " + workload + " --json" + BRIEFLY);

    assertThat(outcome.status()).as(outcome.err()).isZero();
    double messages = outcome.number("messages");
    double rate = messages / outcome.number("seconds");
    assertThat(messages).isPositive();
    assertThat(outcome.number("messages_per_s")).isCloseTo(rate, withinPercentage(0.01));
    assertThat(outcome.number("gbit_per_s"))
        .isCloseTo(rate * outcome.number("size") * 8 / 1e9, withinPercentage(0.01));
    double dataPackets = messages * Math.ceil(outcome.number("size") / outcome.number("path_mtu"));
    String arrivals = workload.equals("read") ? "packets_received" : "listener_packets_received";
    assertThat(outcome.number(arrivals)).isGreaterThanOrEqualTo(dataPackets);
    assertThat(outcome.json())
        .containsKeys("io", "retransmitted_packets", "allocated_bytes", "listener_allocated_bytes")
        .doesNotContainKeys("verified", "p50_us");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "write --size 0",
        "write --size 4097 --qps 3",
        "write --size 5M",
        "write --latency",
        "read --size 0",
        "read --size 4097 --qps 3",
        "read --latency",
        "send --size 1",
        "send --size 4097 --qps 3",
        "send --latency --size 5000 --qps 2",
        "atomic --qps 3",
        "atomic --latency",
        "send --io nio"
      })
  void whatArrivesIsVerified(String workload) throws IOException {
    Outcome outcome = Outcome.of("perf " + workload + " --verify --json" + BRIEFLY);

    assertThat(outcome.json()).containsEntry("verified", "true");
    assertThat(outcome.status()).isZero();
  }

  @Test
  void theChosenCongestionControlIsReported() throws IOException {
    Outcome outcome =
        Outcome.of("perf write --congestion hpcc:50us,TIMELY --go-back-n --json" + BRIEFLY);

    assertThat(outcome.json())
        .containsEntry("congestion_control", "timely")
        .containsEntry("selective_repeat", "false");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "--congestion cubic | any of dcqcn, timely and hpcc",
        "--congestion dcqcn,dcqcn | dcqcn is listed twice",
        "--congestion hpcc:0us | base round trip",
        "--receive-buffer 1K | --receive-buffer is 1024"
      })
  void aBadDeviceOptionIsNamed(String option, String message) {
    Outcome outcome = Outcome.of("perf write " + option);

    assertThat(outcome.err()).contains(message).hasLineCount(1);
    assertThat(outcome.status()).isEqualTo(2);
  }

  @Test
  void sendLatencyIsHalfARoundTrip() throws IOException {
    Outcome outcome = Outcome.of("perf send --latency --json" + BRIEFLY);

    double meanRoundTrip = 1e6 / outcome.number("messages_per_s");
    assertThat(outcome.number("min_us")).isPositive().isLessThanOrEqualTo(meanRoundTrip / 2);
    assertThat(outcome.number("p50_us"))
        .isBetween(outcome.number("min_us"), outcome.number("p99_us"));
  }

  @Test
  void aPersonGetsTextAndNoProgressOffATerminal() {
    Outcome outcome = Outcome.of("perf send --latency --verify" + BRIEFLY);

    assertThat(outcome.out()).contains("8-byte", "half round trip", "Gbit/s", "verified: true");
    assertThat(outcome.err()).doesNotContain("\r");
  }

  @Test
  void theCaveatsOfBothEndsArePrintedOnce() throws IOException {
    Outcome outcome = Outcome.of("perf write --io nio --json" + BRIEFLY);

    assertThat(outcome.json()).containsEntry("io", "nio");
    assertThat(outcome.err().lines()).isNotEmpty().doesNotHaveDuplicates();
  }

  @Test
  void aPortWithNoListenerIsNamed() throws IOException {
    try (Device far = openFar()) {
      Outcome outcome = Outcome.of("perf write 127.0.0.1 --udp-port " + far.port().udpPort());

      assertThat(outcome.complaints())
          .contains("Nothing listens at 127.0.0.1 port 18515")
          .hasLineCount(1);
      assertThat(outcome.status()).isEqualTo(1);
    }
  }

  @Test
  void aUdpPortInUseIsNamed() throws IOException {
    try (Device far = openFar()) {
      int port = far.port().udpPort();
      Outcome outcome = Outcome.of("perf --listen --address 127.0.0.1 --udp-port " + port);

      assertThat(outcome.err()).contains(Integer.toString(port)).hasLineCount(1);
      assertThat(outcome.status()).isEqualTo(1);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"write --size 4K", "read --size 4K", "send --size 4K", "atomic --qps 8"})
  void wrongBytesFailTheRun(String workload) throws IOException {
    try (Device far = openFar();
        InProcessPerfListener listener = new InProcessPerfListener(withFaultyMemory(far), 0)) {
      Outcome outcome =
          Outcome.of(
              "perf %s 127.0.0.1 --udp-port %d --port %d --verify --json%s"
                  .formatted(
                      workload, far.port().udpPort(), listener.address().getPort(), BRIEFLY));

      assertThat(outcome.json()).containsEntry("verified", "false");
      assertThat(outcome.err()).contains("did not arrive as they were sent");
      assertThat(outcome.status()).isEqualTo(1);
    }
  }

  private static Device openFar() throws IOException {
    return Device.open(new DeviceOptions().address(OpenDevices.resolve("127.0.0.1")).udpPort(0));
  }

  /** Data regions, which are larger than a tally, start dirty and hide what the device sees. */
  private static Device withFaultyMemory(Device device) {
    return alter(
        Device.class,
        device,
        result -> {
          if (!(result instanceof MemoryRegion region) || region.length() < 64) {
            return result;
          }
          region.segment().fill((byte) 1);
          MemorySegment decoy = MemorySegment.ofArray(new byte[(int) region.length()]);
          return alter(MemoryRegion.class, region, r -> r instanceof MemorySegment ? decoy : r);
        });
  }

  private static <T> T alter(Class<T> type, T real, UnaryOperator<Object> results) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (_, method, arguments) -> {
              try {
                return results.apply(method.invoke(real, arguments));
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            }));
  }
}
