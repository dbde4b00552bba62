package io.verbena.shim.ring;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbena.link.Route;
import io.verbena.link.UverbsCodes;
import io.verbena.memory.AccessMask;
import io.verbena.memory.WindowBinding;
import io.verbena.memory.WindowState;
import io.verbena.queue.SendWqe;
import io.verbena.resource.DeviceLimits;
import io.verbena.shim.abi.RxeAbi;
import io.verbena.shim.abi.ShimAbi;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Limit;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.SendRequest;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Copies a send request out of its slot. One that makes no sense is marked to fail in its turn. */
final class RxeSendWqeReader {

  static final int LIST = RxeAbi.SEND_WQE.size();

  private static final int OPCODE = at("wr.opcode");
  private static final int FLAGS = at("wr.send_flags");
  private static final int IMMEDIATE = at("wr.ex");
  private static final int ADDRESS = at("wr.wr.rdma.remote_addr");
  private static final int KEY = at("wr.wr.rdma.rkey");
  private static final int COMPARE_OR_ADD = at("wr.wr.atomic.compare_add");
  private static final int SWAP = at("wr.wr.atomic.swap");
  private static final int ATOMIC_KEY = at("wr.wr.atomic.rkey");
  private static final int REMOTE_QP = at("wr.wr.ud.remote_qpn");
  private static final int QKEY = at("wr.wr.ud.remote_qkey");
  private static final int HANDLE = at("wr.wr.ud.ah_num");
  private static final int LENGTH = at("dma.length");
  private static final int ENTRIES = at("dma.num_sge");

  private static final int FENCE = 1;
  private static final int SIGNALLED = 2;
  private static final int SOLICITED = 4;
  private static final int INLINE = 8;
  private static final int FLUSH_GLOBAL = 1;
  private static final int FLUSH_PERSISTENT = 2;

  private static final int BINDABLE =
      AccessMask.REMOTE_READ
          | AccessMask.REMOTE_WRITE
          | AccessMask.REMOTE_ATOMIC
          | AccessMask.ZERO_BASED;

  final int maxEntries;
  final int maxInlineBytes;

  private final MemorySegment ring;
  private final QueuePairType type;
  private final WqeNames names;

  /** Makes a reader of slots that have {@code room} for a list or for inline data. */
  RxeSendWqeReader(MemorySegment ring, QueuePairType type, int room, WqeNames names) {
    this.ring = ring;
    this.type = type;
    this.names = names;
    maxEntries =
        (int)
            Math.min(
                room / SgeListReader.ENTRY_BYTES, DeviceLimits.of(Limit.SCATTER_GATHER_ENTRIES));
    maxInlineBytes = (int) Math.min(room, DeviceLimits.of(Limit.INLINE_BYTES));
  }

  private static int at(String member) {
    return RxeAbi.SEND_WQE.offsetOf(member);
  }

  void read(long slot, SendWqe wqe) {
    int flags = ring.get(JAVA_INT, slot + FLAGS);
    int opcode = ring.get(JAVA_INT, slot + OPCODE);
    SendRequest.Kind kind = kindOf(opcode);
    wqe.start(ring.get(JAVA_LONG, slot));
    wqe.status = CompletionStatus.SUCCESS;
    wqe.inlineBytes = 0;
    wqe.fenced = (flags & FENCE) != 0;
    wqe.signalled = (flags & SIGNALLED) != 0;
    wqe.solicited = (flags & SOLICITED) != 0;
    wqe.remoteNumber = flags >>> ShimAbi.SRQ_NUMBER_SHIFT;
    String objection;
    if (kind == null || !SendWqe.isOffered(type, kind)) {
      objection = "opcode %d is not one that %s has".formatted(opcode, type);
    } else {
      wqe.kind = kind;
      objection = readOperands(slot, wqe, flags);
    }
    if (objection != null) {
      SendCopies.spoil(
          wqe,
          CompletionStatus.LOCAL_QP_OPERATION_ERROR,
          "a send request is invalid: " + objection + ".");
    }
  }

  private static SendRequest.@Nullable Kind kindOf(int opcode) {
    return switch (opcode) {
      case 0 -> SendRequest.Kind.WRITE;
      case 1 -> SendRequest.Kind.WRITE_WITH_IMMEDIATE;
      case 2 -> SendRequest.Kind.SEND;
      case 3 -> SendRequest.Kind.SEND_WITH_IMMEDIATE;
      case 4 -> SendRequest.Kind.READ;
      case 5 -> SendRequest.Kind.COMPARE_AND_SWAP;
      case 6 -> SendRequest.Kind.FETCH_AND_ADD;
      case 7 -> SendRequest.Kind.LOCAL_INVALIDATE;
      case 8 -> SendRequest.Kind.BIND_WINDOW;
      case 9 -> SendRequest.Kind.SEND_WITH_INVALIDATE;
      case 14 -> SendRequest.Kind.FLUSH;
      case 15 -> SendRequest.Kind.ATOMIC_WRITE;
      default -> null;
    };
  }

  // Each of these returns what is wrong with the request, or null.

  private @Nullable String readOperands(long slot, SendWqe wqe, int flags) {
    int immediateOrKey = ring.get(JAVA_INT, slot + IMMEDIATE);
    boolean invalidates = wqe.isSend() || wqe.isLocal();
    wqe.immediate = Integer.reverseBytes(immediateOrKey);
    wqe.remoteAddress = ring.get(JAVA_LONG, slot + ADDRESS);
    wqe.rkey = invalidates ? immediateOrKey : ring.get(JAVA_INT, slot + KEY);
    return switch (wqe.kind) {
      case LOCAL_INVALIDATE -> null;
      case BIND_WINDOW -> readBinding(slot, wqe);
      case READ -> SendCopies.isUcxFlush(wqe) ? null : readData(slot, wqe, flags, Long.MAX_VALUE);
      case FLUSH -> readFlush(slot, wqe);
      case ATOMIC_WRITE -> {
        wqe.swapOrAdd = ring.get(JAVA_LONG, slot + LIST);
        yield null;
      }
      case COMPARE_AND_SWAP, FETCH_AND_ADD -> readAtomic(slot, wqe, flags);
      default ->
          type == QueuePairType.UD
              ? readDatagram(slot, wqe, flags)
              : readData(slot, wqe, flags, Long.MAX_VALUE);
    };
  }

  private @Nullable String readData(long slot, SendWqe wqe, int flags, long mostBytes) {
    int entries = ring.get(JAVA_INT, slot + ENTRIES);
    // ibv_wr_set_inline_data sets no flag, and leaves a length with no list.
    if ((flags & INLINE) != 0 || entries == 0) {
      return readInline(slot, wqe);
    }
    if (entries < 0 || entries > maxEntries) {
      return "num_sge is %d, and max_send_sge is %d".formatted(entries, maxEntries);
    }
    SgeListReader.copy(ring, slot + LIST, entries, mostBytes, wqe);
    return null;
  }

  private @Nullable String readInline(long slot, SendWqe wqe) {
    int length = ring.get(JAVA_INT, slot + LENGTH);
    if (length == 0) {
      return null;
    }
    if (wqe.needsResponse()) {
      // The data has taken the place of the list, so the response has no memory to go to.
      wqe.fail(
          CompletionStatus.LOCAL_PROTECTION_ERROR, "a %s cannot be inline.".formatted(wqe.kind));
      return null;
    }
    if (length < 0 || length > maxInlineBytes) {
      return "it has %d bytes inline, and max_inline_data is %d".formatted(length, maxInlineBytes);
    }
    if (wqe.inlineData.byteSize() < maxInlineBytes) {
      wqe.inlineData = MemorySegment.ofArray(new byte[maxInlineBytes]);
    }
    MemorySegment.copy(ring, slot + LIST, wqe.inlineData, 0, length);
    wqe.inlineBytes = length;
    wqe.setLength(length);
    return null;
  }

  private @Nullable String readAtomic(long slot, SendWqe wqe, int flags) {
    boolean add = wqe.kind == SendRequest.Kind.FETCH_AND_ADD;
    wqe.width = Long.BYTES;
    wqe.rkey = ring.get(JAVA_INT, slot + ATOMIC_KEY);
    wqe.compare = add ? 0 : ring.get(JAVA_LONG, slot + COMPARE_OR_ADD);
    wqe.swapOrAdd = ring.get(JAVA_LONG, slot + (add ? COMPARE_OR_ADD : SWAP));
    String objection = readData(slot, wqe, flags, Long.BYTES);
    return objection == null && wqe.status == CompletionStatus.SUCCESS && wqe.length() < Long.BYTES
        ? "an atomic needs 8 bytes for the old value"
        : objection;
  }

  private @Nullable String readDatagram(long slot, SendWqe wqe, int flags) {
    Route route = names.route(ring.get(JAVA_INT, slot + HANDLE));
    if (route == null) {
      return "its address handle is destroyed, or of another protection domain";
    }
    wqe.route = route;
    wqe.qkey = ring.get(JAVA_INT, slot + QKEY);
    wqe.remoteNumber = ring.get(JAVA_INT, slot + REMOTE_QP) & QueuePair.MULTICAST;
    return readData(slot, wqe, flags, Long.MAX_VALUE);
  }

  private @Nullable String readFlush(long slot, SendWqe wqe) {
    int placement = ring.get(JAVA_BYTE, slot + at("wr.wr.flush.type"));
    wqe.rkey = ring.get(JAVA_INT, slot + at("wr.wr.flush.rkey"));
    wqe.swapOrAdd = Integer.toUnsignedLong(ring.get(JAVA_INT, slot + LENGTH));
    wqe.persistent = (placement & FLUSH_PERSISTENT) != 0;
    wqe.wholeRegion = ring.get(JAVA_BYTE, slot + at("wr.wr.flush.level")) != 0;
    return wqe.persistent || placement == FLUSH_GLOBAL
        ? null
        : "a FLUSH has placement type " + placement;
  }

  private @Nullable String readBinding(long slot, SendWqe wqe) {
    WindowState window = names.window(ring.get(JAVA_INT, slot + at("wr.wr.mw.mw_rkey")));
    long length = ring.get(JAVA_LONG, slot + at("wr.wr.mw.length"));
    if (window == null || length < 0) {
      return "it binds a window that is destroyed or not this device's, or to an impossible length";
    }
    int rights =
        AccessMask.of(UverbsCodes.access(ring.get(JAVA_INT, slot + at("wr.wr.mw.access"))));
    wqe.binding =
        new WindowBinding(
            window,
            (window.key() & ~0xFF) | (ring.get(JAVA_INT, slot + at("wr.wr.mw.rkey")) & 0xFF),
            ring.get(JAVA_INT, slot + at("wr.wr.mw.mr_lkey")),
            wqe.remoteAddress,
            length,
            rights & BINDABLE);
    return null;
  }
}
