package io.verbena.cli;

import io.verbena.linux.Libc;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;

/**
 * Handlers for POSIX signals. The JDK's only way is {@code sun.misc.Signal}, which is reached by
 * reflection because javac's warning about it cannot be turned off.
 */
final class SignalHandlers {
  private static final int SIG_DFL = 0;

  private SignalHandlers() {}

  /** Runs {@code action} on a thread of its own for each signal, named as in {@code HUP}. */
  static void on(String name, Runnable action) {
    try {
      Class<?> signalType = Class.forName("sun.misc.Signal");
      Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
      Object signal = signalType.getConstructor(String.class).newInstance(name);
      Object handler =
          Proxy.newProxyInstance(
              SignalHandlers.class.getClassLoader(),
              new Class<?>[] {handlerType},
              (_, _, _) -> {
                action.run();
                return null;
              });
      Method handle = signalType.getMethod("handle", signalType, handlerType);
      if (handlerType.getField("SIG_IGN").get(null).equals(handle.invoke(null, signal, handler))) {
        // The JVM leaves a signal alone that it was started to ignore, as under nohup.
        Libc.call("signal", (int) signalType.getMethod("getNumber").invoke(signal), SIG_DFL);
        handle.invoke(null, signal, handler);
      }
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("Cannot handle SIG" + name + ": " + e, e);
    }
  }
}
