package io.verbena.cli.output;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.io.PrintWriter;

/** Prints one JSON object on one line. */
public final class JsonOutput {
  public interface Fields {
    void writeTo(JsonGenerator json) throws IOException;
  }

  private JsonOutput() {}

  public static void print(PrintWriter out, Fields fields) throws IOException {
    try (JsonGenerator json = new JsonFactory().createGenerator(out)) {
      json.disable(JsonGenerator.Feature.AUTO_CLOSE_TARGET);
      json.writeStartObject();
      fields.writeTo(json);
      json.writeEndObject();
    }
    out.println();
    out.flush();
  }
}
