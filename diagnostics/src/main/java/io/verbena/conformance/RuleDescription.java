package io.verbena.conformance;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Marks a static method of a {@link RuleTrial} as a rule, which is named after it. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@interface RuleDescription {
  /** The rule, in a sentence. */
  String value();
}
