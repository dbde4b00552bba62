package io.verbena.shim;

import static io.verbena.linux.Errno.ENODEV;

import io.verbena.linux.ErrnoException;
import java.util.List;

/**
 * What a daemon records and serves, or what a program wants it to. An empty text means nothing.
 *
 * @param recording an absolute path
 * @param metrics the value of {@code --metrics}
 */
public record ObservationSettings(String recording, boolean payloads, String metrics) {
  static final ObservationSettings NONE = new ObservationSettings("", false, "");

  public ObservationSettings {
    recording = recording.replaceAll("/(\\.?/)+", "/").replaceAll("(?<=.)/\\.?$", "");
  }

  /** From the fields of a library's introduction that follow the version and the interface. */
  static ObservationSettings of(List<String> fields) {
    return fields.size() < 5
        ? NONE
        : new ObservationSettings(fields.get(2), !fields.get(3).isEmpty(), fields.get(4));
  }

  /** Refuses a program that wants more than this. */
  void checkCovers(ObservationSettings wanted, boolean service) {
    if (!wanted.recording.isEmpty() && !wanted.recording.equals(recording)) {
      throw lacks("--record " + wanted.recording, service);
    }
    if (wanted.payloads && !payloads) {
      throw lacks("--record-payloads", service);
    }
    if (!wanted.metrics.isEmpty() && !wanted.metrics.equals(metrics)) {
      throw lacks("--metrics " + wanted.metrics, service);
    }
  }

  private static ErrnoException lacks(String option, boolean service) {
    return new ErrnoException(
        ENODEV,
        "This program wants %s, and %s",
        option,
        service
            ? "the system service runs without that. Only its administrator can change it."
            : "the daemon is in use without that. `verbena status` shows by what, and `verbena stop` ends it.");
  }
}
