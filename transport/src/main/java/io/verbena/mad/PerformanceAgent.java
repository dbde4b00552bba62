package io.verbena.mad;

import io.verbena.packet.mad.Field;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.Pma;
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
  /** 4.096 µs × 2^18, about a second. */
  private static final int RESPONSE_TIME = 18;

  private static final int ALL_PORTS = 0xFF;

  /** Where the counts come from. */
  public interface Source {
    long count(int port, PortCounter counter);
  }

  /** A counter in one of the two attributes: where it lies, and its bit of CounterSelect. */
  private record Row(Field field, int selectBit, PortCounter counter) {}

  private record Cell(int port, Row row) {}

  private static final List<Row> NARROW =
      List.of(
          new Row(Pma.LINK_DOWNED, 2, PortCounter.LINK_DOWNED),
          new Row(Pma.RCV_ERRORS, 3, PortCounter.RCV_ERRORS),
          new Row(Pma.RCV_SWITCH_RELAY_ERRORS, 5, PortCounter.RCV_SWITCH_RELAY_ERRORS),
          new Row(Pma.XMIT_DISCARDS, 6, PortCounter.XMIT_DISCARDS),
          new Row(Pma.XMIT_CONSTRAINT_ERRORS, 7, PortCounter.XMIT_CONSTRAINT_ERRORS),
          new Row(Pma.RCV_CONSTRAINT_ERRORS, 8, PortCounter.RCV_CONSTRAINT_ERRORS),
          new Row(Pma.EXCESSIVE_BUFFER_OVERRUNS, 10, PortCounter.EXCESSIVE_BUFFER_OVERRUNS),
          new Row(Pma.VL15_DROPPED, 11, PortCounter.VL15_DROPPED),
          new Row(Pma.XMIT_DATA, 12, PortCounter.XMIT_DATA),
          new Row(Pma.RCV_DATA, 13, PortCounter.RCV_DATA),
          new Row(Pma.XMIT_PKTS, 14, PortCounter.XMIT_PKTS),
          new Row(Pma.RCV_PKTS, 15, PortCounter.RCV_PKTS));

  private static final List<Row> WIDE =
      List.of(
          new Row(Pma.WIDE_XMIT_DATA, 0, PortCounter.XMIT_DATA),
          new Row(Pma.WIDE_RCV_DATA, 1, PortCounter.RCV_DATA),
          new Row(Pma.WIDE_XMIT_PKTS, 2, PortCounter.XMIT_PKTS),
          new Row(Pma.WIDE_RCV_PKTS, 3, PortCounter.RCV_PKTS));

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
            .map(method -> new MadService.Topic(Pma.MGMT_CLASS, Pma.CLASS_VERSION, 0, method))
            .toList(),
        new PerformanceAgent(service, ports, own, source));
  }

  @Override
  public boolean serve(Message request, MadAddress from) {
    Mad mad = request.header();
    int status =
        switch (mad.get(Mad.ATTRIBUTE_ID)) {
          case Pma.CLASS_PORT_INFO -> describe(mad);
          case Pma.PORT_COUNTERS -> report(mad, NARROW);
          case Pma.PORT_COUNTERS_EXTENDED -> report(mad, WIDE);
          default -> Mad.UNSUPPORTED_ATTRIBUTE;
        };
    service.answer(from, mad, status);
    return true;
  }

  private static int describe(Mad mad) {
    if (mad.get(Mad.METHOD) != Mad.METHOD_GET) {
      return Mad.UNSUPPORTED_ATTRIBUTE;
    }
    mad.set(Message.dataField(mad), new byte[0])
        .set(Pma.BASE_VERSION, Mad.CURRENT_BASE_VERSION)
        .set(Pma.INFO_CLASS_VERSION, Pma.CLASS_VERSION)
        .set(Pma.CAPABILITY_MASK, Pma.EXTENDED_WIDTH_NO_IETF | Pma.ALL_PORT_SELECT)
        .set(Pma.RESPONSE_TIME, RESPONSE_TIME);
    return 0;
  }

  private int report(Mad mad, List<Row> rows) {
    int port = mad.get(Pma.PORT_SELECT);
    int selected = mad.get(Pma.COUNTER_SELECT);
    if (port > ports && port != ALL_PORTS) {
      return Mad.INVALID_FIELD;
    }
    mad.set(Message.dataField(mad), new byte[0])
        .set(Pma.PORT_SELECT, port)
        .set(Pma.COUNTER_SELECT, selected);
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
