package io.verbena.interop.testbed;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.support.TypeBasedParameterResolver;
import org.junit.jupiter.api.parallel.ResourceLock;

/** Marks a test class whose methods take {@link TwoHosts}. Their daemons serve the whole run. */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Tag("root")
@Tag("outside")
@ResourceLock("two-hosts")
@ExtendWith(OnTwoHosts.Resolver.class)
public @interface OnTwoHosts {
  /** Makes the hosts when a test first asks for them. JUnit closes them after the last test. */
  final class Resolver extends TypeBasedParameterResolver<TwoHosts> implements AfterEachCallback {
    @Override
    public TwoHosts resolveParameter(ParameterContext parameter, ExtensionContext context) {
      return hosts(context);
    }

    @Override
    public void afterEach(ExtensionContext context) {
      hosts(context).endPrograms();
    }

    private static TwoHosts hosts(ExtensionContext context) {
      return context
          .getRoot()
          .getStore(ExtensionContext.Namespace.GLOBAL)
          .getOrComputeIfAbsent(TwoHosts.class, _ -> new TwoHosts(), TwoHosts.class);
    }
  }
}
