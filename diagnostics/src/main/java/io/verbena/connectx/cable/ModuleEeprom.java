package io.verbena.connectx.cable;

import io.verbena.connectx.text.HexDumpRow;
import io.verbena.connectx.text.PastedText;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * What is known of a module's memory, laid out flat as Linux does: the lower page, then each upper
 * page in 128 bytes. An SFP's second address, A2h, starts at 256.
 */
final class ModuleEeprom {
  static final int PAGE = 128;
  static final int A2 = 256;

  private static final int BYTES = PAGE * 257;
  private static final Pattern PAGE_ARGUMENT =
      Pattern.compile("ethtool .*\\bpage (0x\\p{XDigit}{1,2}|\\d{1,3})\\b");
  private static final Pattern A2_ARGUMENT = Pattern.compile("ethtool .*\\bi2c (0x51|81)\\b");

  // The dump of mstlink has a heading for each half page, and rows of four bytes at decimal
  // offsets.
  static final Pattern MSTLINK_HEADING =
      Pattern.compile(
          "Page ?: 0x(\\p{XDigit}{1,2}), Offset ?: \\d+, Length ?: .*", Pattern.CASE_INSENSITIVE);
  private static final Pattern MSTLINK_ROW = Pattern.compile("(\\d{3}) ?: ?(.*)");

  private final ByteBuffer memory = ByteBuffer.allocate(BYTES);
  private final BitSet known = new BitSet();

  private ModuleEeprom() {}

  /** Reads rows of hex. An ethtool command or mstlink's heading above them says their page. */
  static ModuleEeprom parse(String text) throws IOException {
    ModuleEeprom eeprom = new ModuleEeprom();
    if (!PastedText.matching(text, MSTLINK_HEADING).isEmpty()) {
      eeprom.putMstlinkPages(text);
      return eeprom;
    }
    int base = 0;
    int next = 0;
    for (String line : PastedText.lines(text)) {
      Optional<HexDumpRow> row = HexDumpRow.parse(line);
      if (row.isPresent()) {
        byte[] bytes = row.get().bytes();
        next = row.get().offset().orElse(next);
        eeprom.put(base + next, bytes);
        next += bytes.length;
      } else if (line.contains("ethtool ")) {
        Matcher page = PAGE_ARGUMENT.matcher(line);
        base =
            (page.find() ? PAGE * number(page.group(1)) : 0)
                + (A2_ARGUMENT.matcher(line).find() ? A2 : 0);
      }
    }
    return eeprom;
  }

  private void putMstlinkPages(String text) throws IOException {
    int page = -1;
    for (String line : PastedText.lines(text)) {
      Matcher heading = MSTLINK_HEADING.matcher(line);
      Matcher row = MSTLINK_ROW.matcher(line);
      if (heading.matches()) {
        page = HexFormat.fromHexDigits(heading.group(1));
      } else if (page >= 0 && row.matches()) {
        int offset = Integer.parseInt(row.group(1));
        String bytes = row.group(2).replace(" ", "");
        if (offset >= 2 * PAGE || !bytes.matches("\\p{XDigit}{2}(,\\p{XDigit}{2}){3}")) {
          throw new IOException(
              "The row %s is damaged: it needs an offset below 256, and four bytes of two hex digits."
                  .formatted(PastedText.quoted(line)));
        }
        // An SFP's second address is shown as the lower half of a page A2h.
        int base = offset >= PAGE ? PAGE * page : page == 0xa2 ? A2 : 0;
        put(base + offset, HexFormat.ofDelimiter(",").parseHex(bytes));
      }
    }
  }

  private static int number(String text) {
    return text.startsWith("0x") ? Integer.decode(text) : Integer.parseInt(text);
  }

  private void put(int at, byte[] bytes) throws IOException {
    if (at + bytes.length > BYTES) {
      throw new IOException(
          "It is longer than a module's memory, which has %d bytes.".formatted(BYTES));
    }
    for (int i = 0; i < bytes.length; i++) {
      if (known.get(at + i) && memory.get(at + i) != bytes[i]) {
        throw new IOException(
            "It gives offset 0x%x twice, with different bytes. Give one dump, or keep the ethtool command above each page."
                .formatted(at + i));
      }
    }
    memory.put(at, bytes);
    known.set(at, at + bytes.length);
  }

  /** Where a byte of an upper page lies, by the standards' number for it: 128 to 255. */
  static int at(int page, int address) {
    return page * PAGE + address;
  }

  boolean isEmpty() {
    return known.isEmpty();
  }

  boolean has(int from, int to) {
    return known.nextClearBit(from) >= to;
  }

  boolean hasPage(int page) {
    return has(at(page, PAGE), at(page + 1, PAGE));
  }

  void require(int bytes, String what) throws IOException {
    if (!has(0, bytes)) {
      int gap = known.nextClearBit(0);
      throw new IOException(
          known.nextSetBit(gap) < 0
              ? "The dump is too short: it has %d bytes, and %s needs %d."
                  .formatted(gap, what, bytes)
              : "The dump has a gap: the row at offset 0x%04x is missing or cut.".formatted(gap));
    }
  }

  int u8(int at) {
    return Byte.toUnsignedInt(memory.get(at));
  }

  boolean bit(int at, int bit) {
    return (u8(at) >> bit & 1) != 0;
  }

  int u16(int at) {
    return memory.getChar(at);
  }

  int s16(int at) {
    return memory.getShort(at);
  }

  float f32(int at) {
    return memory.getFloat(at);
  }

  /** Padded ASCII. Anything else in it becomes a question mark. */
  String text(int at, int length) {
    return new String(memory.array(), at, length, StandardCharsets.US_ASCII)
        .replaceAll("^ +|[ \\x00]+$", "")
        .replaceAll("[^ -~]", "?");
  }

  String oui(int at) {
    return HexFormat.ofDelimiter(":").formatHex(memory.array(), at, at + 3);
  }

  /** Checks the byte at {@code at}, which is the low byte of the sum from {@code from} up to it. */
  CableModule.Checksum checksum(String name, int from, int at) {
    int sum = IntStream.range(from, at).map(this::u8).sum() & 0xff;
    return new CableModule.Checksum(name, sum == u8(at), u8(at), sum);
  }
}
