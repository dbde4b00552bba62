package io.verbena.record;

import io.verbena.packet.header.Psn;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/**
 * The layout of entries. A document of the queue is a length, a CRC-32C and a batch of them.
 * Numbers are big-endian, and a text is a length of 2 bytes and UTF-8. Enums are stored by name.
 *
 * <pre>
 * Entry       length of all (4) | kind (1) | nanoseconds since 1970 (8) | one of these:
 * TRAIN       sent (1) | source GID (16), port (2) | destination GID (16), port (2) | runs
 * FRAME       one run, from the LRH on
 * DROPPED     reason | QP (4) | PSN (4)
 * STATE       device | QP (4) | from | to | detail
 * COMPLETION  QP (4) | id (8) | kind | status | length (8) | explanation
 * NOTE        warning (1) | text
 * GAP         why
 * QUEUE_ENTRY queue | QP (4) | index (4) | fields
 *
 * Run         packets (2) | length of each (2) | bytes kept (2) | those of the first
 * </pre>
 *
 * The packets of a run differ only in their PSNs, which count up.
 */
final class RecordingFormat {
  /** Version 1 differs only in having no QUEUE_ENTRY. */
  static final int VERSION = 2;

  static final byte TRAIN = 1;
  static final byte FRAME = 2;
  static final byte DROPPED = 3;
  static final byte STATE = 4;
  static final byte COMPLETION = 5;
  static final byte NOTE = 6;
  static final byte GAP = 7;
  static final byte QUEUE_ENTRY = 8;

  static final int RUN_HEADER = 6;

  /** Where a BTH has the word that ends in its PSN. */
  static final int PSN_WORD = 8;

  private static final int MAX_CHARS = 2048;

  /** More than any entry needs, apart from its runs. */
  static final int ENTRY_ROOM = 256 + 2 * 3 * MAX_CHARS;

  private RecordingFormat() {}

  /** The word of a BTH that lies {@code packets} further on in a run. */
  static int advance(int psnWord, int packets) {
    return (psnWord & ~Psn.MASK) | Psn.add(psnWord & Psn.MASK, packets);
  }

  /** Allocates nothing for ASCII. A very long text is cut. */
  static ByteBuffer putText(ByteBuffer out, String text) {
    int start = out.position();
    int chars = Math.min(text.length(), MAX_CHARS);
    out.putShort((short) chars);
    for (int index = 0; index < chars; index++) {
      char next = text.charAt(index);
      if (next > 0x7F) {
        byte[] bytes = text.substring(0, chars).getBytes(StandardCharsets.UTF_8);
        return out.position(start).putShort((short) bytes.length).put(bytes);
      }
      out.put((byte) next);
    }
    return out;
  }

  static String getText(ByteBuffer in) {
    byte[] bytes = new byte[in.getChar()];
    in.get(bytes);
    return new String(bytes, StandardCharsets.UTF_8);
  }
}
