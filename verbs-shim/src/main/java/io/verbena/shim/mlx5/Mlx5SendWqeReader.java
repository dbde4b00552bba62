package io.verbena.shim.mlx5;

import static io.verbena.nic.prm.Mlx5Constants.MLX5_EXTENDED_UD_AV;
import static io.verbena.nic.prm.Mlx5Constants.MLX5_INLINE_SEG;
import static io.verbena.nic.prm.Mlx5Constants.MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_ATOMIC;
import static io.verbena.nic.prm.Mlx5Constants.MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_REMOTE_READ;
import static io.verbena.nic.prm.Mlx5Constants.MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_REMOTE_WRITE;
import static io.verbena.nic.prm.Mlx5Segments.SEGMENT_BYTES;

import io.verbena.linux.ErrnoException;
import io.verbena.memory.AccessMask;
import io.verbena.memory.WindowBinding;
import io.verbena.memory.WindowState;
import io.verbena.nic.prm.Mlx5Constants;
import io.verbena.nic.prm.Mlx5Segments.AddressSegment;
import io.verbena.nic.prm.Mlx5Segments.ControlSegment;
import io.verbena.nic.prm.Mlx5Segments.DataSegment;
import io.verbena.nic.prm.Mlx5Segments.DatagramSegment;
import io.verbena.nic.prm.Mlx5Segments.KeyContextSegment;
import io.verbena.nic.prm.Mlx5Segments.UmrControlSegment;
import io.verbena.nic.prm.WqeOpcode;
import io.verbena.queue.SendWqe;
import io.verbena.shim.ring.SendCopies;
import io.verbena.shim.ring.WqeNames;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.VerbsException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** Turns a send WQE, which the daemon has copied whole into its own memory, into a request. */
final class Mlx5SendWqeReader {
  /** Says what is wrong with a WQE, by the name of a field. */
  private static final class Malformed extends RuntimeException {
    @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
    Malformed(String format, Object... values) {
      super(format.formatted(values), null, false, false);
    }
  }

  private static final int FENCE_MODE_SHIFT = 5;
  private static final int SMALL_FENCE = 1;

  private static final ValueLayout.OfInt WORD =
      ValueLayout.JAVA_INT.withOrder(ByteOrder.BIG_ENDIAN);
  private static final ValueLayout.OfLong DOUBLE_WORD =
      ValueLayout.JAVA_LONG.withOrder(ByteOrder.BIG_ENDIAN);

  private final MemorySegment staging;
  private final QueuePairType type;
  private final WqeNames names;
  private final Mlx5DatagramRoutes routes;

  // These are addresses in the WQE that is being read.
  private long control;
  private long next;
  private long end;

  Mlx5SendWqeReader(
      MemorySegment staging, QueuePairType type, WqeNames names, Mlx5DatagramRoutes routes) {
    this.staging = staging;
    this.type = type;
    this.names = names;
    this.routes = routes;
  }

  static int segmentsOf(long wqe) {
    return ControlSegment.QPN_DS.getBigEndian(wqe) & 0xFF;
  }

  /** Returns what is wrong with the WQE at an address, or null. */
  @Nullable String read(long address, int queuePair, int counter, SendWqe wqe) {
    control = address;
    next = address + SEGMENT_BYTES;
    end = address + (long) segmentsOf(address) * SEGMENT_BYTES;
    wqe.start(counter);
    try {
      readSegments(readControl(queuePair, counter, wqe), wqe);
      return null;
    } catch (Malformed e) {
      return e.getMessage();
    }
  }

  private WqeOpcode readControl(int queuePair, int counter, SendWqe wqe) {
    int first = ControlSegment.OPMOD_IDX_OPCODE.getBigEndian(control);
    int named = ControlSegment.QPN_DS.getBigEndian(control) >>> Byte.SIZE;
    int index = first >>> Byte.SIZE & 0xFFFF;
    WqeOpcode opcode = WqeOpcode.of(first);
    if (opcode == null || !(opcode == WqeOpcode.NOP || SendWqe.isOffered(type, kindOf(opcode)))) {
      throw new Malformed("opcode is 0x%02x, which %s on this device lacks", first & 0xFF, type);
    }
    if (index != counter) {
      throw new Malformed("wqe_index is %d, and must be the count of blocks before it", index);
    }
    if (named != queuePair) {
      throw new Malformed("qpn is 0x%06x, and must be the queue pair's own", named);
    }
    int flags = ControlSegment.FM_CE_SE.getInt(control);
    wqe.kind = kindOf(opcode);
    wqe.status = CompletionStatus.SUCCESS;
    wqe.signalled = (flags & Mlx5Constants.MLX5_WQE_CTRL_CQ_UPDATE) != 0;
    wqe.solicited = (flags & Mlx5Constants.MLX5_WQE_CTRL_SOLICITED) != 0;
    // A small fence waits only for local operations, as every request does here.
    wqe.fenced = flags >>> FENCE_MODE_SHIFT > SMALL_FENCE;
    wqe.immediate = ControlSegment.IMM.getBigEndian(control);
    wqe.rkey = wqe.immediate;
    wqe.inlineBytes = 0;
    wqe.bigEndianResult = false;
    wqe.noOperation = opcode == WqeOpcode.NOP;
    return opcode;
  }

  private static SendRequest.Kind kindOf(WqeOpcode opcode) {
    return switch (opcode) {
      case SEND -> SendRequest.Kind.SEND;
      case SEND_IMM -> SendRequest.Kind.SEND_WITH_IMMEDIATE;
      case SEND_INVAL -> SendRequest.Kind.SEND_WITH_INVALIDATE;
      case RDMA_WRITE -> SendRequest.Kind.WRITE;
      case RDMA_WRITE_IMM -> SendRequest.Kind.WRITE_WITH_IMMEDIATE;
      case RDMA_READ -> SendRequest.Kind.READ;
      case ATOMIC_CS -> SendRequest.Kind.COMPARE_AND_SWAP;
      case ATOMIC_FA -> SendRequest.Kind.FETCH_AND_ADD;
      case ATOMIC_MASKED_CS -> SendRequest.Kind.MASKED_COMPARE_AND_SWAP;
      case ATOMIC_MASKED_FA -> SendRequest.Kind.MASKED_FETCH_AND_ADD;
      case NOP, UMR -> SendRequest.Kind.LOCAL_INVALIDATE;
    };
  }

  /** Returns the address of the next bytes, and passes over them. */
  private long take(int bytes, String segment) {
    if (next + bytes > end) {
      throw new Malformed(
          "ds is %d, which leaves no room for its %s segment", segmentsOf(control), segment);
    }
    long segmentAt = next;
    next += (long) Math.ceilDiv(bytes, SEGMENT_BYTES) * SEGMENT_BYTES;
    return segmentAt;
  }

  private void readSegments(WqeOpcode opcode, SendWqe wqe) {
    if (wqe.isLocal()) {
      if (opcode == WqeOpcode.UMR) {
        readUmr(wqe);
      }
      return;
    }
    if (type == QueuePairType.UD) {
      readDatagram(wqe);
    } else if (type == QueuePairType.XRC_SEND) {
      wqe.remoteNumber =
          (int) operand(take(SEGMENT_BYTES, "XRC"), Integer.BYTES, 0) & QueuePair.MULTICAST;
    }
    if (!wqe.isSend()) {
      long remote = take(SEGMENT_BYTES, "remote address");
      wqe.remoteAddress = AddressSegment.RADDR.getBigEndianLong(remote);
      wqe.rkey = AddressSegment.RKEY.getBigEndian(remote);
    }
    if (wqe.isAtomic()) {
      readAtomic(wqe);
    } else if (!(wqe.isRead() && SendCopies.isUcxFlush(wqe))) {
      readData(wqe);
    }
  }

  private void readDatagram(SendWqe wqe) {
    long vector = take(SEGMENT_BYTES, "datagram");
    int remote = DatagramSegment.DQP_DCT.getBigEndian(vector);
    boolean extended = (remote & MLX5_EXTENDED_UD_AV) != 0;
    if (extended) {
      var _ = take(DatagramSegment.STRUCT.size() - SEGMENT_BYTES, "datagram");
    }
    wqe.remoteNumber = remote & QueuePair.MULTICAST;
    wqe.qkey = DatagramSegment.QKEY.getBigEndian(vector);
    try {
      wqe.route = routes.find(vector, extended, names);
    } catch (ErrnoException | VerbsException e) {
      String why =
          e instanceof ErrnoException refusal
              ? refusal.explanation()
              : String.valueOf(e.getMessage());
      throw new Malformed("its address vector leads nowhere (%s)", why.replaceFirst("\\.$", ""));
    }
  }

  /**
   * The operands are swap, compare and, if masked, a mask for each; or add and field boundaries.
   */
  private void readAtomic(SendWqe wqe) {
    int opmod = ControlSegment.OPMOD_IDX_OPCODE.getBigEndian(control) >>> 24;
    boolean narrow = wqe.isMasked() && opmod == WqeOpcode.opmodOf(Integer.BYTES);
    if (wqe.isMasked() && !narrow && opmod != WqeOpcode.opmodOf(Long.BYTES)) {
      throw new Malformed("opmod is %d, and a masked atomic needs 8 for 4 bytes or 9 for 8", opmod);
    }
    int width = narrow ? Integer.BYTES : Long.BYTES;
    boolean masksBoth = wqe.kind == SendRequest.Kind.MASKED_COMPARE_AND_SWAP;
    long operands = take((masksBoth ? 4 : 2) * width, "atomic");
    wqe.width = width;
    wqe.bigEndianResult = narrow;
    wqe.swapOrAdd = operand(operands, width, 0);
    wqe.compare =
        masksBoth || wqe.kind == SendRequest.Kind.COMPARE_AND_SWAP
            ? operand(operands, width, 1)
            : 0;
    wqe.swapOrBoundaryMask = operand(operands, width, masksBoth ? 2 : 1);
    wqe.compareMask = masksBoth ? operand(operands, width, 3) : 0;
    long result = take(SEGMENT_BYTES, "data");
    if (DataSegment.BYTE_COUNT.getBigEndian(result) != width) {
      throw new Malformed(
          "byte_count is 0x%x, and this atomic returns %d bytes",
          DataSegment.BYTE_COUNT.getBigEndian(result), width);
    }
    wqe.add(
        DataSegment.ADDR.getBigEndianLong(result), width, DataSegment.LKEY.getBigEndian(result));
  }

  private long operand(long operands, int width, int index) {
    long at = operands - staging.address() + (long) index * width;
    return width == Long.BYTES
        ? staging.get(DOUBLE_WORD, at)
        : Integer.toUnsignedLong(staging.get(WORD, at));
  }

  /** Pointers can follow inline data, as UCX's payloads follow its headers. */
  private void readData(SendWqe wqe) {
    while (next < end) {
      int count = DataSegment.BYTE_COUNT.getBigEndian(next);
      if (count == 0) {
        throw new Malformed("byte_count is 0, which to a card means 2 GiB; leave the segment out");
      }
      if ((count & MLX5_INLINE_SEG) == 0) {
        long data = take(SEGMENT_BYTES, "data");
        wqe.add(
            DataSegment.ADDR.getBigEndianLong(data), count, DataSegment.LKEY.getBigEndian(data));
      } else {
        readInline(wqe, count & ~MLX5_INLINE_SEG);
      }
    }
  }

  private void readInline(SendWqe wqe, int length) {
    if (wqe.isRead()) {
      throw new Malformed("byte_count has the inline bit, which a READ cannot have");
    }
    if (wqe.entries() > 0) {
      throw new Malformed(
          "byte_count has the inline bit after a pointer, and this device needs inline data first");
    }
    if (length > end - next - Integer.BYTES) {
      throw new Malformed(
          "the inline byte_count is %d, and ds leaves room for %d",
          length, end - next - Integer.BYTES);
    }
    if (wqe.inlineData.byteSize() == 0) {
      wqe.inlineData = MemorySegment.ofArray(new byte[Mlx5Queues.MAX_SEND_WQE_BYTES]);
    }
    long data = take(Integer.BYTES + length, "inline") + Integer.BYTES;
    MemorySegment.copy(staging, data - staging.address(), wqe.inlineData, wqe.inlineBytes, length);
    wqe.inlineBytes += length;
    wqe.setLength(wqe.inlineBytes);
  }

  /** Binds or frees a window, which is all that a UMR can do to a key that DEVX has not made. */
  private void readUmr(SendWqe wqe) {
    int flags =
        UmrControlSegment.FLAGS.getInt(take(UmrControlSegment.STRUCT.size(), "UMR control"));
    long context = take(KeyContextSegment.STRUCT.size(), "key context");
    boolean frees =
        (KeyContextSegment.FREE.getInt(context) & Mlx5Constants.MLX5_WQE_MKEY_CONTEXT_FREE) != 0;
    if (frees && (flags & Mlx5Constants.MLX5_WQE_UMR_CTRL_FLAG_CHECK_QPN) != 0) {
      return;
    }
    WindowState window = names.window(wqe.rkey);
    if (window == null) {
      throw new Malformed(
          "imm is 0x%08x, and a UMR on this device needs a window's key there", wqe.rkey);
    }
    int key = (window.key() & ~0xFF) | (KeyContextSegment.QPN_MKEY.getBigEndian(context) & 0xFF);
    wqe.kind = SendRequest.Kind.BIND_WINDOW;
    if (frees) {
      wqe.binding = new WindowBinding(window, key, 0, 0, 0, 0);
      return;
    }
    long region = take(SEGMENT_BYTES, "KLM");
    long address = DataSegment.ADDR.getBigEndianLong(region);
    long length = KeyContextSegment.LEN.getBigEndianLong(context);
    long start = KeyContextSegment.START_ADDR.getBigEndianLong(context);
    if ((flags & Mlx5Constants.MLX5_WQE_UMR_CTRL_FLAG_INLINE) == 0
        || length != DataSegment.BYTE_COUNT.getBigEndianLong(region)
        || (start != 0 && start != address)) {
      throw new Malformed("len and start_addr must be those of one inline KLM, or start_addr 0");
    }
    int access = KeyContextSegment.ACCESS_FLAGS.getInt(context);
    int rights =
        ((access & MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_REMOTE_READ) != 0
                ? AccessMask.REMOTE_READ
                : 0)
            | ((access & MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_REMOTE_WRITE) != 0
                ? AccessMask.REMOTE_WRITE
                : 0)
            | ((access & MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_ATOMIC) != 0
                ? AccessMask.REMOTE_ATOMIC
                : 0)
            | (start != address ? AccessMask.ZERO_BASED : 0);
    wqe.binding =
        new WindowBinding(
            window, key, DataSegment.LKEY.getBigEndian(region), address, length, rights);
  }
}
