package io.verbena.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.HashMap;
import java.util.Map;

/** How a command ended, and what it printed. */
record Outcome(int status, String out, String err) {
  /** Runs {@code verbena} in this JVM. */
  static Outcome of(String arguments) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    String[] words = arguments.isEmpty() ? new String[0] : arguments.split(" ");
    int status =
        Verbena.commandLine(words)
            .setOut(new PrintWriter(out))
            .setErr(new PrintWriter(err))
            .execute(words);
    return new Outcome(status, out.toString(), err.toString());
  }

  /** The top-level fields of the output, which must be one JSON object and nothing else. */
  Map<String, String> json() throws IOException {
    Map<String, String> fields = new HashMap<>();
    try (JsonParser parser = new JsonFactory().createParser(out)) {
      assertThat(parser.nextToken()).as(err).isEqualTo(JsonToken.START_OBJECT);
      while (parser.nextToken() == JsonToken.FIELD_NAME) {
        parser.nextToken();
        fields.put(parser.currentName(), parser.getText());
        parser.skipChildren();
      }
      assertThat(parser.nextToken()).isNull();
    }
    return fields;
  }

  /** Standard error, less the caveat of a device that is not on the standard port. */
  String complaints() {
    return err.replaceFirst("^verbena: The device is on UDP port .*\\R", "");
  }

  double number(String field) throws IOException {
    return Double.parseDouble(json().get(field));
  }
}
