package io.verbena.shim.strict;

import io.verbena.memory.KeyedRegion;
import io.verbena.memory.Memory;
import io.verbena.memory.MemoryKeyTable;
import io.verbena.queue.SendWqe;
import io.verbena.verbs.SendRequest;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.zip.CRC32C;

/**
 * Notices a send buffer that changes while its request is the device's. It takes a checksum as the
 * request is posted, and again as the program polls the completion that frees the buffer.
 *
 * <p>A program may also learn from its peer that a message has arrived, and many then reuse the
 * buffer with no harm. So the watch ends with anything that may have told it so.
 */
final class SendBufferWatch {
  private static final int MOST_BUFFERS = 1024;
  private static final long MOST_BYTES = 16 << 20;
  private static final int PIECE_BYTES = 4096;

  /** A longer buffer is sampled, so that other programs do not wait for the checksum. */
  private static final int MOST_PIECES = 64;

  private static final long UNREADABLE = -1;

  private record Buffer(
      StrictQueuePair queuePair,
      long sequence,
      SendRequest.Kind kind,
      long id,
      int key,
      long address,
      long length,
      long checksum) {
    long cost() {
      return Math.min(length, (long) MOST_PIECES * PIECE_BYTES);
    }
  }

  private final MemoryKeyTable keys;
  private final StrictReport report;
  private final List<Buffer> buffers = new ArrayList<>();
  private long bytes;

  SendBufferWatch(MemoryKeyTable keys, StrictReport report) {
    this.keys = keys;
    this.report = report;
  }

  /** Watches one entry of a request's list, whose key is the process's own. */
  void add(StrictQueuePair queuePair, long sequence, SendWqe request, int entry) {
    if (buffers.size() < MOST_BUFFERS && bytes < MOST_BYTES) {
      int key = request.key(entry);
      long address = request.address(entry);
      long length = request.length(entry);
      long checksum = checksum(key, address, length);
      if (checksum != UNREADABLE) {
        buffers.add(
            new Buffer(
                queuePair, sequence, request.kind, request.id(), key, address, length, checksum));
        bytes += buffers.getLast().cost();
      }
    }
  }

  private long checksum(int key, long address, long length) {
    KeyedRegion region = keys.named(key);
    if (region == null || length == 0 || !region.contains(address, length)) {
      return UNREADABLE;
    }
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment copy = arena.allocate(Math.min(length, (long) MOST_PIECES * PIECE_BYTES));
      Memory memory = region.memory();
      long start = region.offsetOf(address);
      if (copy.byteSize() == length) {
        memory.read(start, copy, 0, (int) length);
      } else {
        for (long piece = 0; piece < MOST_PIECES; piece++) {
          memory.read(
              start + piece * (length - PIECE_BYTES) / (MOST_PIECES - 1),
              copy,
              piece * PIECE_BYTES,
              PIECE_BYTES);
        }
      }
      memory.commit();
      CRC32C sum = new CRC32C();
      sum.update(copy.asByteBuffer());
      return sum.getValue();
    } catch (Memory.Fault _) {
      return UNREADABLE;
    }
  }

  /** The program is about to see a queue's completions. Checks the buffers that those free. */
  void settle(StrictCompletionQueue polled, boolean fromPeer) {
    forget(
        buffer -> {
          boolean freed = fromPeer || buffer.queuePair.hasCompleted(buffer.sequence, polled);
          if (freed && buffer.queuePair.isSending()) {
            check(buffer);
          }
          return freed;
        });
  }

  private void check(Buffer buffer) {
    long now = checksum(buffer.key, buffer.address, buffer.length);
    if (now != UNREADABLE && now != buffer.checksum) {
      complain(
          StrictCheck.BUFFER,
          buffer,
          "changed",
          "Leave them alone until then, or send them inline");
    } else if (now == UNREADABLE
        && StrictRegion.isUnmapped(keys.named(buffer.key), buffer.address, buffer.length)) {
      complain(StrictCheck.UNMAPPED, buffer, "were unmapped or freed", "Keep them until then");
    }
  }

  private void complain(StrictCheck check, Buffer buffer, String what, String advice) {
    report.add(
        check,
        buffer.queuePair,
        () ->
            "ibv_post_send: The %d bytes at 0x%x of a %s on %s (wr_id 0x%x, lkey 0x%08x) %s before its completion was polled. %s."
                .formatted(
                    buffer.length,
                    buffer.address,
                    buffer.kind,
                    buffer.queuePair,
                    buffer.id,
                    buffer.key,
                    what,
                    advice));
  }

  /** The device itself writes to these addresses. */
  void forget(long address, long length) {
    forget(buffer -> buffer.address < address + length && address < buffer.address + buffer.length);
  }

  void forget(StrictQueuePair queuePair) {
    forget(buffer -> buffer.queuePair.equals(queuePair));
  }

  void forgetKey(int key) {
    forget(buffer -> buffer.key >>> 8 == key >>> 8);
  }

  void forgetAll() {
    buffers.clear();
    bytes = 0;
  }

  private void forget(Predicate<Buffer> which) {
    if (buffers.removeIf(which)) {
      bytes = buffers.stream().mapToLong(Buffer::cost).sum();
    }
  }
}
