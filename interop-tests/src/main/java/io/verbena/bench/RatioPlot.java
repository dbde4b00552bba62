package io.verbena.bench;

import java.util.List;
import java.util.Locale;

/** An SVG plot of how much better or worse than its peer each row is. */
final class RatioPlot {
  private static final int WIDTH = 960;
  private static final int TOP = 40;
  private static final int LINE = 26;
  private static final int PEER_X = 490;
  private static final int PIXELS_PER_DOUBLING = 100;

  /**
   * The axis runs from a quarter of the peer to four times it, and further ratios stay at its ends.
   */
  private static final int DOUBLINGS = 2;

  private static final List<String> TICKS =
      List.of("4× worse", "2× worse", "the peer", "2× better", "4× better");

  private final StringBuilder svg = new StringBuilder();

  RatioPlot(List<BenchResult> results) {
    List<BenchResult> shown = results.stream().filter(result -> result.peer().isPresent()).toList();
    int bottom = TOP + LINE * shown.size();
    add(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' width='%1$d'"
            + " font-family='sans-serif' font-size='13' fill='#222'>",
        WIDTH, bottom + TOP);
    add("<rect width='100%%' height='100%%' fill='white'/>");
    for (int tick = -DOUBLINGS; tick <= DOUBLINGS; tick++) {
      int x = PEER_X + tick * PIXELS_PER_DOUBLING;
      add("<path d='M%d %dV%d' stroke='%s'/>", x, TOP - 8, bottom, tick == 0 ? "#222" : "#ddd");
      text(x, TOP - 16, "middle", TICKS.get(tick + DOUBLINGS));
    }
    for (int line = 0; line < shown.size(); line++) {
      draw(shown.get(line), TOP + LINE * line + LINE / 2);
    }
    text(
        PEER_X,
        bottom + 24,
        "middle",
        "A dot is the ratio of the medians, filled if Verbena is ahead; a bar spans the rounds.");
    add("</svg>");
  }

  private void draw(BenchResult result, int y) {
    BenchTarget target = result.row().target();
    MedianAndRange ratio = result.judged();
    boolean ahead = x(target, ratio.median()) >= PEER_X;
    String colour = ahead ? "#1a7f37" : "#cf222e";
    int edge = DOUBLINGS * PIXELS_PER_DOUBLING + 14;
    text(PEER_X - edge, y + 4, "end", result.row().title());
    add(
        "<path d='M%d %dH%d' stroke='%s' stroke-width='3' opacity='0.4'/>",
        x(target, ratio.min()), y, x(target, ratio.max()), colour);
    add(
        "<circle cx='%d' cy='%d' r='5' stroke='%s' stroke-width='2' fill='%s'/>",
        x(target, ratio.median()), y, colour, ahead ? colour : "white");
    text(
        PEER_X + edge,
        y + 4,
        "start",
        ResultTable.format(ratio.median()) + " × " + peerName(result.row()));
  }

  private static String peerName(BenchRow row) {
    BenchTrial peer = row.peer().orElseThrow().trial();
    return peer.equals(row.verbena().trial()) ? "its own" : peer.name();
  }

  /** Only the target's relation matters here: it says whether more is better. */
  private static long x(BenchTarget target, double ratio) {
    double doublings = Math.log(ratio) / Math.log(2);
    double better = target.relation() == BenchTarget.Relation.AT_LEAST ? doublings : -doublings;
    return PEER_X + Math.round(Math.clamp(better, -DOUBLINGS, DOUBLINGS) * PIXELS_PER_DOUBLING);
  }

  private void text(int x, int y, String anchor, String words) {
    String escaped = words.replace("&", "&amp;").replace("<", "&lt;");
    add("<text x='%d' y='%d' text-anchor='%s'>%s</text>", x, y, anchor, escaped);
  }

  @SuppressWarnings("AnnotateFormatMethod") // The driver is built with the JDK alone.
  private void add(String form, Object... values) {
    svg.append(String.format(Locale.ROOT, form, values)).append('\n');
  }

  @Override
  public String toString() {
    return svg.toString();
  }
}
