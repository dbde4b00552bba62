package io.verbena.interop.testbed;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.support.TypeBasedParameterResolver;
import org.junit.jupiter.api.parallel.ResourceLock;

/** Marks a test class whose methods take a {@link RxeTestbed}. One guest serves the whole run. */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Tag("root")
@Tag("outside")
@ResourceLock("rxe")
@ExtendWith(AgainstRxe.Resolver.class)
public @interface AgainstRxe {
  /** Boots the guest when a test first asks for it. JUnit closes it after the last test. */
  final class Resolver extends TypeBasedParameterResolver<RxeTestbed> {
    @Override
    public RxeTestbed resolveParameter(ParameterContext parameter, ExtensionContext context) {
      return context
          .getRoot()
          .getStore(ExtensionContext.Namespace.GLOBAL)
          .getOrComputeIfAbsent(RxeTestbed.class, _ -> RxeTestbed.boot(), RxeTestbed.class);
    }
  }
}
