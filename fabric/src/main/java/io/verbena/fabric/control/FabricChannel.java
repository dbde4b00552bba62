package io.verbena.fabric.control;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A connection to a fabric. Requests and answers are lists of words. */
public final class FabricChannel implements AutoCloseable {
  private static final int VERSION = 1;
  private static final int MAX_WORDS = 1 << 20;
  private static final String OK = "ok";

  private final SocketChannel socket;
  private final DataInputStream in;
  private final DataOutputStream out;

  public FabricChannel(SocketChannel socket) {
    this.socket = socket;
    in = new DataInputStream(new BufferedInputStream(Channels.newInputStream(socket)));
    out = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(socket)));
  }

  /** Returns the answer, or throws the fabric's refusal. */
  public List<String> request(List<String> words) throws IOException {
    write(words);
    return awaitAnswer();
  }

  public List<String> awaitAnswer() throws IOException {
    List<String> answer;
    try {
      answer = read();
    } catch (EOFException e) {
      throw new IOException("The fabric has stopped.", e);
    }
    if (!answer.getFirst().equals(OK)) {
      throw new IOException(answer.getLast());
    }
    return answer.subList(1, answer.size());
  }

  public void answer(List<String> words) throws IOException {
    write(Stream.concat(Stream.of(OK), words.stream()).toList());
  }

  public void refuse(String why) throws IOException {
    write(List.of("refused", why));
  }

  /** The next message, of at least one word. */
  public List<String> read() throws IOException {
    int version = in.readInt();
    if (version != VERSION) {
      throw new IOException(
          "The fabric and this program are of different Verbenas: their control protocols are %d and %d."
              .formatted(version, VERSION));
    }
    int count = in.readInt();
    if (count < 1 || count > MAX_WORDS) {
      throw new IOException("A message to or from the fabric has " + count + " words.");
    }
    List<String> words = new ArrayList<>();
    while (words.size() < count) {
      words.add(in.readUTF());
    }
    return words;
  }

  /** Sends a message, and does not wait for an answer. */
  public synchronized void write(List<String> words) throws IOException {
    out.writeInt(VERSION);
    out.writeInt(words.size());
    for (String word : words) {
      out.writeUTF(word);
    }
    out.flush();
  }

  @Override
  public void close() {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
