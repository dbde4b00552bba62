package io.verbena.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Samples of a daemon's resident memory, taken at even intervals. */
final class ResidentMemory {
  private final long pid;
  private final List<Double> mebibytes = new ArrayList<>();

  ResidentMemory(long pid) {
    this.pid = pid;
  }

  void sample() throws IOException {
    try {
      String status = Files.readString(Path.of("/proc/" + pid + "/status"));
      mebibytes.add(OutputParser.residentMebibytes(status));
    } catch (IOException | IllegalArgumentException e) {
      throw new IOException("The daemon with process ID " + pid + " has died.", e);
    }
  }

  double growth() {
    return growth(mebibytes);
  }

  /**
   * Returns the growth from the second quarter of the samples to the last. It compares their lower
   * quartiles, since the memory rightly rises while a program has many objects.
   */
  static double growth(List<Double> samples) {
    return Math.max(0, lowerQuartile(samples, 3) - lowerQuartile(samples, 1));
  }

  private static double lowerQuartile(List<Double> samples, int quarter) {
    int length = samples.size() / 4;
    List<Double> part = samples.subList(quarter * length, (quarter + 1) * length);
    return part.stream().sorted().toList().get(length / 4);
  }

  @Override
  public String toString() {
    return Math.round(mebibytes.getLast()) + " MiB";
  }
}
