package io.verbena.packet.capture;

import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PcapReaderTest {
  private static final int MICRO = 0xA1B2C3D4;
  private static final int NANO = 0xA1B23C4D;
  private static final int ETHERNET = 1;
  private static final int ERF = 197;

  /** 2.5 s, little-endian. */
  private static final String ERF_TIME = "0000008002000000";

  @ParameterizedTest
  @CsvSource({"true, false, 7000", "false, false, 7000", "true, true, 7", "false, true, 7"})
  void readsBothByteOrdersAndBothClocks(boolean big, boolean nano, int nanos) throws IOException {
    ByteOrder order = big ? BIG_ENDIAN : LITTLE_ENDIAN;
    List<CapturedFrame> frames =
        read(pcap(order, nano ? NANO : MICRO, ETHERNET, "010203", "", "0405"));
    assertThat(frames).extracting(CapturedFrame::number).containsExactly(1L, 2L, 3L);
    assertThat(frames)
        .extracting(CapturedFrame::bytes)
        .containsExactly(bytes("010203"), bytes(""), bytes("0405"));
    assertThat(frames.getLast())
        .returns(Instant.ofEpochSecond(0x9000_0000L, nanos), CapturedFrame::time)
        .returns(CapturedFrame.Link.ETHERNET, CapturedFrame::link)
        .returns(false, CapturedFrame::isCut);
    assertThat(frames.getLast().bytes().getShort(0)).isEqualTo((short) 0x0405);
  }

  @ParameterizedTest
  @CsvSource({
    "113, 0004 0001 0006 0200000000010000 8915 60aa, 8915 60aa",
    "276, 0800 0000 00000002 0001 04 06 0200000000010000 45aa, 0800 45aa",
    "0, 1e000000 60aa, 86dd 60aa",
    "101, 45aa, 0800 45aa"
  })
  void aStandInForEthernetBecomesEthernet(int link, String record, String fromType)
      throws IOException {
    assertThat(read(pcap(BIG_ENDIAN, MICRO, link, record.replace(" ", ""))))
        .singleElement()
        .returns(CapturedFrame.Link.ETHERNET, CapturedFrame::link)
        .returns(bytes("00".repeat(12) + fromType.replace(" ", "")), CapturedFrame::bytes)
        .returns(16L, CapturedFrame::wireLength);
  }

  @Test
  void gzipDataIsUnpackedUpToItsCut() throws IOException {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(packed)) {
      out.write(ethernet("0102"));
    }
    InputStream cut = new ByteArrayInputStream(packed.toByteArray(), 0, packed.size() - 4);
    try (PcapReader reader = PcapReader.open(cut, "x.gz")) {
      assertThat(reader.next().bytes()).isEqualTo(bytes("0102"));
      assertThatThrownBy(reader::next).isInstanceOf(CaptureException.class);
    }
  }

  @Test
  void aFileMayHoldNoFrames() throws IOException {
    assertThat(read(ethernet())).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "1504001800000003 aabbcc0000000000, INFINIBAND, false",
    "1504001300000009 aabbcc, INFINIBAND, true",
    "9504002300000003 8100000000000000 0100000000000000 aabbcc, INFINIBAND, false",
    "0204001500000003 0000 aabbcc, ETHERNET, false",
    "1904001300000003 aabbcc, OTHER, false"
  })
  void unwrapsErfRecords(String record, CapturedFrame.Link link, boolean cut) throws IOException {
    assertThat(read(pcap(LITTLE_ENDIAN, MICRO, ERF, ERF_TIME + record.replace(" ", ""))))
        .singleElement()
        .returns(link, CapturedFrame::link)
        .returns(bytes("aabbcc"), CapturedFrame::bytes)
        .returns(cut, CapturedFrame::isCut)
        .returns(Instant.ofEpochMilli(2500), CapturedFrame::time);
  }

  @ParameterizedTest
  @CsvSource({
    "15040010",
    "9504001000000000",
    "95040018000000008100000000000000",
    "0204001000000000"
  })
  void anErfRecordMustHoldItsHeaders(String record) {
    assertRefused(pcap(BIG_ENDIAN, MICRO, ERF, ERF_TIME + record), 24, "too few for its ERF");
  }

  @ParameterizedTest
  @CsvSource({
    "0, 0, the magic number has 0 of its 4 bytes",
    "23, 0, the file header has 23 of its 24 bytes",
    "30, 24, the header of record 1 has 6 of its 16 bytes",
    "60, 43, record 2 has 1 of its 2 bytes"
  })
  void aTruncatedFileSaysWhere(int length, long offset, String cause) {
    assertRefused(Arrays.copyOf(ethernet("010203", "0405"), length), offset, "truncated: " + cause);
  }

  @ParameterizedTest
  @CsvSource({
    "0, 0x0A0D0D0A, 0, no byte-order magic",
    "0, 0x7F454C46, 0, not a pcap or pcapng file: it starts with 7f454c46",
    "4, 0x00030000, 4, version 3",
    "20, 105, 20, link type 105",
    "32, 262145, 24, record 1 claims 262145 bytes",
    "32, -1, 24, record 1 claims 4294967295 bytes"
  })
  void aForeignOrDamagedFileSaysWhatItIs(int at, int word, long offset, String cause) {
    assertRefused(ByteBuffer.wrap(ethernet("01")).putInt(at, word).array(), offset, cause);
  }

  @Test
  void aDirectoryIsNamedAsOne(@TempDir Path directory) {
    assertThatThrownBy(() -> PcapReader.open(directory))
        .hasMessageContainingAll(directory.toString(), "is a directory");
  }

  @Test
  void readsNoFurtherThanTheFrameThatItReturns() throws IOException {
    InputStream in = new ByteArrayInputStream(ethernet("01", "0203"));
    try (PcapReader reader = new PcapReader(in, "x.pcap")) {
      assertThat(reader.next().bytes()).isEqualTo(bytes("01"));
      assertThat(in.available()).isEqualTo(16 + 2);
    }
  }

  @Test
  void randomDamageThrowsNothingButCaptureExceptions() throws IOException {
    Random random = new Random(1);
    String record = ERF_TIME + "95040020000000080100000000000000" + "00".repeat(8);
    int refused = 0;
    for (int round = 0; round < 5000; round++) {
      byte[] file = pcap(BIG_ENDIAN, NANO, round % 2 == 0 ? ERF : ETHERNET, record, record);
      for (int damage = 0; damage < 3; damage++) {
        file[random.nextInt(file.length)] = (byte) random.nextInt();
      }
      try {
        assertThat(read(file)).isNotEmpty();
      } catch (CaptureException e) {
        assertThat(e.offset()).isBetween(0L, (long) file.length);
        refused++;
      }
    }
    assertThat(refused).isBetween(1, 4999);
  }

  static void assertRefused(byte[] file, long offset, String cause) {
    assertThatThrownBy(() -> read(file))
        .isInstanceOfSatisfying(
            CaptureException.class, e -> assertThat(e.offset()).isEqualTo(offset))
        .hasMessageStartingWith("x.pcap, offset " + offset + ": ")
        .hasMessageContaining(cause);
  }

  static List<CapturedFrame> read(byte[] file) throws IOException {
    List<CapturedFrame> frames = new ArrayList<>();
    try (PcapReader reader = new PcapReader(new ByteArrayInputStream(file), "x.pcap")) {
      for (CapturedFrame frame = reader.next(); frame != null; frame = reader.next()) {
        frames.add(frame);
      }
    }
    return frames;
  }

  private static byte[] ethernet(String... records) {
    return pcap(BIG_ENDIAN, MICRO, ETHERNET, records);
  }

  private static byte[] pcap(ByteOrder order, int magic, int link, String... records) {
    ByteBuffer out = ByteBuffer.allocate(1024).order(order);
    out.putInt(magic).putShort((short) 2).putShort((short) 4).putLong(0).putInt(65535).putInt(link);
    for (String record : records) {
      int length = record.length() / 2;
      out.putInt(0x9000_0000).putInt(7).putInt(length).putInt(length).put(bytes(record));
    }
    return Arrays.copyOf(out.array(), out.position());
  }

  static ByteBuffer bytes(String hex) {
    return ByteBuffer.wrap(HexFormat.of().parseHex(hex));
  }
}
