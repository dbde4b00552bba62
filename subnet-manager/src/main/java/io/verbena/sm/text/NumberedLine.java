package io.verbena.sm.text;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.StringTokenizer;

/** A line of a file, with no space at either end. */
public record NumberedLine(Path file, int number, String text) {
  /** What comes before the first {@code #}. */
  public String uncommented() {
    int comment = text.indexOf('#');
    return comment < 0 ? text : text.substring(0, comment).strip();
  }

  /** The words before the first {@code #}. */
  public List<String> words() {
    List<String> words = new ArrayList<>(3);
    for (StringTokenizer all = new StringTokenizer(uncommented()); all.hasMoreTokens(); ) {
      words.add(all.nextToken());
    }
    return words;
  }

  public BadFileException bad(String cause) {
    return new BadFileException(file, number, cause);
  }

  /** A warning that begins with the file and the line. */
  public String remark(String remark) {
    return file + ":" + number + ": " + remark;
  }
}
