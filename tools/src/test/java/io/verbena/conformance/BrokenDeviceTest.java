package io.verbena.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.verbena.packet.header.AethSyndrome;
import io.verbena.packet.header.AtomicEth;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.ExtendedHeader;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Each fault fails the rules that are about it, and no other. Each case runs every rule. */
@Tag("outside")
class BrokenDeviceTest {
  static Stream<Arguments> faults() {
    return Stream.of(
        fault("is sound", _ -> {}, ""),
        fault("checks no ICRC", relay -> relay.mendsIcrcs = true, "packet.icrc"),
        packets(
            "checks no P_Key",
            packet -> packet.buffer().putShort(2, (short) Bth.DEFAULT_PKEY),
            "packet.pkey"),
        packets(
            "checks no Q_Key of datagrams",
            packet -> {
              if (packet.opcode().has(ExtendedHeader.DETH)
                  && packet.deth().qkey() == RuleTrial.QKEY + 1) {
                packet.deth().set(RuleTrial.QKEY, packet.deth().sourceQp());
              }
            },
            "ud.qkey"),
        packets(
            "rounds the address of an atomic down",
            packet -> {
              if (packet.opcode().has(ExtendedHeader.ATOMIC_ETH)) {
                AtomicEth eth = packet.atomicEth();
                eth.set(eth.address() & -8, eth.rkey(), eth.swapOrAdd(), eth.compare());
              }
            },
            "invalid.atomic-misaligned"),
        packets(
            "believes a WRITE's payload and not its RETH",
            packet -> {
              if (packet.operation() == Operation.WRITE_ONLY) {
                packet
                    .reth()
                    .set(packet.reth().address(), packet.reth().rkey(), packet.payloadLength());
              }
            },
            "invalid.write-long invalid.write-short"),
        packets(
            "counts no messages",
            packet -> {
              if (packet.opcode().has(ExtendedHeader.AETH)) {
                packet.aeth().set(packet.aeth().syndrome(), 0);
              }
            },
            "sequence.msn"),
        packets(
            "spoils the MIDDLE of READ responses",
            packet -> {
              if (packet.operation() == Operation.READ_RESPONSE_MIDDLE) {
                packet.buffer().putInt(packet.payloadOffset(), 0);
              }
            },
            "operation.read-segments sequence.duplicate-read sequence.duplicate-read-tail"
                + " requester.read"),
        syndromes(
            "ignores min_rnr_timer",
            syndrome ->
                syndrome == AethSyndrome.rnrNak(RuleTrial.RNR_TIMER)
                    ? AethSyndrome.rnrNak(1)
                    : syndrome,
            "sequence.rnr sequence.rnr-write sequence.rnr-silence"),
        syndromes(
            "takes operational errors for invalid requests",
            syndrome ->
                syndrome == AethSyndrome.NAK_REMOTE_OPERATIONAL
                    ? AethSyndrome.NAK_INVALID_REQUEST
                    : syndrome,
            "invalid.receive-bad-key recovery.nak-operational"),
        requests(
            "gives every region every right",
            "REGION_ACCESS=LOCAL_WRITE",
            "$0,REMOTE_WRITE,REMOTE_READ,REMOTE_ATOMIC",
            "access.write-right access.read-right access.atomic-right"),
        requests("has one protection domain", "FOREIGN_REGION", "", "access.domain"),
        requests(
            "never deregisters",
            "^DEREGISTER",
            "QUERY_STATE",
            "access.deregistered access.deregistered-in-message"),
        requests("signals every request", "UNSIGNALLED", "", "requester.coalesced-ack"));
  }

  private static Arguments fault(String name, Consumer<Relay> fault, String failures) {
    return argumentSet(name, fault, failures);
  }

  private static Arguments packets(String name, Consumer<Packet> tamper, String failures) {
    return fault(name, relay -> relay.tamper = tamper, failures);
  }

  private static Arguments syndromes(String name, IntUnaryOperator change, String failures) {
    return packets(
        name,
        packet -> {
          if (packet.opcode().has(ExtendedHeader.AETH)) {
            packet.aeth().set(change.applyAsInt(packet.aeth().syndrome()), packet.aeth().msn());
          }
        },
        failures);
  }

  private static Arguments requests(String name, String regex, String to, String failures) {
    return fault(
        name, relay -> relay.tamperWithRequests = line -> line.replaceFirst(regex, to), failures);
  }

  @ParameterizedTest
  @MethodSource("faults")
  void aDeviceThat(Consumer<Relay> fault, String failures) throws IOException {
    Map<String, String> failed = new TreeMap<>();
    InetAddress near = Served.freshAddress();
    try (Served served = new Served("broken");
        Relay relay = new Relay()) {
      fault.accept(relay);
      var far = relay.between(near, served.address());
      try (var tester =
          new ConformanceTester(
              near, far, Duration.ofSeconds(30), OutputStream.nullOutputStream())) {
        for (ConformanceRule rule : ConformanceRule.all()) {
          RuleResult result = tester.test(rule);
          assertThat(result.verdict()).isNotEqualTo(RuleVerdict.NOT_SUPPORTED);
          if (result.verdict() == RuleVerdict.FAIL) {
            failed.put(rule.name(), result.detail());
          }
        }
      }
    }

    assertThat(failed.keySet())
        .as(failed.toString())
        .containsExactlyInAnyOrderElementsOf(
            failures.isEmpty() ? List.of() : List.of(failures.split(" ", -1)));
  }
}
