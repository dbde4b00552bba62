package io.verbena.connectx.config;

import java.math.BigInteger;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Works out a rule of mstflint's database, which is written as in C with {@code $names}. A value
 * may be unknown, and is then NaN; a rule that holds or fails whatever it is still has an answer.
 */
final class NvRuleEvaluator {
  private static final Pattern TOKEN =
      Pattern.compile("\\$[\\w.]+|0x\\p{XDigit}+|\\d+|[=!<>]=|&&|\\|\\||\\S");
  private static final List<Set<String>> PRECEDENCE =
      List.of(
          Set.of("||"),
          Set.of("&&"),
          Set.of("==", "!="),
          Set.of("<", "<=", ">", ">="),
          Set.of("+", "-"),
          Set.of("*", "/"));

  private final Deque<String> tokens;
  private final ToDoubleFunction<String> variables;
  private boolean understood = true;

  private NvRuleEvaluator(String text, ToDoubleFunction<String> variables) {
    tokens = new ArrayDeque<>(tokens(text));
    this.variables = variables;
  }

  /** The value; NaN also for a rule in a syntax that a later mstflint brought. */
  static double evaluate(String text, ToDoubleFunction<String> variables) {
    NvRuleEvaluator rule = new NvRuleEvaluator(text, variables);
    double value = rule.conditional();
    return rule.understood && rule.tokens.isEmpty() ? value : Double.NaN;
  }

  static List<String> variables(String text) {
    return tokens(text).stream()
        .filter(token -> token.startsWith("$"))
        .map(name -> name.substring(1))
        .distinct()
        .toList();
  }

  /** The conditions that must all hold for this one to hold. */
  static List<String> conjuncts(String text) {
    List<String> parts = new ArrayList<>();
    StringBuilder part = new StringBuilder();
    int depth = 0;
    for (String token : tokens(text)) {
      depth += token.equals("(") ? 1 : token.equals(")") ? -1 : 0;
      if (depth == 0 && (token.equals("||") || token.equals("?"))) {
        return List.of(text);
      } else if (depth == 0 && token.equals("&&")) {
        parts.add(part.toString());
        part.setLength(0);
      } else {
        part.append(token);
      }
    }
    parts.add(part.toString());
    return parts;
  }

  private static List<String> tokens(String text) {
    return TOKEN.matcher(text).results().map(MatchResult::group).toList();
  }

  private double conditional() {
    double condition = binary(0);
    if (!take("?")) {
      return condition;
    }
    double then = conditional();
    understood &= take(":");
    double otherwise = conditional();
    return Double.isNaN(condition) ? condition : condition != 0 ? then : otherwise;
  }

  private double binary(int level) {
    if (level == PRECEDENCE.size()) {
      return operand();
    }
    double left = binary(level + 1);
    while (!tokens.isEmpty() && PRECEDENCE.get(level).contains(tokens.getFirst())) {
      left = apply(tokens.removeFirst(), left, binary(level + 1));
    }
    return left;
  }

  private double operand() {
    if (take("(")) {
      double value = conditional();
      understood &= take(")");
      return value;
    }
    String token = tokens.isEmpty() ? "" : tokens.removeFirst();
    if (token.startsWith("$")) {
      return variables.applyAsDouble(token.substring(1));
    }
    Optional<BigInteger> number = NvSetting.numberIn(token);
    understood &= number.isPresent();
    return number.map(BigInteger::doubleValue).orElse(Double.NaN);
  }

  private boolean take(String token) {
    return token.equals(tokens.peekFirst()) && tokens.remove(token);
  }

  private static double apply(String operator, double left, double right) {
    if (operator.equals("&&") && (left == 0 || right == 0)) {
      return 0;
    }
    if (operator.equals("||") && (Math.abs(left) > 0 || Math.abs(right) > 0)) {
      return 1;
    }
    if (Double.isNaN(left) || Double.isNaN(right)) {
      return Double.NaN;
    }
    return switch (operator) {
      case "+" -> left + right;
      case "-" -> left - right;
      case "*" -> left * right;
      case "/" -> left / right;
      case "==" -> left == right ? 1 : 0;
      case "!=" -> left != right ? 1 : 0;
      case "<" -> left < right ? 1 : 0;
      case "<=" -> left <= right ? 1 : 0;
      case ">" -> left > right ? 1 : 0;
      case ">=" -> left >= right ? 1 : 0;
      default -> operator.equals("&&") ? 1 : 0;
    };
  }
}
