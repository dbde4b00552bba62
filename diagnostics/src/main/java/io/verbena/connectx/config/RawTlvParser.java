package io.verbena.connectx.config;

import io.verbena.connectx.text.PastedText;
import io.verbena.packet.mad.MadField;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Parses the file of {@code mstconfig backup} and {@code set_raw}. Each line is an item in 32-bit
 * words: its length, its type, a reserved word, and the data.
 */
final class RawTlvParser {
  private static final String FINGERPRINT = "MLNX_RAW_TLV_FILE";
  private static final Pattern ITEM = Pattern.compile("0[xX]\\p{XDigit}+(?: .*)?");
  private static final Pattern WORDS = Pattern.compile("0[xX]\\p{XDigit}{8}");
  private static final int HEADER_BYTES = 12;
  private static final int LENGTH_MASK = 0x1ff;

  private final NvDatabase database;
  private final List<NvSetting> settings;
  private final List<String> warnings;

  /** Adds what it reads to the lists. */
  RawTlvParser(NvDatabase database, List<NvSetting> settings, List<String> warnings) {
    this.database = database;
    this.settings = settings;
    this.warnings = warnings;
  }

  static boolean recognises(String text) {
    return text.contains(FINGERPRINT) || !PastedText.matching(text, ITEM).isEmpty();
  }

  void read(String text) throws IOException {
    for (MatchResult line : PastedText.matching(text, ITEM)) {
      ByteBuffer item = words(line.group());
      int length = item.limit() < HEADER_BYTES ? 0 : item.getInt(0) & LENGTH_MASK;
      if (item.limit() < HEADER_BYTES + length) {
        throw new IOException(
            "The TLV %s is too short: it has %d bytes, and needs %d."
                .formatted(PastedText.quoted(line.group()), item.limit(), HEADER_BYTES + length));
      }
      if (item.limit() >= HEADER_BYTES + length + Integer.BYTES) {
        warnings.add(
            "The TLV %s has words beyond the %d bytes that its header gives. They are passed over."
                .formatted(PastedText.quoted(line.group()), length));
      }
      byte[] data = new byte[length];
      item.get(HEADER_BYTES, data);
      item(item.getInt(Integer.BYTES), data);
    }
  }

  private static ByteBuffer words(String line) throws IOException {
    String[] words = line.split(" ", -1);
    ByteBuffer bytes = ByteBuffer.allocate(words.length * Integer.BYTES);
    for (String word : words) {
      if (!WORDS.matcher(word).matches()) {
        throw new IOException(
            "The TLV %s is damaged: %s is not 0x and eight hex digits."
                .formatted(PastedText.quoted(line), PastedText.quoted(word)));
      }
      bytes.putInt(HexFormat.fromHexDigits(word.substring(2)));
    }
    return bytes;
  }

  private void item(int type, byte[] data) {
    for (var kind : database.tlvs().entrySet()) {
      NvTlv tlv = kind.getKey();
      if (tlv.isNamedBy(type)) {
        BitSet named = new BitSet();
        kind.getValue().forEach(parameter -> field(parameter, tlv.suffix(type), data, named));
        if (data.length < tlv.bytes()) {
          warnings.add(
              "%s has %d of its %d bytes, so its later fields are unknown."
                  .formatted(tlv.name(), data.length, tlv.bytes()));
        }
        NvRedefinedBits.ofItem(type, data)
            .or(() -> unnamedBits(tlv, data, named))
            .ifPresent(warnings::add);
        return;
      }
    }
    warnings.add("The TLV of type 0x%08x is unknown to this mstflint.".formatted(type));
    NvRedefinedBits.ofItem(type, data).ifPresent(warnings::add);
  }

  private void field(NvParameter parameter, String suffix, byte[] data, BitSet named) {
    int first = parameter.firstBit();
    int width = parameter.width();
    boolean text = parameter.type().equals("STRING");
    // A comment is declared as one character, and is as long as its item.
    int end =
        text && parameter.count() == 1
            ? data.length * Byte.SIZE
            : first + width * parameter.count();
    if (end > data.length * Byte.SIZE || end <= first) {
      return;
    }
    named.set(first, end);
    String name = parameter.name(suffix);
    byte[] bytes = Arrays.copyOfRange(data, first / Byte.SIZE, end / Byte.SIZE);
    if (text) {
      String value = new String(bytes, StandardCharsets.US_ASCII).replaceFirst("(?s)\0.*", "");
      add(parameter, name, '"' + value + '"');
    } else if (parameter.type().equals("BYTES") || width > Long.SIZE) {
      add(parameter, name, "0x" + HexFormat.of().formatHex(bytes));
    } else {
      for (int i = 0; i < parameter.count(); i++) {
        String value = parameter.show(new MadField(name, first + i * width, width).getLong(data));
        add(parameter, parameter.count() > 1 ? name + "[" + i + "]" : name, value);
      }
    }
  }

  private void add(NvParameter parameter, String name, String value) {
    settings.add(
        NvSetting.of(
            name,
            value,
            Optional.empty(),
            Optional.empty(),
            parameter.tlv().capability(),
            Optional.of(parameter)));
  }

  private static Optional<String> unnamedBits(NvTlv tlv, byte[] data, BitSet named) {
    return IntStream.range(0, data.length * Byte.SIZE)
        .filter(bit -> !named.get(bit) && (data[bit / 8] << bit % 8 & 0x80) != 0)
        .mapToObj(
            bit ->
                "%s has bits set that this mstflint does not name, first at 0x%x.%d. Bits get reused: they may be of another firmware."
                    .formatted(tlv.name(), bit / 32 * 4, 31 - bit % 32))
        .findFirst();
  }
}
