package io.verbena.interop.testbed;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.support.TypeBasedParameterResolver;

/** Marks a test class whose methods take a {@link Sandbox}. Each test gets a new one. */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Tag("root")
@Tag("outside")
@ExtendWith(InSandbox.Resolver.class)
public @interface InSandbox {

  /** JUnit closes a sandbox after its test, and the kit after the last. */
  final class Resolver extends TypeBasedParameterResolver<Sandbox> {
    @Override
    public Sandbox resolveParameter(ParameterContext parameter, ExtensionContext context) {
      Sandbox.InstalledPrograms kit =
          context
              .getRoot()
              .getStore(ExtensionContext.Namespace.GLOBAL)
              .getOrComputeIfAbsent(
                  Sandbox.InstalledPrograms.class, _ -> makeKit(), Sandbox.InstalledPrograms.class);
      return context
          .getStore(ExtensionContext.Namespace.GLOBAL)
          .getOrComputeIfAbsent(Sandbox.class, _ -> new Sandbox(kit), Sandbox.class);
    }

    private static Sandbox.InstalledPrograms makeKit() {
      try {
        return new Sandbox.InstalledPrograms();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
