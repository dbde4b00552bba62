package io.verbena.loop;

import java.io.IOException;
import java.lang.reflect.Method;
import java.security.CodeSource;
import java.util.stream.Stream;

/** Refuses Netty 4.1, whose classes have the same names as those of 4.2 that the loop needs. */
final class NettyVersion {
  private NettyVersion() {}

  /** The jars' version files are no guide, since they do not say which jar a class comes from. */
  static void check() throws IOException {
    require("io.netty.util.concurrent.EventExecutor", "isSuspended");

    require("io.netty.channel.Channel", "getOption");
    require("io.netty.channel.epoll.EpollIoHandler", "newFactory");
  }

  private static void require(String className, String method) throws IOException {
    String found;
    try {
      Class<?> type = Class.forName(className, false, NettyVersion.class.getClassLoader());
      if (Stream.of(type.getMethods()).map(Method::getName).anyMatch(method::equals)) {
        return;
      }
      CodeSource source = type.getProtectionDomain().getCodeSource();
      found =
          "%s comes from an older one%s"
              .formatted(className, source == null ? "" : ", " + source.getLocation());
    } catch (ClassNotFoundException | LinkageError e) {
      found = "this program's is older or incomplete (" + e + ")";
    }
    throw new IOException(
        "Verbena needs Netty 4.2, and %s. Use 4.2 for all of Netty, as by importing io.netty:netty-bom."
            .formatted(found));
  }
}
