package io.verbena.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.verbena.packet.capture.CapturedFrame;
import io.verbena.packet.capture.PcapWriter;
import java.io.IOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Captures of Linux rxe and of hardware, with tshark as the judge of every field. */
@Tag("outside")
class RealTraceTest {
  private static final Path DATA = Running.ROOT.resolve("../shared/data");

  /** Our field, and tshark's that have its value. Names with no dot first are of "infiniband". */
  private static final Map<String, List<String>> FIELDS =
      """
      frame .frame.number
      time .frame.time_epoch
      source_port .udp.srcport
      dest_port .udp.dstport
      slid lrh.slid
      dlid lrh.dlid
      vl lrh.vl
      sl lrh.sl
      traffic_class grh.tclass .ip.dsfield .ipv6.tclass
      hop_limit grh.hoplmt .ip.ttl .ipv6.hlim
      flow_label grh.flowlabel .ipv6.flow
      source_address grh.sgid .ip.src .ipv6.src
      destination_address grh.dgid .ip.dst .ipv6.dst
      opcode bth.opcode
      solicited bth.se
      mig_req bth.m
      pad bth.padcnt
      pkey bth.p_key
      dest_qp bth.destqp
      ack_request bth.a
      psn bth.psn
      qkey deth.q_key
      source_qp deth.srcqp
      address reth.va
      rkey reth.r_key
      dma_length reth.dmalen
      swap_add atomiceth.swapdt
      compare atomiceth.cmpdt
      syndrome aeth.syndrome
      msn aeth.msn
      original atomicacketh.origremdt
      immediate immdt
      invalidate_rkey ieth
      mad.BaseVersion mad.baseversion
      mad.MgmtClass mad.mgmtclass
      mad.ClassVersion mad.classversion
      mad.Method mad.method
      mad.Status mad.status
      mad.TransactionID mad.transactionid
      mad.AttributeID mad.attributeid
      mad.AttributeModifier mad.attributemodifier
      cm.LocalQPN cm.req.localqpn cm.rep.localqpn
      cm.StartingPSN cm.req.startpsn cm.rep.startpsn
      cm.LocalCAGUID cm.req.localcaguid cm.rep.localcaguid
      cm.RNRRetryCount cm.req.rnrretrcount cm.rep.rnrretrcount
      cm.PathPacketPayloadMTU cm.req.pppmtu
      cm.RetryCount cm.req.retrcount
      cm.PrimaryLocalACKTimeout cm.req.prim_localacktout
      cm.RemoteQPN cm.req.remoteqpneecn
      """
          .lines()
          .map(line -> List.of(line.split(" ", -1)))
          .collect(
              Collectors.toMap(
                  List::getFirst,
                  row ->
                      row.stream()
                          .skip(1)
                          .map(
                              name ->
                                  name.startsWith(".") ? name.substring(1) : "infiniband." + name)
                          .toList()));

  @TempDir private Path directory;

  private List<Path> captures() throws IOException {
    assumeTrue(Files.isDirectory(DATA), () -> "There are no captures in " + DATA);
    List<Path> captures = new ArrayList<>();
    try (Stream<Path> files = Files.walk(DATA, FileVisitOption.FOLLOW_LINKS)) {
      for (Path file : files.sorted().toList()) {
        if (file.toString().endsWith(".pcap")) {
          captures.add(file);
        } else if (file.toString().endsWith(".hex")) {
          captures.add(directory.resolve(file.getFileName() + ".pcap"));
          byte[] frame = HexFormat.of().parseHex(Files.readString(file).strip());
          try (PcapWriter writer =
              PcapWriter.create(captures.getLast(), CapturedFrame.Link.ETHERNET)) {
            writer.write(Instant.EPOCH, ByteBuffer.wrap(frame), 0, frame.length);
          }
        }
      }
    }
    return captures;
  }

  @Test
  void everyFieldOfEveryCaptureIsAsTsharkReadsIt() throws IOException {
    int packets = 0;
    for (Path capture : captures()) {
      packets += assertAgreement(capture);
    }
    assertThat(packets).isEqualTo(238);
  }

  /** Wireshark's own programs write the pcapng, and read the export. */
  @Test
  void soIsAMergedPcapngAndItsExport() throws IOException {
    Path merged = directory.resolve("merged.pcapng");
    List<String> merge = new ArrayList<>(List.of("mergecap", "-a", "-w", merged.toString()));
    captures().reversed().forEach(capture -> merge.add(capture.toString()));
    run(merge);
    Path export = directory.resolve("export.pcap");
    Outcome.of("trace --pcap " + export + " " + merged);
    assertThat(assertAgreement(merged)).isEqualTo(238);
    assertThat(assertAgreement(export)).isEqualTo(238);
  }

  @Test
  void onlyTheCapturesOfNaksHaveTrouble() throws IOException {
    for (Path capture : captures()) {
      List<String> expected =
          switch (capture.getFileName().toString()) {
            case "nak_psn_seq.pcap" -> List.of("warning loss");
            case "nak_rnr.pcap" -> List.of("error RNR");
            case "rocev2-cnp-connectx4lx.hex.pcap" -> List.of("note congestion");
            default -> List.of();
          };
      assertThat(TraceExplainTest.causes(capture)).as("%s", capture).isEqualTo(expected);
    }
  }

  private int assertAgreement(Path capture) throws IOException {
    List<String> names = FIELDS.values().stream().flatMap(List::stream).toList();
    List<String> command = new ArrayList<>(List.of("tshark", "-n", "-r", capture.toString()));
    command.addAll(List.of("-T", "fields", "-E", "occurrence=f"));
    names.forEach(name -> command.addAll(List.of("-e", name)));
    List<String> theirs = run(command).lines().toList();
    List<String> ours = Outcome.of("trace --json " + capture).out().lines().toList();
    assertThat(ours).as("%s", capture).hasSameSizeAs(theirs);
    for (int index = 0; index < ours.size(); index++) {
      Map<String, String> packet = flatten(ours.get(index));
      String[] row = theirs.get(index).split("\t", -1);
      boolean local = packet.get("link").equals("infiniband");
      Map<String, String> expected = new TreeMap<>();
      FIELDS.forEach(
          (field, sources) ->
              sources.stream()
                  // On a native link, IP and UDP are those of IPoIB's payload.
                  .filter(name -> !(local && name.matches("(ip|ipv6|udp)\\..*")))
                  .map(name -> row[names.indexOf(name)])
                  .filter(value -> !value.isEmpty())
                  .findFirst()
                  .ifPresent(value -> expected.put(field, canonical(field, value))));
      Map<String, String> actual = new TreeMap<>();
      packet.put("source_address", packet.get(local ? "sgid" : "source"));
      packet.put("destination_address", packet.get(local ? "dgid" : "destination"));
      FIELDS.keySet().stream()
          .filter(field -> packet.get(field) != null)
          .forEach(field -> actual.put(field, canonical(field + " of ours", packet.get(field))));
      assertThat(actual).as("%s, frame %d", capture, index + 1).isEqualTo(expected);
      assertThat(packet.get("icrc_ok")).isEqualTo("true");
    }
    return ours.size();
  }

  private static String canonical(String field, String value) {
    if (field.contains("_address")) {
      return InetAddress.ofLiteral(value).getHostAddress();
    }
    // tshark shows these as bytes.
    if (field.equals("immediate") || field.equals("invalidate_rkey")) {
      return new BigInteger(value.replace(":", ""), 16).toString();
    }
    return value.startsWith("0x")
        ? new BigInteger(value.substring(2), 16).toString()
        : value
            .replace("true", "1")
            .replace("false", "0")
            .replace("True", "1")
            .replace("False", "0");
  }

  private static Map<String, String> flatten(String json) throws IOException {
    Map<String, String> fields = new HashMap<>();
    try (JsonParser parser = new JsonFactory().createParser(json)) {
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        if (token.isScalarValue()) {
          String path = parser.getParsingContext().pathAsPointer().toString();
          fields.put(path.substring(1).replace('/', '.'), parser.getText());
        }
      }
    }
    return fields;
  }

  private String run(List<String> command) throws IOException {
    Outcome outcome = Running.start(new ProcessBuilder(command), directory).finish();
    assertThat(outcome.status()).as(outcome.err()).isZero();
    return outcome.out();
  }
}
