package io.verbena.device;

import io.verbena.cm.PathResolver;
import io.verbena.cm.ResolvedPath;
import io.verbena.link.AdapterDirectory;
import io.verbena.link.IbPort;
import io.verbena.link.LocalPort;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Gid;
import io.verbena.wait.WaitQueue;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.concurrent.TimeUnit;

/** Finds the path to a peer for a program's thread, which waits for it. */
public final class BlockingPathResolver {
  private BlockingPathResolver() {}

  static ResolvedPath find(
      SoftDevice device, InetSocketAddress remote, int pkeyIndex, ConnectOptions options)
      throws IOException {
    Gid address = hostOf(device.port(), remote);
    WaitQueue signal = new WaitQueue();
    PathResolver.Search search =
        device.call(
            () ->
                device
                    .connections
                    .paths()
                    .find(address, pkeyIndex, options, _ -> signal.wakeAll()));
    try {
      // Closing the device stops its timers, so the search's own do not bound this wait.
      while (!search.hasEnded()
          && !device.driver.await(signal, search::hasEnded, TimeUnit.SECONDS.toNanos(1))) {
        device.checkUsable();
      }
    } catch (InterruptedException e) {
      device.runLocked(search::cancel);
      throw device.driver.interrupted("asking the way to " + remote.getHostString());
    }
    ResolvedPath found = search.found();
    if (found == null) {
      throw new ConnectException(search.failure());
    }
    return found;
  }

  private static Gid hostOf(LocalPort port, InetSocketAddress remote) throws UnknownHostException {
    // The fabric's names come before the host's own resolver.
    if (port instanceof IbPort ib
        && (remote.isUnresolved() || ib.directory().named(remote.getHostString()).isPresent())) {
      return Gid.of(adapterNamed(ib.directory(), remote.getHostString()).address());
    }
    return hostOf(remote);
  }

  /** Refuses an address that is not one host's. */
  public static Gid hostOf(InetSocketAddress remote) throws UnknownHostException {
    if (remote.isUnresolved()) {
      throw new UnknownHostException(
          "The name " + remote.getHostString() + " does not resolve to an address.");
    }
    InetAddress address = remote.getAddress();
    if (address.isAnyLocalAddress() || address.isMulticastAddress()) {
      throw VerbsErrors.invalid(
          "Cannot connect to " + address.getHostAddress() + ": use one host's own address.");
    }
    return Gid.of(address);
  }

  private static AdapterDirectory.Entry adapterNamed(AdapterDirectory directory, String text)
      throws UnknownHostException {
    return directory
        .named(text)
        .or(
            () ->
                directory.entries().stream()
                    .filter(entry -> entry.address().getHostAddress().equals(text))
                    .findFirst())
        .orElseThrow(
            () ->
                new UnknownHostException(
                    "The fabric has no adapter " + text + ". `verbena fabric nodes` lists them."));
  }
}
