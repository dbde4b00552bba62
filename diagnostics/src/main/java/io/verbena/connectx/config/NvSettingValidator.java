package io.verbena.connectx.config;

import io.verbena.connectx.config.NvChangePlan.Verdict;
import io.verbena.connectx.config.NvDatabase.Named;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Judges one wanted setting by its CAP bits, its "valid only if" gates and its range. */
final class NvSettingValidator {
  /** Some gates are only in a description's prose. */
  private static final Pattern PROSE =
      Pattern.compile(
          "(?i:valid (?:only )?(?:when|if)) (?:.* and )?([A-Z][A-Z0-9_]+) is (?:set to )?([A-Z_]+)\\b");

  /** Each of these modes has a CAP bit, and the database has no rule to say so. */
  private static final String PCI_ATOMIC_MODE = "nv_sw_offload_conf.pci_atomic_mode";

  private static final List<String> PCI_ATOMIC_CAPS =
      List.of(
          "disabled_ext_atomics_enabled",
          "enabled_ext_atomics_enabled_serialized",
          "enabled_ext_atomics_disabled",
          "enabled_ext_atomics_enabled_nocoherent",
          "enabled_ext_atomics_enabled");

  private final RequestedNvSetting request;
  private final NvParameter parameter;
  private final Map<String, RequestedNvSetting> requests;
  private final NvConfiguration card;
  private final NvDatabase database;
  private final List<String> reasons = new ArrayList<>();
  private Verdict verdict = Verdict.OK;

  NvSettingValidator(
      RequestedNvSetting request,
      Map<String, RequestedNvSetting> requests,
      NvConfiguration card,
      NvDatabase database) {
    this.request = request;
    this.parameter = request.setting().parameter();
    this.requests = requests;
    this.card = card;
    this.database = database;
  }

  NvChangePlan.Change judge() {
    Optional<NvSetting> present = card.find(request.name());
    Optional<NvSetting> listed = present.or(() -> card.find(request.setting().name()));
    if (listed.filter(NvSetting::readOnly).isPresent()) {
      say(Verdict.REFUSED, "The card marks it read-only.");
    }
    dependency(card.queried() && listed.isPresent());
    validBit();
    prose();
    range();
    NvRedefinedBits.ofSetting(request.name()).ifPresent(reasons::add);
    return new NvChangePlan.Change(
        request.name(),
        present.map(NvSetting::value),
        parameter.show(request.value().longValue()),
        verdict,
        reasons,
        parameter.meaning());
  }

  /** A query hides the CAP bits, but lists a setting only if its dependency holds. */
  private void dependency(boolean listed) {
    String dependency = parameter.column("dependency");
    List<String> conditions =
        NvRuleEvaluator.variables(dependency).isEmpty()
            ? List.of()
            : NvRuleEvaluator.conjuncts(dependency);
    boolean wasGated =
        conditions.stream()
            .anyMatch(condition -> NvRuleEvaluator.evaluate(condition, this::before) == 0);
    boolean unsupported = card.queried() && !listed && !wasGated;
    if (unsupported) {
      say(Verdict.REFUSED, "The query does not list it, so the card or its firmware lacks it.");
    }
    for (String condition : conditions) {
      double holds = NvRuleEvaluator.evaluate(condition, this::after);
      if (holds == 0) {
        refuse(condition);
      } else if (Double.isNaN(holds) && listed) {
        reasons.add("The card lists it, so %s holds.".formatted(words(condition)));
      } else if (Double.isNaN(holds)) {
        say(
            Verdict.UNKNOWN,
            "It needs %s, which the input does not show.".formatted(words(condition)));
      } else {
        reasons.add(words(condition) + " holds.");
      }
    }
  }

  /** A valid bit that has no name of its own is mstconfig's to set. */
  private void validBit() {
    String bit = parameter.column("valid_bit");
    if (!bit.isEmpty()
        && resolve(bit).filter(named -> named.parameter().isSettable()).isPresent()) {
      gate("$" + bit + "==1");
    }
  }

  private void prose() {
    Matcher gate = PROSE.matcher(parameter.meaning());
    if (gate.find() && reasons.stream().noneMatch(reason -> reason.contains(gate.group(1) + " "))) {
      NvParameter other = database.find(gate.group(1)).map(Named::parameter).orElse(null);
      // Turning a feature off needs no permission.
      if (other != null && request.value().signum() != 0) {
        for (Map.Entry<String, Long> label : other.labels().entrySet()) {
          if (label.getKey().equalsIgnoreCase(gate.group(2))) {
            gate("$" + other.path() + "==" + label.getValue());
          }
        }
      }
    }
  }

  private void gate(String condition) {
    double holds = NvRuleEvaluator.evaluate(condition, this::after);
    if (holds == 0) {
      refuse(condition);
    } else if (Double.isNaN(holds)) {
      say(
          Verdict.UNKNOWN,
          "It is valid only if %s, which the input does not show.".formatted(words(condition)));
    }
  }

  /** Limits that the input does not show are left to mstconfig, which checks them too. */
  private void range() {
    double least = NvRuleEvaluator.evaluate(parameter.column("min_val"), this::after);
    double most = NvRuleEvaluator.evaluate(parameter.column("max_val"), this::after);
    double value = request.value().doubleValue();
    if (value < least) {
      say(Verdict.REFUSED, "The least value is %d.".formatted((long) least));
    }
    // A card that has no limit to give says 0.
    if (most > 0 && value > most) {
      say(Verdict.REFUSED, "The greatest value is %d.".formatted((long) most));
    }
    String rule =
        parameter.path().equals(PCI_ATOMIC_MODE) && value < PCI_ATOMIC_CAPS.size()
            ? "$nv_sw_offload_cap.pci_atomics_" + PCI_ATOMIC_CAPS.get((int) value) + "==1"
            : parameter.column("rule");
    double holds = NvRuleEvaluator.evaluate(rule, this::after);
    if (holds == 0) {
      refuse(rule);
    } else if (Double.isNaN(holds) && !rule.isEmpty()) {
      say(
          Verdict.UNKNOWN,
          "Whether the card has this value depends on CAP bits that the input does not show.");
    }
  }

  private void refuse(String condition) {
    String facts =
        NvRuleEvaluator.variables(condition).stream()
            .filter(variable -> !Double.isNaN(after(variable)))
            .map(variable -> label(variable) + " is " + (long) after(variable))
            .collect(Collectors.joining(" and "));
    say(Verdict.REFUSED, "It is valid only if %s, but %s.".formatted(words(condition), facts));
  }

  private void say(Verdict found, String reason) {
    verdict = found.compareTo(verdict) > 0 ? found : verdict;
    reasons.add(reason);
  }

  private String words(String condition) {
    return Pattern.compile("\\$([\\w.]+)")
        .matcher(
            condition
                .replace(" ", "")
                .replaceFirst("^\\(([^()]*)\\)$", "$1")
                .replaceAll("[=!<>]=|&&|\\|\\||[<>]", " $0 "))
        .replaceAll(variable -> label(variable.group(1)));
  }

  private String label(String variable) {
    return resolve(variable)
        .map(named -> (named.parameter().tlv().capability() ? "the CAP field " : "") + named.name())
        .orElse(variable);
  }

  /** A name without a dot is of the same TLV, and any is of the same port. */
  private Optional<Named> resolve(String variable) {
    return database
        .find(variable.contains(".") ? variable : parameter.tlv().name() + "." + variable)
        .map(named -> new Named(named.parameter(), request.setting().suffix()));
  }

  private double before(String variable) {
    return resolve(variable)
        .flatMap(named -> card.find(named.name()))
        .flatMap(NvSetting::number)
        .map(BigInteger::doubleValue)
        .orElse(Double.NaN);
  }

  private double after(String variable) {
    return resolve(variable)
        .map(named -> requests.get(named.name()))
        .map(other -> other.value().doubleValue())
        .orElseGet(() -> before(variable));
  }
}
