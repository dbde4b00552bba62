package io.verbena.conformance;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** A transport rule, and the means to try it. Its name is such as {@code sequence.gap-once}. */
public final class ConformanceRule {
  private static final List<Class<?>> GROUPS =
      List.of(
          OperationRules.class,
          SequenceRules.class,
          InvalidRules.class,
          AccessRules.class,
          PacketRules.class,
          RequesterRules.class,
          RecoveryRules.class,
          UcRules.class,
          UdRules.class);

  private final Method method;

  private ConformanceRule(Method method) {
    this.method = method;
  }

  public static List<ConformanceRule> all() {
    return GROUPS.stream()
        .flatMap(
            group ->
                Stream.of(group.getDeclaredMethods())
                    .filter(method -> method.isAnnotationPresent(RuleDescription.class))
                    .map(ConformanceRule::new)
                    .sorted(Comparator.comparing(ConformanceRule::name)))
        .toList();
  }

  public String group() {
    return method.getDeclaringClass().getSimpleName().replace("Rules", "").toLowerCase(Locale.ROOT);
  }

  public String name() {
    return group() + "." + method.getName().replaceAll("[A-Z]", "-$0").toLowerCase(Locale.ROOT);
  }

  public String statement() {
    return method.getAnnotation(RuleDescription.class).value();
  }

  /** Returns if the far side keeps the rule, and throws a {@link RuleAbortedException} if not. */
  void tryOn(RuleTrial trial) throws IOException {
    try {
      method.invoke(null, trial);
    } catch (InvocationTargetException e) {
      switch (e.getCause()) {
        case IOException cause -> throw cause;
        case RuntimeException cause -> throw cause;
        case null, default -> throw new IllegalStateException(name(), e);
      }
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(name(), e);
    }
  }
}
