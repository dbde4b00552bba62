package io.verbena.sm.sa;

import static io.verbena.sm.sa.Rig.gid;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.packet.mad.SaFields.PathRecord;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.settings.QosPolicy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QosPolicyTest {
  private static final String POLICY =
      """
      port-groups
        port-group  # by GUID
          name: Storage Targets
          use: SRP: fast, and more,
          port-guid: 0x1003-0x1fff,
                     0x77
        end-port-group
        port-group
          name: Head
          port-name: host1/P1
          node-type: SELF
        end-port-group
      end-port-groups
      qos-setup
        vlarb-tables
        end-vlarb-tables
      end-qos-setup
      qos-levels
        qos-level
          name: Slow
          sl: 1
          mtu-limit: 3
          rate-limit: 5
          packet-life: 8
          pkey: 0x8012
        end-qos-level
      end-qos-levels
      qos-match-rules
        qos-match-rule
          source: head
          destination: Storage Targets
          qos-level-name: slow
        end-qos-match-rule
        qos-match-rule
          qos-class: 7-9,11
          qos-level-name: Slow
        end-qos-match-rule
      end-qos-match-rules
      qos-ulps
        default : 2
        iSER, port-num 900 : 3
        ipoib : 4
      end-qos-ulps
      """;

  @TempDir Path directory;
  private final Rig rig = new Rig();

  private void read(String text) throws IOException {
    rig.qos =
        QosPolicy.read(
            Files.writeString(directory.resolve("f"), text), rig.partitions, rig.warnings::add);
  }

  private static Request paths(int from, int to) {
    return Request.table(PathRecord.LAYOUT.attributeId())
        .with(PathRecord.SGID, gid(from))
        .with(PathRecord.DGID, gid(to));
  }

  private List<Integer> sls(Request request) {
    return rig.column(0, request, PathRecord.SL);
  }

  @Test
  void theFirstRuleThatARequestMeetsGivesItsPathALevel() throws IOException {
    read(POLICY);
    List.of(1, 2, 3).forEach(host -> rig.pkeys.put(host, new char[] {0xFFFF, 0x8012}));
    rig.publish();
    byte[] slow = rig.record(0, paths(1, 3));
    assertThat(
            Stream.of(
                    PathRecord.SL,
                    PathRecord.MTU,
                    PathRecord.RATE,
                    PathRecord.LIFE,
                    PathRecord.PKEY)
                .map(field -> field.get(slow)))
        .containsExactly(1, 3, 5, 8, 0x12);
    assertThat(sls(paths(3, 1))).containsExactly(2);
    assertThat(sls(paths(3, 1).with(PathRecord.QOS_CLASS, 8))).containsExactly(1);
    assertThat(sls(paths(3, 1).with(PathRecord.PKEY, 0xFFFF))).containsExactly(4);
    assertThat(
            sls(
                paths(3, 1)
                    .with(PathRecord.SERVICE_ID_HIGH, 0)
                    .with(PathRecord.SERVICE_ID_LOW, 0x1060384)))
        .containsExactly(3);
    assertThat(sls(paths(3, 1).with(PathRecord.SL, 5))).as("another SL than the level's").isEmpty();
    assertThat(sls(paths(0, 3))).as("outside the level's partition").isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          sl: 1          | sl: 16         | f:21: sl: '16' is not between 0 and 15
          sl: 1          | use: none      | f:19: this qos-level has no 'sl:'
          mtu-limit      | mtu            | f:22: 'mtu:' cannot be here
          source: head   | source: tail   | f:30: source: no port-group is named 'tail'
          host1/P1       | host1          | f:10: 'host1' is not DESCRIPTION/Pn
          end-qos-levels | end-qos-level  | f:27: expected KEY: VALUE or end-qos-levels
          end-qos-ulps   | rds : 1        | f:39: this section has no end-qos-ulps
          default : 2    | sdp : 2        | it needs a qos-level named DEFAULT
          ipoib : 4      | mpi : 4        | f:42: mpi: expected default
          """)
  void aMistakeIsNamedWithItsLine(String right, String wrong, String message) {
    assertThatThrownBy(() -> read(POLICY.replace(right, wrong))).hasMessageContaining(message);
  }

  @Test
  void oldDriversAreGivenNoRateCodeAboveTheLimit() {
    rig.everywhere(PortInfo.CAPABILITY_MASK, PortInfo.IS_EXTENDED_SPEEDS_SUPPORTED);
    rig.everywhere(PortInfo.LINK_SPEED_EXT_ACTIVE, 8);
    assertThat(rig.publish().column(0, paths(1, 3), PathRecord.RATE)).containsExactly(21);
    rig.settings = rig.settings.with("use_original_extended_sa_rates_only", "TRUE");
    assertThat(rig.publish().column(0, paths(1, 3), PathRecord.RATE)).containsExactly(18);
  }
}
