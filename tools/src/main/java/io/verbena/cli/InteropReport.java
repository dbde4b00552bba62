package io.verbena.cli;

import io.verbena.cli.output.TextTable;
import io.verbena.conformance.ConformanceRule;
import io.verbena.conformance.ConformanceTester;
import io.verbena.conformance.RuleResult;
import io.verbena.conformance.RuleVerdict;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;

/** The results of {@code verbena interop}: text as they come, and JUnit XML at the end. */
final class InteropReport {
  private final PrintWriter out;
  private final List<ConformanceRule> rules;
  private final boolean captured;
  private final int nameWidth;
  private final List<RuleResult> results = new ArrayList<>();
  private volatile String farSide = "unreached";
  private boolean written;

  InteropReport(PrintWriter out, List<ConformanceRule> rules, boolean captured) {
    this.out = out;
    this.rules = rules;
    this.captured = captured;
    nameWidth = rules.stream().mapToInt(rule -> rule.name().length()).max().orElse(0);
  }

  /** Tries every rule, until the far side is lost. */
  void fill(ConformanceTester tester) throws IOException {
    farSide = TextTable.printable(tester.farSide());
    for (ConformanceRule rule : rules) {
      try {
        add(tester.test(rule));
      } catch (IOException e) {
        throw new IOException("In " + rule.name() + ": " + e.getMessage(), e);
      }
    }
    printSummary();
  }

  private void add(RuleResult result) {
    synchronized (this) {
      results.add(result);
    }
    String columns = "%-13s  %-" + nameWidth + "s  %s%n";
    out.printf(columns, result.verdict(), result.rule().name(), result.rule().statement());
    if (result.verdict() != RuleVerdict.PASS) {
      out.printf(columns, "", "", detail(result));
    }
    out.flush();
  }

  private String detail(RuleResult result) {
    String detail = TextTable.printable(result.detail());
    return captured && result.frames() > 0
        ? "%s See frames %d to %d."
            .formatted(detail, result.firstFrame(), result.firstFrame() + result.frames() - 1)
        : detail;
  }

  long count(RuleVerdict verdict) {
    return results.stream().filter(result -> result.verdict() == verdict).count();
  }

  private void printSummary() {
    out.printf(
        "%n%s: %d pass, %d fail, %d not supported%n",
        farSide,
        count(RuleVerdict.PASS),
        count(RuleVerdict.FAIL),
        count(RuleVerdict.NOT_SUPPORTED));
    out.flush();
  }

  /**
   * Writes a test case for each rule. Those that were not tried are errors. Any thread may call it,
   * and only the first call writes.
   */
  synchronized void writeJunit(OutputStream file) throws IOException {
    if (written) {
      return;
    }
    written = true;
    List<ConformanceRule> untried = rules.subList(results.size(), rules.size());
    try {
      XMLStreamWriter xml =
          XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(file, "UTF-8");
      xml.writeStartDocument("UTF-8", "1.0");
      xml.writeCharacters("\n");
      xml.writeStartElement("testsuite");
      attribute(xml, "name", "verbena interop: " + farSide);
      attribute(xml, "tests", rules.size());
      attribute(xml, "failures", count(RuleVerdict.FAIL));
      attribute(xml, "errors", untried.size());
      attribute(xml, "skipped", count(RuleVerdict.NOT_SUPPORTED));
      attribute(
          xml,
          "time",
          seconds(results.stream().map(RuleResult::time).reduce(Duration.ZERO, Duration::plus)));
      for (RuleResult result : results) {
        startCase(xml, result.rule(), result.time());
        if (result.verdict() != RuleVerdict.PASS) {
          String element = result.verdict() == RuleVerdict.FAIL ? "failure" : "skipped";
          explain(xml, element, detail(result), result.rule());
        }
        xml.writeEndElement();
      }
      for (ConformanceRule rule : untried) {
        startCase(xml, rule, Duration.ZERO);
        explain(xml, "error", "The run ended before this rule had a result.", rule);
        xml.writeEndElement();
      }
      xml.writeCharacters("\n");
      xml.writeEndDocument();
      xml.writeCharacters("\n");
      xml.close();
      file.flush();
    } catch (XMLStreamException e) {
      throw e.getCause() instanceof IOException cause
          ? cause
          : new IOException("Cannot write the JUnit file: " + e.getMessage(), e);
    }
  }

  private static void startCase(XMLStreamWriter xml, ConformanceRule rule, Duration time)
      throws XMLStreamException {
    xml.writeCharacters("\n  ");
    xml.writeStartElement("testcase");
    attribute(xml, "classname", rule.group());
    attribute(xml, "name", rule.name());
    attribute(xml, "time", seconds(time));
  }

  private static void explain(
      XMLStreamWriter xml, String element, String message, ConformanceRule rule)
      throws XMLStreamException {
    xml.writeStartElement(element);
    attribute(xml, "message", message);
    xml.writeCharacters(rule.statement());
    xml.writeEndElement();
  }

  /** XML cannot hold U+FFFE and U+FFFF, even as escapes. */
  private static void attribute(XMLStreamWriter xml, String name, Object value)
      throws XMLStreamException {
    xml.writeAttribute(name, value.toString().replaceAll("[\\x{FFFE}\\x{FFFF}]", "?"));
  }

  private static String seconds(Duration time) {
    return String.format(Locale.ROOT, "%.3f", time.toNanos() / 1e9);
  }
}
