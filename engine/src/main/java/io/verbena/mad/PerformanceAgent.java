package io.verbena.mad;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.PmaFields;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Serves a node's port counters to the performance management class. A Set clears what this agent
 * shows, and leaves the device's own counters alone.
 */
public final class PerformanceAgent implements MadService.Server {
  /** The RespTimeValue: 4.096 µs × 2^18, about a second. */
  private static final int RESPONSE_TIME = 18;

  private static final int ALL_PORTS = 0xFF;

  /** Where the counts come from. */
  public interface Source {
    long count(int port, PortCounter counter);
  }

  /** A counter in one of the two attributes: where it lies, and its bit of CounterSelect. */
  private record Row(MadField field, int selectBit, PortCounter counter) {}

  private record Cell(int port, Row row) {}

  private static final List<Row> NARROW =
      List.of(
          new Row(PmaFields.LINK_DOWNED, 2, PortCounter.LINK_DOWNED),
          new Row(PmaFields.RCV_ERRORS, 3, PortCounter.RCV_ERRORS),
          new Row(PmaFields.RCV_SWITCH_RELAY_ERRORS, 5, PortCounter.RCV_SWITCH_RELAY_ERRORS),
          new Row(PmaFields.XMIT_DISCARDS, 6, PortCounter.XMIT_DISCARDS),
          new Row(PmaFields.XMIT_CONSTRAINT_ERRORS, 7, PortCounter.XMIT_CONSTRAINT_ERRORS),
          new Row(PmaFields.RCV_CONSTRAINT_ERRORS, 8, PortCounter.RCV_CONSTRAINT_ERRORS),
          new Row(PmaFields.EXCESSIVE_BUFFER_OVERRUNS, 10, PortCounter.EXCESSIVE_BUFFER_OVERRUNS),
          new Row(PmaFields.VL15_DROPPED, 11, PortCounter.VL15_DROPPED),
          new Row(PmaFields.XMIT_DATA, 12, PortCounter.XMIT_DATA),
          new Row(PmaFields.RCV_DATA, 13, PortCounter.RCV_DATA),
          new Row(PmaFields.XMIT_PKTS, 14, PortCounter.XMIT_PKTS),
          new Row(PmaFields.RCV_PKTS, 15, PortCounter.RCV_PKTS));

  private static final List<Row> WIDE =
      List.of(
          new Row(PmaFields.WIDE_XMIT_DATA, 0, PortCounter.XMIT_DATA),
          new Row(PmaFields.WIDE_RCV_DATA, 1, PortCounter.RCV_DATA),
          new Row(PmaFields.WIDE_XMIT_PKTS, 2, PortCounter.XMIT_PKTS),
          new Row(PmaFields.WIDE_RCV_PKTS, 3, PortCounter.RCV_PKTS));

  private final MadService service;
  private final int ports;
  private final int own;
  private final Source source;
  private final Map<Cell, Long> clearedAt = new HashMap<>();

  private PerformanceAgent(MadService service, int ports, int own, Source source) {
    this.service = service;
    this.ports = ports;
    this.own = own;
    this.source = source;
  }

  /**
   * Serves the counters of a node's ports. An adapter answers for the port that is asked, whichever
   * is selected: tools select 0 unless told, and a program knows its own port as 1.
   *
   * @param own the port that the agent is on; 0 on a switch
   */
  public static void register(MadService service, int ports, int own, Source source) {
    service.register(
        Stream.of(Mad.METHOD_GET, Mad.METHOD_SET)
            .map(
                method ->
                    new MadService.Topic(PmaFields.MGMT_CLASS, PmaFields.CLASS_VERSION, 0, method))
            .toList(),
        new PerformanceAgent(service, ports, own, source));
  }

  @Override
  public boolean serve(AssembledMad request, MadAddress from) {
    Mad mad = request.header();
    int status =
        switch (mad.get(Mad.ATTRIBUTE_ID)) {
          case PmaFields.CLASS_PORT_INFO -> describe(mad);
          case PmaFields.PORT_COUNTERS -> report(mad, NARROW);
          case PmaFields.PORT_COUNTERS_EXTENDED -> report(mad, WIDE);
          default -> Mad.UNSUPPORTED_ATTRIBUTE;
        };
    service.answer(from, mad, status);
    return true;
  }

  private static int describe(Mad mad) {
    if (mad.get(Mad.METHOD) != Mad.METHOD_GET) {
      return Mad.UNSUPPORTED_ATTRIBUTE;
    }
    mad.set(AssembledMad.dataField(mad), new byte[0])
        .set(PmaFields.BASE_VERSION, Mad.CURRENT_BASE_VERSION)
        .set(PmaFields.INFO_CLASS_VERSION, PmaFields.CLASS_VERSION)
        .set(
            PmaFields.CAPABILITY_MASK, PmaFields.EXTENDED_WIDTH_NO_IETF | PmaFields.ALL_PORT_SELECT)
        .set(PmaFields.RESPONSE_TIME, RESPONSE_TIME);
    return 0;
  }

  private int report(Mad mad, List<Row> rows) {
    int port = mad.get(PmaFields.PORT_SELECT);
    int selected = mad.get(PmaFields.COUNTER_SELECT);
    if (port > ports && port != ALL_PORTS) {
      return Mad.INVALID_FIELD;
    }
    mad.set(AssembledMad.dataField(mad), new byte[0])
        .set(PmaFields.PORT_SELECT, port)
        .set(PmaFields.COUNTER_SELECT, selected);
    for (Row row : rows) {
      boolean clear = mad.get(Mad.METHOD) == Mad.METHOD_SET && (selected >> row.selectBit & 1) != 0;
      long shown = chosen(port).mapToLong(number -> read(new Cell(number, row), clear)).sum();
      // Counters stop at their highest value; they do not wrap.
      long highest = row.field.bits() == Long.SIZE ? Long.MAX_VALUE : (1L << row.field.bits()) - 1;
      mad.set(row.field, Math.min(highest, shown));
    }
    return 0;
  }

  private IntStream chosen(int port) {
    return own != 0
        ? IntStream.of(own)
        : port == ALL_PORTS ? IntStream.rangeClosed(1, ports) : IntStream.of(port);
  }

  private long read(Cell cell, boolean clear) {
    long total = source.count(cell.port, cell.row.counter);
    if (clear) {
      clearedAt.put(cell, total);
    }
    return total - clearedAt.getOrDefault(cell, 0L);
  }
}
