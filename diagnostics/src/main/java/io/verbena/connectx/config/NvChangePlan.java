package io.verbena.connectx.config;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Some wanted settings, judged together, since one may open the gate of another.
 *
 * @param command what would make the change; empty if any of it is refused
 */
public record NvChangePlan(List<Change> changes, Optional<String> command) {
  /** From best to worst. */
  public enum Verdict {
    OK,
    /** Nothing speaks against it, but the input lacks a bit that it depends on. */
    UNKNOWN,
    REFUSED
  }

  public record Change(
      String name,
      Optional<String> from,
      String to,
      Verdict verdict,
      List<String> reasons,
      String meaning) {}

  /**
   * Judges settings of the form NAME=VALUE.
   *
   * @param device how the command is to name the card
   * @throws IOException if a name or a value is not one that the database knows
   */
  public static NvChangePlan of(
      List<String> wanted, NvConfiguration card, NvDatabase database, String device)
      throws IOException {
    Map<String, RequestedNvSetting> requests = new LinkedHashMap<>();
    for (String text : wanted) {
      RequestedNvSetting request = RequestedNvSetting.parse(text, database);
      if (requests.put(request.name(), request) != null) {
        throw new IOException(request.name() + " is given twice.");
      }
    }
    List<Change> changes =
        requests.values().stream()
            .map(request -> new NvSettingValidator(request, requests, card, database).judge())
            .toList();
    String command =
        requests.values().stream()
            .map(request -> forShell(request.name() + "=" + request.value()))
            .collect(Collectors.joining(" ", "mstconfig -d " + forShell(device) + " set ", ""));
    boolean refused = changes.stream().anyMatch(change -> change.verdict() == Verdict.REFUSED);
    return new NvChangePlan(changes, refused ? Optional.empty() : Optional.of(command));
  }

  private static String forShell(String word) {
    return word.matches("[\\w./:=-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
  }
}
