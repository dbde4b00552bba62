package io.verbena.conformance.serve;

import io.verbena.conformance.control.TesterCommand;
import io.verbena.conformance.control.TesterConnection;
import io.verbena.conformance.control.TesterField;
import io.verbena.conformance.control.TesterMessage;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Device;
import io.verbena.verbs.Gid;
import io.verbena.verbs.GidEntry;
import io.verbena.verbs.VerbsException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sets up queue pairs for one tester after another. A tester gets one queue pair at a time, which
 * sends only to the address that its TCP connection came from.
 */
public final class ConformanceServer implements AutoCloseable {
  private static final Duration GREETING = Duration.ofSeconds(5);
  private static final Duration SILENCE = Duration.ofSeconds(90);
  private static final Duration SESSION = Duration.ofMinutes(30);
  private static final int PAGE = 4096;

  private final Device device;
  private final String description;
  private final Consumer<String> log;
  private final MemorySegment memory = Arena.ofAuto().allocate(TesterConnection.MEMORY_BYTES, PAGE);
  private final ServerSocket listener;
  private @Nullable QueuePairFixture fixture;

  /**
   * Starts to listen.
   *
   * @param description what testers are told the device is
   */
  public ConformanceServer(
      Device device, String description, InetSocketAddress at, Consumer<String> log)
      throws IOException {
    this.device = device;
    this.description = description;
    this.log = log;
    try {
      listener = new ServerSocket(at.getPort(), 0, at.getAddress());
    } catch (BindException e) {
      throw new IOException(
          "Cannot listen on TCP port %d: %s. Choose another with --port."
              .formatted(at.getPort(), e.getMessage()),
          e);
    }
  }

  public int port() {
    return listener.getLocalPort();
  }

  /** Serves until it is closed or, if {@code once}, until a tester has had its turn. */
  public void serve(boolean once) throws IOException, InterruptedException {
    while (true) {
      try (Socket socket = listener.accept()) {
        if (serveClient(socket) && once) {
          return;
        }
      } catch (SocketException e) {
        if (listener.isClosed()) {
          return;
        }
        throw e;
      }
    }
  }

  /** Returns whether the client turned out to be a tester. */
  private boolean serveClient(Socket socket) throws InterruptedException {
    String client = socket.getInetAddress().getHostAddress();
    // Closing the socket also ends a write to a client that has stopped reading.
    CompletableFuture<Void> turn = new CompletableFuture<>();
    var _ =
        turn.orTimeout(SESSION.toSeconds(), TimeUnit.SECONDS).whenComplete((_, _) -> end(socket));
    boolean greeted = false;
    try {
      TesterConnection control = new TesterConnection(socket);
      try {
        AddressVector path = greet(control, socket);
        greeted = true;
        log.accept(client + " is testing");
        for (var next = control.receive(SILENCE);
            next.isPresent();
            next = control.receive(SILENCE)) {
          control.send(answer(next.get(), path));
        }
        log.accept(client + " has finished");
      } catch (ProtocolException e) {
        log.accept("dropped " + client + ": " + e.getMessage());
        control.send(refusal(e));
      }
    } catch (SocketTimeoutException e) {
      log.accept("dropped " + client + ": it fell silent");
    } catch (IOException e) {
      log.accept("lost " + client + ": " + (turn.isDone() ? "its time is up" : e.getMessage()));
    } finally {
      turn.complete(null);
      closeFixture();
    }
    return greeted;
  }

  private void end(Socket socket) {
    try {
      socket.close();
    } catch (IOException e) {
      log.accept("cannot close a connection: " + e.getMessage());
    }
  }

  private AddressVector greet(TesterConnection control, Socket socket) throws IOException {
    TesterMessage hello =
        control
            .receive(GREETING)
            .filter(message -> message.command() == TesterCommand.HELLO)
            .orElseThrow(() -> new ProtocolException("it did not start with HELLO"));
    if (hello.number(TesterField.VERSION) != TesterConnection.VERSION) {
      throw new ProtocolException(
          "the server speaks version %d of the control protocol; use the same Verbena at both ends"
              .formatted(TesterConnection.VERSION));
    }
    String from = socket.getInetAddress().getHostAddress();
    String to = socket.getLocalAddress().getHostAddress();
    if (!hello.text(TesterField.FROM).equals(from) || !hello.text(TesterField.TO).equals(to)) {
      throw new ProtocolException(
          "the connection arrived from %s at %s, so it passes NAT, which breaks RoCE"
              .formatted(from, to));
    }
    List<Gid> gids = device.port().gids().stream().map(GidEntry::gid).toList();
    int index = gids.indexOf(Gid.of(socket.getLocalAddress()));
    if (index < 0) {
      throw new ProtocolException(to + " is not an address of the device; give one that is");
    }
    control.send(new TesterMessage(TesterCommand.OK).with(TesterField.TEXT, description));
    return AddressVector.to(Gid.of(socket.getInetAddress())).withSourceGidIndex(index);
  }

  private TesterMessage answer(TesterMessage request, AddressVector path)
      throws ProtocolException, InterruptedException {
    try {
      if (request.command() == TesterCommand.OPEN) {
        closeFixture();
        fixture = new QueuePairFixture(device, memory, path, request);
        return fixture.describe();
      }
      if (fixture == null) {
        throw new ProtocolException(request.command() + " came before OPEN");
      }
      return fixture.answer(request);
    } catch (VerbsException e) {
      return refusal(e);
    }
  }

  private static TesterMessage refusal(Exception cause) {
    return new TesterMessage(TesterCommand.REFUSED)
        .with(TesterField.TEXT, String.valueOf(cause.getMessage()));
  }

  private void closeFixture() {
    QueuePairFixture old = fixture;
    fixture = null;
    if (old != null) {
      old.close();
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }
}
