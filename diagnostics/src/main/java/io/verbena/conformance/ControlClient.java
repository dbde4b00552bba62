package io.verbena.conformance;

import io.verbena.conformance.control.TesterCommand;
import io.verbena.conformance.control.TesterConnection;
import io.verbena.conformance.control.TesterField;
import io.verbena.conformance.control.TesterMessage;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;

/** The tester's end of the control connection. */
final class ControlClient implements AutoCloseable {
  private static final Duration CONNECTING = Duration.ofSeconds(10);

  /** Twice the longest wait that a request can ask for. */
  private static final Duration ANSWERING = Duration.ofSeconds(60);

  private final Socket socket = new Socket();
  private final String server;
  private final TesterConnection control;
  private final String description;

  /** The server sends its packets to where this connection comes from. */
  ControlClient(InetAddress from, InetSocketAddress to) throws IOException {
    server = to.getAddress().getHostAddress() + " TCP port " + to.getPort();
    try {
      connect(from, to);
      control = new TesterConnection(socket);
      TesterMessage reply =
          ask(
              new TesterMessage(TesterCommand.HELLO)
                  .with(TesterField.VERSION, TesterConnection.VERSION)
                  .with(TesterField.FROM, from.getHostAddress())
                  .with(TesterField.TO, to.getAddress().getHostAddress()));
      description = reply.text(TesterField.TEXT);
      if (reply.command() != TesterCommand.OK) {
        throw new IOException(server + " refused: " + description + ".");
      }
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  private void connect(InetAddress from, InetSocketAddress to) throws IOException {
    try {
      socket.bind(new InetSocketAddress(from, 0));
      socket.connect(to, (int) CONNECTING.toMillis());
    } catch (IOException e) {
      throw new IOException(
          "Cannot connect to %s: %s. Run `verbena interop --serve` there."
              .formatted(server, e.getMessage()),
          e);
    }
  }

  /** The far side's device, in its own words. */
  String description() {
    return description;
  }

  TesterMessage ask(TesterMessage request) throws IOException {
    try {
      control.send(request);
      return control.receive(ANSWERING).orElseThrow(() -> new IOException("it closed"));
    } catch (SocketTimeoutException e) {
      throw new IOException(
          "%s did not answer %s in %d s. It is busy with another tester, or has hung."
              .formatted(server, request.command(), ANSWERING.toSeconds()),
          e);
    } catch (ProtocolException e) {
      throw new IOException(
          "%s is not `verbena interop --serve`: %s.".formatted(server, e.getMessage()), e);
    } catch (IOException e) {
      throw new IOException("Lost %s: %s.".formatted(server, e.getMessage()), e);
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
