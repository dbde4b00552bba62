package io.verbena.connectx.config;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.connectx.text.Outside;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Every kind of TLV in the installed database, filled at random, against mstconfig's decoding. */
@Tag("outside")
class Raw2XmlTest {
  private static final Pattern ITEM =
      Pattern.compile("(?s)<(\\w+) (ovr_en[^>]*|[^>]* ovr_en[^>]*)>(.*?)</\\1>");
  private static final Pattern FIELD = Pattern.compile("<(\\w+)( index='\\d+' )?>([^<]*)</\\1>");

  private final Random random = new Random(0x10a);

  @Test
  void seededValuesReadAsMstconfigReadsThem(@TempDir Path directory) throws Exception {
    NvDatabase database = NvDatabase.installed();
    int compared = 0;
    for (int round = 0; round < 5; round++) {
      List<NvTlv> tlvs =
          database.tlvs().keySet().stream().filter(tlv -> tlv.bytes() < 512).toList();
      List<String> items = tlvs.stream().map(tlv -> item(tlv, database.tlvs().get(tlv))).toList();
      Path raw =
          Files.writeString(
              directory.resolve("in.raw"), "MLNX_RAW_TLV_FILE\n" + String.join("\n", items) + "\n");
      Outside.run("mstconfig", "raw2xml", raw, directory.resolve("out.xml"));
      List<MatchResult> theirs =
          ITEM.matcher(Files.readString(directory.resolve("out.xml"))).results().toList();

      assertThat(theirs).hasSameSizeAs(items);
      for (int i = 0; i < items.size(); i++) {
        compared +=
            compare(NvConfiguration.parse(items.get(i), () -> database), theirs.get(i), database);
      }
    }
    assertThat(compared).isGreaterThan(4000);
    System.out.println(compared + " values agree with mstconfig raw2xml");
  }

  private static int compare(NvConfiguration ours, MatchResult item, NvDatabase database) {
    List<MatchResult> fields = FIELD.matcher(item.group(3)).results().toList();
    assertThat(ours.settings()).as(item.group()).hasSameSizeAs(fields);
    Matcher port = Pattern.compile("port='(\\d+)'").matcher(item.group(2));
    String suffix = port.find() ? "_P" + port.group(1) : "";
    int compared = 0;
    for (int i = 0; i < fields.size(); i++) {
      NvSetting setting = ours.settings().get(i);
      String value = fields.get(i).group(3);
      assertThat(setting.field()).contains(item.group(1) + "." + fields.get(i).group(1));
      assertThat(setting.name()).contains(suffix);
      NvParameter parameter =
          database.find(setting.field().orElseThrow()).orElseThrow().parameter();
      // raw2xml prints no BYTES, and only the first word of a longer number.
      if (!parameter.type().equals("BYTES") && parameter.width() <= Integer.SIZE) {
        assertThat(plain(setting.value())).as(setting.name()).isEqualToIgnoringCase(plain(value));
        compared++;
      }
    }
    return compared;
  }

  private static String plain(String value) {
    return value.replaceAll("\\(\\d+\\)$|\"", "").replaceFirst("^0x0*(?=.)", "0x");
  }

  private String item(NvTlv tlv, List<NvParameter> parameters) {
    byte[] data = new byte[tlv.bytes()];
    random.nextBytes(data);
    for (NvParameter parameter : parameters) {
      for (int i = 0; i < parameter.count(); i++) {
        int first = parameter.firstBit() + i * parameter.width();
        if (parameter.type().equals("STRING")) {
          data[first / 8] = (byte) (i == parameter.count() - 1 ? 0 : random.nextInt('a', 'z'));
        } else if (parameter.type().equals("ENUM")) {
          List<Long> values = List.copyOf(parameter.labels().values());
          put(data, first, parameter.width(), values.get(random.nextInt(values.size())));
        }
      }
    }
    int type =
        tlv.scope() << 24 | (tlv.prefix().isEmpty() ? 0 : random.nextInt(1, 3) << 16) | tlv.id();
    return "0x%08x 0x%08x 0x00000000".formatted(data.length, type)
        + HexFormat.of().formatHex(data).replaceAll(".{8}", " 0x$0");
  }

  private static void put(byte[] data, int first, int width, long value) {
    for (int bit = first; bit < first + width; bit++) {
      int mask = 0x80 >> bit % 8;
      data[bit / 8] =
          (byte)
              ((value >> (first + width - 1 - bit) & 1) == 0
                  ? data[bit / 8] & ~mask
                  : data[bit / 8] | mask);
    }
  }
}
