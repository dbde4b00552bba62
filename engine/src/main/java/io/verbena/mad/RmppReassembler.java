package io.verbena.mad;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.Rmpp;
import io.verbena.resource.DeviceLimits;
import io.verbena.timer.Timers;
import io.verbena.verbs.Limit;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Puts incoming RMPP transfers together, in bounded memory. */
final class RmppReassembler {
  /** How long a transfer may make no progress. */
  static final long IDLE_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(10);

  private static final int WINDOW = 64;
  private static final int MAX_FINISHED = 1024;
  private static final int NO_ERROR = 0;

  /** One transfer. Segments count from 1, and those within the window are kept in any order. */
  private final class Incoming {
    final RmppTransferKey transfer;
    final Mad first;
    final Timers.Timer timer;
    final BitSet present = new BitSet();
    byte[] data = {};
    int inOrder;
    int windowLast = 1;
    int last;
    int length;

    Incoming(RmppTransferKey transfer, Mad first, MadAddress from) {
      this.transfer = transfer;
      this.first = first;
      this.timer = service.timers.create(() -> giveUp(this, from, Rmpp.TOTAL_TIME_TOO_LONG));
    }
  }

  /** What is kept of a finished transfer, to repeat its last ACK if that was lost. */
  private record Finished(int segments, long until) {}

  private final MadService service;
  private final MadMemoryBudget budget;
  private final Map<RmppTransferKey, Incoming> incoming = new HashMap<>();
  private final LinkedHashMap<RmppTransferKey, Finished> finished = new LinkedHashMap<>();

  RmppReassembler(MadService service, MadMemoryBudget budget) {
    this.service = service;
    this.budget = budget;
  }

  /** Takes a DATA segment, and with the last of them hands the message to {@code recipient}. */
  boolean receive(Mad segment, MadAddress from, MadService.Server recipient) {
    RmppTransferKey transfer = RmppTransferKey.of(segment, from);
    if (repeatLastAck(segment, from)) {
      return true;
    }
    long number = segment.getLong(Rmpp.SEGMENT);
    Incoming state = incoming.get(transfer);
    if (state == null && number != 1) {
      return false;
    }
    if (state == null && !budget.take(0)) {
      refuse(segment, from, Rmpp.RESOURCES_EXHAUSTED);
      return false;
    }
    if (state == null) {
      state = new Incoming(transfer, segment, from);
      incoming.put(transfer, state);
    }
    if (number > state.windowLast) {
      return false;
    }
    int status = store(state, segment, (int) number);
    if (status != NO_ERROR) {
      giveUp(state, from, status);
      return false;
    }
    return advance(state, (int) number, from, recipient);
  }

  private int store(Incoming state, Mad segment, int number) {
    MadField field = AssembledMad.dataField(state.first);
    int size = field.bytes();
    int classHeader = Mad.LENGTH - Rmpp.END - size;
    long declared = segment.getLong(Rmpp.LENGTH_OR_WINDOW);
    long limit = DeviceLimits.of(Limit.RMPP_TRANSFER_BYTES);
    if (segment.get(Rmpp.VERSION) != Rmpp.CURRENT_VERSION) {
      return Rmpp.UNSUPPORTED_VERSION;
    }
    if (number == 0 || (segment.get(Rmpp.FIRST) != 0) != (number == 1)) {
      return Rmpp.INCONSISTENT_FIRST;
    }
    if (segment.get(Rmpp.LAST) != 0) {
      long tail = declared - classHeader;
      boolean moved = state.last != 0 && state.last != number;
      if (tail < 0 || tail > size || moved || state.present.length() > number + 1) {
        return Rmpp.INCONSISTENT_LENGTH;
      }
      state.last = number;
      state.length = (number - 1) * size + (int) tail;
    } else if (state.last != 0 && number >= state.last) {
      return Rmpp.INCONSISTENT_LENGTH;
    }
    long promised = number == 1 ? declared / (size + classHeader) * size : 0;
    if (Math.max(promised, Math.max(state.length, (number - 1L) * size)) > limit
        || !makeRoom(state, number * size, (int) limit + size)) {
      return Rmpp.RESOURCES_EXHAUSTED;
    }
    System.arraycopy(segment.getBytes(field), 0, state.data, (number - 1) * size, size);
    state.present.set(number);
    return NO_ERROR;
  }

  /** Memory follows the data that has come, not the length that the first segment claims. */
  private boolean makeRoom(Incoming state, int bytes, int most) {
    if (bytes > state.data.length) {
      int capacity = Math.max(bytes, Math.min(2 * state.data.length, most));
      if (!budget.grow(capacity - state.data.length)) {
        return false;
      }
      state.data = Arrays.copyOf(state.data, capacity);
    }
    return true;
  }

  private boolean advance(
      Incoming state, int number, MadAddress from, MadService.Server recipient) {
    int before = state.inOrder;
    state.inOrder = state.present.nextClearBit(1) - 1;
    if (state.inOrder > before) {
      state.timer.startIn(IDLE_TIMEOUT_NANOS);
    }
    if (state.inOrder == state.last) {
      return finish(state, from, recipient);
    }
    boolean windowDone = state.inOrder == state.windowLast;
    // The sender has gone back, or has reached the window's end with a gap behind it.
    boolean stalled = number == before || number == state.windowLast;
    if (windowDone) {
      state.windowLast += WINDOW;
    }
    if (windowDone || stalled) {
      ack(state.first, from, state.inOrder, state.windowLast);
    }
    return true;
  }

  private boolean finish(Incoming state, MadAddress from, MadService.Server recipient) {
    forget(state);
    if (!recipient.serve(
        new AssembledMad(state.first, Arrays.copyOf(state.data, state.length), true), from)) {
      refuse(state.first, from, Rmpp.RESOURCES_EXHAUSTED);
      return false;
    }
    ack(state.first, from, state.last, state.last);
    finished.putLast(
        state.transfer, new Finished(state.last, service.timers.now() + IDLE_TIMEOUT_NANOS));
    if (finished.size() > MAX_FINISHED) {
      finished.pollFirstEntry();
    }
    return true;
  }

  private boolean repeatLastAck(Mad segment, MadAddress from) {
    Finished done = finished.get(RmppTransferKey.of(segment, from));
    if (done == null || done.until < service.timers.now()) {
      return false;
    }
    ack(segment, from, done.segments, done.segments);
    return true;
  }

  /** A segment for nobody: the tail of a finished transfer, or the start of an unwanted one. */
  void onUnwanted(Mad segment, MadAddress from) {
    if (!repeatLastAck(segment, from) && segment.get(Rmpp.FIRST) != 0) {
      refuse(segment, from, Rmpp.RESOURCES_EXHAUSTED);
    }
  }

  /** The sender has given a transfer up. Returns whether there was one. */
  boolean abort(RmppTransferKey transfer) {
    Incoming state = incoming.get(transfer);
    if (state != null) {
      forget(state);
    }
    return state != null;
  }

  private void giveUp(Incoming state, MadAddress from, int status) {
    forget(state);
    refuse(state.first, from, status);
  }

  private void forget(Incoming state) {
    incoming.remove(state.transfer);
    state.timer.release();
    budget.giveBack(state.data.length);
  }

  private void ack(Mad like, MadAddress to, int segment, int windowLast) {
    Mad ack = RmppTransferKey.control(like, true, Rmpp.ACK, 0);
    service.send(to, ack.set(Rmpp.SEGMENT, segment).set(Rmpp.LENGTH_OR_WINDOW, windowLast));
  }

  private void refuse(Mad like, MadAddress to, int status) {
    int type = status == Rmpp.RESOURCES_EXHAUSTED ? Rmpp.STOP : Rmpp.ABORT;
    service.send(to, RmppTransferKey.control(like, true, type, status));
  }
}
