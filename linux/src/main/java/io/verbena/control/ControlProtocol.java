package io.verbena.control;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;

/**
 * Frames one service's messages: its version, the number of words, and the words.
 *
 * @param otherVersion the error for another version, a format of the peer's and then ours
 * @param hangUp the error for a server that closes without an answer
 */
public record ControlProtocol(int version, String otherVersion, String hangUp) {
  private static final int MAX_WORDS = 1 << 24;

  public void write(DataOutput out, @Nullable Object... values) throws IOException {
    ControlMessage message = new ControlMessage(values);
    out.writeInt(version);
    out.writeInt(message.words.size());
    for (String word : message.words) {
      out.writeUTF(word);
    }
  }

  public ControlMessage read(DataInput in) throws IOException {
    int theirs = in.readInt();
    if (theirs != version) {
      throw new ProtocolException(otherVersion.formatted(theirs, version));
    }
    int count = in.readInt();
    if (count < 1 || count > MAX_WORDS) {
      throw new ProtocolException("A control message has " + count + " words.");
    }
    ControlMessage message = new ControlMessage();
    while (message.words.size() < count) {
      message.words.add(in.readUTF());
    }
    return message;
  }
}
