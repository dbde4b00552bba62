package io.verbena.mad;

import io.verbena.packet.mad.Field;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.Pma;
import io.verbena.verbs.Counter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * Serves the port's counters to the performance management class. A Set clears what this agent
 * shows, and leaves the device's own counters alone.
 */
public final class PerformanceAgent implements MadService.Server {
  /** 4.096 µs × 2^18, about a second. */
  private static final int RESPONSE_TIME = 18;

  private static final int ALL_PORTS = 0xFF;

  /** A counter of the spec: where it lies, its bit of CounterSelect, and what it adds up. */
  private record Row(Field field, int selectBit, int unit, List<Counter> sources) {
    Row(Field field, int selectBit, int unit, Counter... sources) {
      this(field, selectBit, unit, List.of(sources));
    }
  }

  private static final List<Row> NARROW =
      List.of(
          new Row(
              Pma.RCV_ERRORS,
              3,
              1,
              Counter.DROPPED_BAD_ICRC,
              Counter.DROPPED_TRUNCATED,
              Counter.DROPPED_BAD_LENGTH),
          new Row(Pma.XMIT_DISCARDS, 6, 1, Counter.SEND_ERRORS),
          new Row(Pma.RCV_CONSTRAINT_ERRORS, 8, 1, Counter.DROPPED_BAD_PKEY),
          new Row(Pma.XMIT_DATA, 12, 4, Counter.BYTES_SENT),
          new Row(Pma.RCV_DATA, 13, 4, Counter.BYTES_RECEIVED),
          new Row(Pma.XMIT_PKTS, 14, 1, Counter.PACKETS_SENT),
          new Row(Pma.RCV_PKTS, 15, 1, Counter.PACKETS_RECEIVED));

  private static final List<Row> WIDE =
      List.of(
          new Row(Pma.WIDE_XMIT_DATA, 0, 4, Counter.BYTES_SENT),
          new Row(Pma.WIDE_RCV_DATA, 1, 4, Counter.BYTES_RECEIVED),
          new Row(Pma.WIDE_XMIT_PKTS, 2, 1, Counter.PACKETS_SENT),
          new Row(Pma.WIDE_RCV_PKTS, 3, 1, Counter.PACKETS_RECEIVED));

  private final MadService service;
  private final ToLongFunction<Counter> counters;
  private final Map<Row, Long> clearedAt = new HashMap<>();

  private PerformanceAgent(MadService service, ToLongFunction<Counter> counters) {
    this.service = service;
    this.counters = counters;
  }

  public static void register(MadService service, ToLongFunction<Counter> counters) {
    service.register(
        Stream.of(Mad.METHOD_GET, Mad.METHOD_SET)
            .map(method -> new MadService.Topic(Pma.MGMT_CLASS, Pma.CLASS_VERSION, 0, method))
            .toList(),
        new PerformanceAgent(service, counters));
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
        .set(Pma.CAPABILITY_MASK, Pma.EXTENDED_WIDTH_NO_IETF)
        .set(Pma.RESPONSE_TIME, RESPONSE_TIME);
    return 0;
  }

  private int report(Mad mad, List<Row> rows) {
    int port = mad.get(Pma.PORT_SELECT);
    int selected = mad.get(Pma.COUNTER_SELECT);
    if (port > 1 && port != ALL_PORTS) {
      return Mad.INVALID_FIELD;
    }
    mad.set(Message.dataField(mad), new byte[0])
        .set(Pma.PORT_SELECT, port)
        .set(Pma.COUNTER_SELECT, selected);
    for (Row row : rows) {
      long total = row.sources.stream().mapToLong(counters).sum() / row.unit;
      if (mad.get(Mad.METHOD) == Mad.METHOD_SET && (selected >> row.selectBit & 1) != 0) {
        clearedAt.put(row, total);
      }
      // Counters stop at their highest value; they do not wrap.
      long highest = row.field.bits() == Long.SIZE ? Long.MAX_VALUE : (1L << row.field.bits()) - 1;
      mad.set(row.field, Math.min(highest, total - clearedAt.getOrDefault(row, 0L)));
    }
    return 0;
  }
}
