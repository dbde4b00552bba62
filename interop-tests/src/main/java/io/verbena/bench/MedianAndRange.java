package io.verbena.bench;

import java.util.stream.DoubleStream;

/** The median, least and greatest value of one figure over the rounds. */
record MedianAndRange(double median, double min, double max) {
  static MedianAndRange of(DoubleStream samples) {
    double[] sorted = samples.sorted().toArray();
    int count = sorted.length;
    return new MedianAndRange(
        (sorted[(count - 1) / 2] + sorted[count / 2]) / 2, sorted[0], sorted[count - 1]);
  }
}
