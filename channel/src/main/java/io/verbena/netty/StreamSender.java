package io.verbena.netty;

import static io.verbena.netty.StreamProtocol.BULK;
import static io.verbena.netty.StreamProtocol.FIN;
import static io.verbena.netty.StreamProtocol.LARGE_SLOT_BYTES;
import static io.verbena.netty.StreamProtocol.SLOTS;
import static io.verbena.netty.StreamProtocol.SMALL_SLOT_BYTES;
import static io.verbena.netty.StreamProtocol.WINDOW_BYTES;

import io.verbena.netty.RegisteredPool.Block;
import io.verbena.verbs.SendRequest;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The sending half of a stream. It takes bytes only when it has the credit to send them, so what it
 * has taken is delivered whatever the peer's pipeline does. Small writes gather in an open message.
 */
final class StreamSender {
  /** Data leaves one slot for a grant and one for the FIN, so that neither can be blocked. */
  private static final int RESERVED_SLOTS = 2;

  /** Fewer bytes than this cost less to copy than to send on their own. */
  static final int LEAST_UNCOPIED_BYTES = 16 << 10;

  /** So many full small slots in a row show a bulk transfer. */
  private static final int FULL_SLOTS_FOR_BULK = 4;

  private static final PostedSends.Callback NOTHING = _ -> {};

  private final RegisteredPool pool;
  private final PostedSends sends;
  private final StreamReceiver receiver;
  private int slots = StreamProtocol.FIRST_SLOTS;
  private int window = WINDOW_BYTES;
  private @Nullable Block open;
  private int openBytes;
  private int fullSlots;
  private boolean bulk;
  private boolean sawBulk;
  private boolean finished;

  StreamSender(RegisteredPool pool, PostedSends sends, StreamReceiver receiver) {
    this.pool = pool;
    this.sends = sends;
    this.receiver = receiver;
  }

  /** Takes the credits of a message from the peer. */
  void onHeader(int header) throws ProtocolException {
    int granted = StreamProtocol.slotsOf(header);
    if (StreamProtocol.count(slots) + StreamProtocol.count(granted) > SLOTS) {
      throw StreamProtocol.violation("it granted more than " + SLOTS + " slots");
    }
    if (window + openBytes + StreamProtocol.windowBytesOf(header) > WINDOW_BYTES) {
      throw StreamProtocol.violation("it granted more window than was used");
    }
    slots = StreamProtocol.concat(slots, granted);
    window += StreamProtocol.windowBytesOf(header);
  }

  private boolean hasSlotForData() {
    return StreamProtocol.count(slots) > RESERVED_SLOTS && sends.hasRoom();
  }

  /** How many bytes the open message, or else the next, can take. */
  int room() {
    return open != null || hasSlotForData()
        ? Math.min(window, StreamProtocol.bytesOfFirst(slots) - openBytes)
        : 0;
  }

  /**
   * The next {@code length} bytes of the open message, for the caller to fill and {@link #commit}.
   */
  ByteBuffer reserve(int length) {
    if (open == null) {
      open = pool.takeOrOrdinary(StreamProtocol.bytesOfFirst(slots));
    }
    return open.bytes().clear().position(openBytes).limit(openBytes + length);
  }

  void commit(int length) {
    openBytes += length;
    window -= length;
    if (room() == 0) {
      seal();
    }
  }

  /** Ends the open message, if there is one. */
  void seal() {
    Block block = open;
    if (block != null) {
      int length = openBytes;
      open = null;
      openBytes = 0;
      SendRequest request = new SendRequest();
      add(request, length, 0, sends.attach(request, block, length));
    }
  }

  /** Whether the next slot is worth a message with no copy. Seals the open message if so. */
  boolean prepareUncopied() {
    if (StreamProtocol.bytesOfFirst(slots) == LARGE_SLOT_BYTES) {
      seal();
    }
    return room() >= LEAST_UNCOPIED_BYTES;
  }

  /** Sends registered memory, at most {@link #room()}, as a message of its own. */
  void sendUncopied(MemorySegment data, int lkey, PostedSends.Callback callback) {
    int length = (int) data.byteSize();
    window -= length;
    add(new SendRequest().add(data.address(), length, lkey), length, 0, callback);
  }

  private void add(SendRequest request, int length, int flags, PostedSends.Callback callback) {
    if (length > 0) {
      fullSlots = length >= SMALL_SLOT_BYTES ? Math.min(fullSlots + 1, FULL_SLOTS_FOR_BULK) : 0;
      if (length > SMALL_SLOT_BYTES || fullSlots == FULL_SLOTS_FOR_BULK) {
        bulk = true;
        sawBulk = true;
      }
    }
    slots >>>= 1;
    // A long message leaves grants to a later one unless they are due, so that it needs no header.
    boolean grants = length < LARGE_SLOT_BYTES || receiver.owesCredit();
    int header = (grants ? receiver.grant() : StreamProtocol.NO_SLOTS) | flags | (bulk ? BULK : 0);
    sends.add(
        header == StreamProtocol.IMPLIED_HEADER ? request : request.sendWithImmediate(header),
        callback);
  }

  /** Sends the FIN, once. */
  void finish() {
    if (!finished) {
      seal();
      finished = true;
      bulk = false;
      add(new SendRequest(), 0, FIN, NOTHING);
    }
  }

  /**
   * Sends the empty messages that are due: a grant, and those that use up large slots which are no
   * longer wanted. Call it with no open message.
   */
  void sendControl() {
    int spare = StreamProtocol.count(slots) - (finished ? 0 : 1);
    // The last slot has to bring the peer one, or both ends could be left with none.
    if (receiver.owesCredit()
        && sends.hasRoom()
        && (spare > 1 || (spare == 1 && receiver.owesSlot()))) {
      add(new SendRequest(), 0, 0, NOTHING);
    }
    while (!bulk && StreamProtocol.anyLarge(slots) && hasSlotForData()) {
      add(new SendRequest(), 0, 0, NOTHING);
    }
  }

  /** Whether the stream has asked for large slots, which {@link #onTick} may give back. */
  boolean isBulk() {
    return bulk;
  }

  /** Ends a bulk transfer that has not gone on since the last call. */
  void onTick() {
    bulk &= sawBulk;
    sawBulk = false;
  }

  void release() {
    if (open != null) {
      open.free();
      open = null;
    }
  }
}
