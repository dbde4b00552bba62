package io.verbena.sm.plan;

import static io.verbena.sm.plan.PlanReport.count;
import static io.verbena.sm.plan.PlanReport.format;
import static io.verbena.sm.topology.Topology.NONE;

import io.verbena.sm.performance.LinkCondition;
import io.verbena.sm.routing.CheckedRouting;
import io.verbena.sm.text.PrintableText;
import io.verbena.sm.topology.Topology;
import java.io.StringWriter;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;

/** A plan as SVG: a box for each switch, and a line for the cables between each two. */
final class PlanSvg {
  /** From idle to busiest. Blue to red is told apart by those who confuse red and green. */
  private static final int[] RAMP = {0xd0d7de, 0x74add1, 0x4575b4, 0xfdae61, 0xd73027};

  /** For bad and drained links. It is not on the ramp. */
  private static final String MARKED = "#c026d3";

  private static final int MARGIN = 60;
  private static final int HEADER = 100;
  private static final int LABEL_ROOM = 190;
  private static final int LONGEST_LABEL = 32;
  private static final int MOST_LABELLED = 150;
  private static final int LEGEND_STEPS = 40;

  private final Topology topology;
  private final SimulatedOutage outage;
  private final List<LinkCondition> conditions;
  private final CheckedRouting routing;
  private final TopologySummary summary;
  private final TopologySummary remaining;
  private final SwitchLayout layout;
  private final int width;
  private final int height;
  private final long fullScale;
  private final StringWriter text = new StringWriter();
  private final XMLStreamWriter xml;

  /** The cables between two switches that have all failed, or all not. */
  private record Bundle(int from, int to, boolean failed) {}

  private record Traffic(int cables, long most) {
    Traffic plus(Traffic other) {
      return new Traffic(cables + other.cables, Math.max(most, other.most));
    }
  }

  PlanSvg(
      CheckedRouting whole,
      SimulatedOutage outage,
      CheckedRouting repaired,
      List<LinkCondition> conditions) {
    this.outage = outage;
    this.conditions = conditions;
    topology = whole.topology();
    routing = repaired;
    summary = new TopologySummary(topology);
    remaining = new TopologySummary(repaired.topology());
    layout = new SwitchLayout(whole, summary);
    width = Math.clamp(30L * layout.across, 900, 4000);
    height = layout.rows == 0 ? width : Math.max(1, layout.rows - 1) * Math.max(280, width / 5);
    // So that a tree which holds no host up is not red, however evenly it is loaded.
    fullScale = Math.max(Math.max(1, 2 * remaining.routesPerHost), repaired.verdict().maxLoad());
    try {
      xml = XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(text);
      draw();
    } catch (XMLStreamException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public String toString() {
    return text.toString();
  }

  private void draw() throws XMLStreamException {
    xml.writeStartDocument("UTF-8", "1.0");
    int bottom = HEADER + height + (layout.rows > 0 ? 2 * LABEL_ROOM : MARGIN);
    open("svg", "viewBox", format("0 0 %d %d", width + MARGIN + LABEL_ROOM, bottom));
    xml.writeDefaultNamespace("http://www.w3.org/2000/svg");
    attributes("font-family", "sans-serif", "font-size", 10);
    open("rect", "width", "100%", "height", "100%", "fill", "white");
    close();
    drawLegend();
    List<Map.Entry<Bundle, Traffic>> busiestLast =
        bundles().entrySet().stream()
            .sorted(
                Comparator.comparingLong(
                    entry -> entry.getKey().failed() ? Long.MAX_VALUE : entry.getValue().most()))
            .toList();
    for (Map.Entry<Bundle, Traffic> entry : busiestLast) {
      drawBundle(entry.getKey(), entry.getValue());
    }
    drawConditions();
    for (int node : summary.switches) {
      drawSwitch(node);
    }
    close();
    xml.flush();
  }

  private void drawLegend() throws XMLStreamException {
    String title =
        format(
            "%s and %s, routed by %s. The busiest link has %,d routes, and a host's own has %,d.",
            count(remaining.switches.length, "switch", "switches"),
            count(remaining.hostPorts, "host port", "host ports"),
            routing.engine().label(),
            routing.verdict().maxLoad(),
            remaining.routesPerHost);
    label(title, "x", MARGIN, "y", 30, "font-size", 16);
    for (int step = 0; step <= LEGEND_STEPS; step++) {
      int left = MARGIN + 8 * step;
      open("rect", "x", left, "y", 44, "width", 9, "height", 12);
      attributes("fill", colour((double) step / LEGEND_STEPS));
      close();
      if (step % 10 == 0) {
        String routes = format("%,d", fullScale * step / LEGEND_STEPS);
        label(routes, "x", left + 4, "y", 70, "text-anchor", "middle");
      }
    }
    String key =
        "routes in a cable's busier direction" + (outage.isEmpty() ? "" : "; dashed: lost");
    label(key, "x", MARGIN + 8 * LEGEND_STEPS + 20, "y", 54, "font-size", 12);
    if (!conditions.isEmpty()) {
      label(
          "bad or drained links; dotted: no routes; a ring: a link to a host",
          "x",
          MARGIN + 8 * LEGEND_STEPS + 20,
          "y",
          70,
          "font-size",
          12,
          "fill",
          MARKED);
    }
  }

  private void drawConditions() throws XMLStreamException {
    Map<Long, Integer> switches = new HashMap<>();
    IntStream.of(summary.switches).forEach(node -> switches.put(topology.guid(node), node));
    for (LinkCondition link : conditions) {
      int[] ends =
          Stream.of(link.from(), link.to())
              .filter(Objects::nonNull)
              .map(end -> switches.get(end.guid()))
              .filter(Objects::nonNull)
              .mapToInt(node -> node)
              .toArray();
      if (ends.length == 2) {
        open("line", "x1", x(ends[0]), "y1", y(ends[0]), "x2", x(ends[1]), "y2", y(ends[1]));
      } else if (ends.length == 1) {
        open("circle", "cx", x(ends[0]), "cy", y(ends[0]), "r", 13, "fill", "none");
      } else {
        continue;
      }
      attributes("stroke", MARKED, "stroke-width", 3);
      if (link.use() == LinkCondition.Use.DRAINED || link.use() == LinkCondition.Use.UNUSABLE) {
        attributes("stroke-dasharray", "3 5");
      }
      tooltip(link.toString());
      close();
    }
  }

  private Map<Bundle, Traffic> bundles() {
    Map<Bundle, Traffic> bundles = new LinkedHashMap<>();
    for (int port : summary.links) {
      int peer = topology.peer(port);
      if (port < peer && !isStillDrained(port)) {
        int left = outage.survivingPort(port);
        int right = left == NONE ? NONE : routing.topology().peer(left);
        long most =
            right == NONE
                ? 0
                : Math.max(routing.verdict().load(left), routing.verdict().load(right));
        bundles.merge(
            new Bundle(topology.node(port), topology.node(peer), right == NONE),
            new Traffic(1, most),
            Traffic::plus);
      }
    }
    return bundles;
  }

  private boolean isStillDrained(int port) {
    int surviving = outage.survivingPort(port);
    return surviving != NONE && routing.topology().isDrained(surviving);
  }

  private void drawBundle(Bundle bundle, Traffic traffic) throws XMLStreamException {
    open("line", "x1", x(bundle.from()), "y1", y(bundle.from()));
    attributes("x2", x(bundle.to()), "y2", y(bundle.to()));
    attributes("stroke-width", format("%.1f", Math.sqrt(traffic.cables())));
    if (bundle.failed()) {
      attributes("stroke", "black", "stroke-dasharray", "5 4");
    } else {
      attributes("stroke", colour((double) traffic.most() / fullScale));
    }
    tooltip(
        format(
            "%s to %s: %s, %s",
            shortName(bundle.from()),
            shortName(bundle.to()),
            count(traffic.cables(), "cable", "cables"),
            bundle.failed() ? "lost" : format("at most %,d routes", traffic.most())));
    close();
  }

  private void drawSwitch(int node) throws XMLStreamException {
    long hosts =
        IntStream.rangeClosed(1, topology.portCount(node))
            .map(number -> topology.peer(topology.port(node, number)))
            .filter(peer -> peer != NONE && topology.isHost(topology.node(peer)))
            .count();
    boolean lost = outage.survivingPort(topology.port(node, 0)) == NONE;
    int side = Math.clamp(width / Math.max(1, layout.across) - 2, 3, 14);
    open("rect", "x", x(node) - side / 2, "y", y(node) - side / 2, "width", side, "height", side);
    attributes("stroke", "#24292f", "fill", lost ? "white" : hosts > 0 ? "#24292f" : "#8c959f");
    tooltip(topology.name(node) + ": " + count(hosts, "host", "hosts") + (lost ? ", lost" : ""));
    close();
    if (layout.rows > 0 && layout.across <= MOST_LABELLED) {
      boolean below = layout.y[node] > 0.99;
      String place = format("translate(%d %d)", x(node), y(node) + (below ? 16 : -12));
      label(shortName(node), "transform", place + (below ? " rotate(50)" : " rotate(-50)"));
    } else if (summary.switches.length <= MOST_LABELLED) {
      label(shortName(node), "x", x(node) + 10, "y", y(node) - 8);
    }
  }

  private String shortName(int node) {
    String name = PrintableText.of(topology.description(node));
    if (name.isEmpty()) {
      return PrintableText.guid(topology.guid(node));
    }
    // Switches of one make differ at the end of their descriptions, if anywhere.
    int excess = name.codePointCount(0, name.length()) - LONGEST_LABEL;
    return excess <= 3 ? name : "..." + name.substring(name.offsetByCodePoints(0, excess));
  }

  private int x(int node) {
    return MARGIN + (int) (layout.x[node] * width);
  }

  private int y(int node) {
    return HEADER + (layout.rows > 0 ? LABEL_ROOM : 20) + (int) (layout.y[node] * height);
  }

  private static String colour(double share) {
    double at = share * (RAMP.length - 1);
    int low = Math.min((int) at, RAMP.length - 2);
    int rgb = 0;
    for (int shift = 0; shift < 24; shift += 8) {
      int from = RAMP[low] >> shift & 0xff;
      int to = RAMP[low + 1] >> shift & 0xff;
      rgb |= (int) Math.round(from + (to - from) * (at - low)) << shift;
    }
    return format("#%06x", rgb);
  }

  private void label(String words, Object... attributes) throws XMLStreamException {
    open("text", attributes);
    xml.writeCharacters(words);
    close();
  }

  private void tooltip(String words) throws XMLStreamException {
    xml.writeStartElement("title");
    xml.writeCharacters(words);
    xml.writeEndElement();
  }

  private void open(String element, Object... attributes) throws XMLStreamException {
    xml.writeStartElement(element);
    attributes(attributes);
  }

  private void attributes(Object... namesAndValues) throws XMLStreamException {
    for (int i = 0; i < namesAndValues.length; i += 2) {
      xml.writeAttribute(namesAndValues[i].toString(), namesAndValues[i + 1].toString());
    }
  }

  private void close() throws XMLStreamException {
    xml.writeEndElement();
    xml.writeCharacters("\n");
  }
}
