package io.verbena.connectx.caps;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.verbena.connectx.caps.FlowMatchSupport.Answer;
import io.verbena.nic.caps.CapabilityField;
import io.verbena.nic.caps.CapabilityType;
import io.verbena.nic.caps.HcaCapabilities;
import io.verbena.nic.caps.HcaCapability;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CapabilitiesTest {
  private static final String RECEIVE = "flow_table.nic_receive.";

  private final Map<Integer, byte[]> pages = new HashMap<>();
  private final List<Integer> asked = new ArrayList<>();

  private byte[] page(int type) {
    return pages.computeIfAbsent(type, _ -> new byte[HcaCapabilities.PAGE_BYTES]);
  }

  private HcaCapabilities cardWith(String... names) throws IOException {
    for (String name : names) {
      CapabilityField field = CapabilityField.ALL.get(name);
      page(field.type().code())[field.firstBit() / 8] |= (byte) (0x80 >> field.firstBit() % 8);
    }
    return HcaCapabilities.query(
        type -> {
          asked.add(type);
          return page(type);
        },
        CapabilityType.values());
  }

  private static FlowMatchSupport receive(HcaCapabilities card, String field) throws IOException {
    return FlowMatchSupport.of(card, field).getFirst();
  }

  @Test
  void onlyThePagesThatTheCardOffersAreAskedFor() throws IOException {
    HcaCapabilities card = cardWith("general.atomic", "general.qos");

    assertThat(asked).containsExactly(0, 3, 0xc);
    assertThat(card.gaps("roce_version"))
        .containsExactly("The card has no roce page: its prerequisite general.roce is 0.");
  }

  @Test
  void aMatchNeedsThePageTheTableTheFieldAndTheMaskInTurn() throws IOException {
    assertThat(receive(cardWith(), "outer_dip"))
        .isEqualTo(
            new FlowMatchSupport(
                "nic_receive", Answer.NO, "The prerequisite general.nic_flow_table is 0."));
    assertThat(receive(cardWith("general.nic_flow_table"), "outer_dip").reason())
        .isEqualTo("The prerequisite flow_table.nic_receive.ft_support is 0.");
    assertThat(receive(cardWith(RECEIVE + "ft_support"), "outer_dip").answer())
        .isEqualTo(Answer.NO);
    assertThat(receive(cardWith(RECEIVE + "ft_field_support.outer_dip"), "outer_dip").answer())
        .isEqualTo(Answer.EXACT_ONLY);
    assertThat(
            receive(cardWith(RECEIVE + "ft_field_bitmask_support.outer_dip"), "OUTER_DIP").answer())
        .isEqualTo(Answer.WITH_MASK);
  }

  @Test
  void aFieldOfTheSecondMapMayHaveNoPublicMaskBit() throws IOException {
    HcaCapabilities card =
        cardWith(
            "general.nic_flow_table",
            RECEIVE + "ft_support",
            "flow_table.ft_field_support_2_nic_receive.bth_opcode");

    assertThat(receive(card, "bth_opcode").answer()).isEqualTo(Answer.UNKNOWN);
    assertThat(FlowMatchSupport.of(card, "bth_opcode"))
        .extracting(FlowMatchSupport::table)
        .contains("nic_esw_fdb");
    assertThatIOException()
        .isThrownBy(() -> FlowMatchSupport.of(card, "dport"))
        .withMessageContaining("outer_udp_dport, outer_tcp_dport");
  }

  @Test
  void aSearchReadsMeaningsAndNamesWhatAFieldLacks() throws IOException {
    HcaCapabilities card = cardWith("general.pg", "general.nic_flow_table", RECEIVE + "decap");

    assertThat(card.search("On-demand paging"))
        .extracting(HcaCapability::name)
        .containsExactly("general.pg");
    assertThat(card.search(RECEIVE + "decap").getFirst().missingPrerequisite())
        .contains(RECEIVE + "ft_support");
  }

  @Test
  void aDumpReadsBackAndAShortPageLeavesFieldsUnknown() throws IOException {
    HcaCapabilities card = cardWith("general.qos", "qos.packet_pacing_max_rate");
    assertThat(CapabilityDump.parse(CapabilityDump.format(card)).all()).isEqualTo(card.all());

    HcaCapabilities cut = CapabilityDump.parse("[qos]\n80 00");
    assertThat(cut.value("qos.packet_pacing")).hasValue(1);
    assertThat(cut.value("qos.packet_pacing_max_rate")).isEmpty();
    assertThat(cut.gaps("pacing")).containsExactly("The qos page is short: it ends after 2 bytes.");
  }

  @ParameterizedTest
  @CsvSource({
    "ff 00, does not say which page",
    "[qos];ff 00 zz, is damaged",
    "[qos];0x0010: ff, where 0x0 should follow",
    "[qos];ff;[qos];ff, twice",
    "[tls];ff, No capability page is named 'tls'",
    "hello, no capability page in it"
  })
  void aBadDumpIsRefusedWithItsCause(String lines, String cause) {
    assertThatIOException()
        .isThrownBy(() -> CapabilityDump.parse(lines.replace(';', '\n')))
        .withMessageContaining(cause);
  }
}
