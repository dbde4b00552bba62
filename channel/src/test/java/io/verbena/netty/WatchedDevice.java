package io.verbena.netty;

import io.netty.util.concurrent.FastThreadLocalThread;
import io.verbena.verbs.Device;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;

/** A device whose calls a test can watch. */
final class WatchedDevice {
  private static final Set<String> SLOW =
      Set.of("allocate", "listen", "listenForLookups", "createCompletionQueue");

  interface Interceptor {
    Object call(String method, Object[] arguments, Callable<Object> proceed) throws Exception;
  }

  private WatchedDevice() {}

  /** Adds to a list the slow calls that an event loop makes. */
  static Device notingSlowCalls(Device device, List<String> calls) {
    return intercept(
        Device.class,
        device,
        (method, _, proceed) -> {
          if (SLOW.contains(method) && Thread.currentThread() instanceof FastThreadLocalThread) {
            calls.add(method);
          }
          return proceed.call();
        });
  }

  @SuppressWarnings("ReferenceEquality") // A proxy equals only itself.
  static <T> T intercept(Class<T> type, Object target, Interceptor interceptor) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> {
              if (method.getName().equals("equals")) {
                return proxy == arguments[0];
              }
              try {
                return interceptor.call(
                    method.getName(), arguments, () -> method.invoke(target, arguments));
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            }));
  }
}
