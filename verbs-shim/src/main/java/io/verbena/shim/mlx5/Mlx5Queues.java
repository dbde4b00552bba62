package io.verbena.shim.mlx5;

import static io.verbena.linux.Errno.EINVAL;
import static io.verbena.linux.Errno.EOPNOTSUPP;

import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import io.verbena.device.DeviceLoop;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import io.verbena.linux.Struct;
import io.verbena.linux.StructValue;
import io.verbena.nic.prm.Mlx5Segments;
import io.verbena.resource.DeviceLimits;
import io.verbena.shim.abi.Mlx5Abi;
import io.verbena.shim.adapter.LinkLayer;
import io.verbena.shim.program.HeapBudget;
import io.verbena.shim.program.LibraryRequest;
import io.verbena.shim.program.PendingExplanations;
import io.verbena.shim.program.QueueMemory;
import io.verbena.shim.ring.CompletionRing;
import io.verbena.shim.ring.ContextMemoryFile;
import io.verbena.shim.ring.ControlPage;
import io.verbena.shim.ring.ProviderQueues;
import io.verbena.shim.ring.ReceiveRing;
import io.verbena.shim.ring.WorkRings;
import io.verbena.shim.ring.WqeNames;
import io.verbena.verbs.Limit;
import java.lang.foreign.MemorySegment;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.Set;

/** The queues of libmlx5. It allocates them itself, and the daemon copies entries in and out. */
public final class Mlx5Queues implements ProviderQueues {
  /** The most blocks of a send queue, and WQEs of a receive queue. Counters have 16 bits. */
  static final int MAX_RING_ENTRIES = 1 << 15;

  static final int MAX_SEND_WQE_BYTES = 1024;
  static final int MAX_RECEIVE_WQE_BYTES = 512;
  static final int STAGING_BYTES = 8 << 10;

  private static final int HARMLESS_QP_FLAGS =
      Mlx5Abi.MLX5_QP_FLAG_SCATTER_CQE
          | Mlx5Abi.MLX5_QP_FLAG_ALLOW_SCATTER_CQE
          | Mlx5Abi.MLX5_QP_FLAG_UAR_PAGE_INDEX;

  final ControlPage control;
  final HeapBudget.Account budget;
  final PendingExplanations notes;
  final DeviceLoop loop;
  final Mlx5Doorbells doorbells;
  final Mlx5DatagramRoutes routes;
  final IntObjectMap<Mlx5WorkRings> queuePairs = new IntObjectHashMap<>();

  /** The rings whose CQEs wait for a page. */
  final Set<Mlx5CompletionRing> holding = new HashSet<>();

  /** Entries pass through here, one call at a time. */
  final MemorySegment staging = Libc.allocate(STAGING_BYTES);

  private final ContextMemoryFile file;

  /**
   * Makes queues that run {@code onWork} when they find a doorbell that nobody was watching for.
   */
  public Mlx5Queues(
      ContextMemoryFile file,
      ControlPage control,
      HeapBudget.Account budget,
      PendingExplanations notes,
      LinkLayer link,
      DeviceLoop loop,
      Runnable onWork) {
    this.file = file;
    this.control = control;
    this.budget = budget;
    this.notes = notes;
    this.loop = loop;
    routes = new Mlx5DatagramRoutes(link, loop.timers());
    doorbells = new Mlx5Doorbells(loop.timers(), onWork);
  }

  @Override
  public StructValue contextResponse() {
    publishClock();
    doorbells.start(file.page(Mlx5Abi.MLX5_IB_MMAP_WC_PAGE << 8));
    return Mlx5Abi.ALLOC_UCONTEXT_RESP
        .create()
        .set("response_length", Mlx5Abi.ALLOC_UCONTEXT_RESP.size())
        .set("qp_tab_size", DeviceLimits.of(Limit.QUEUE_PAIRS))
        .set("bf_reg_size", Mlx5Doorbells.BLUEFLAME_BYTES)
        .set("cache_line_size", 64)
        .set("max_sq_desc_sz", MAX_SEND_WQE_BYTES)
        .set("max_rq_desc_sz", MAX_RECEIVE_WQE_BYTES)
        .set("max_send_wqebb", MAX_RING_ENTRIES)
        .set("max_recv_wr", MAX_RING_ENTRIES)
        .set("max_srq_recv_wr", MAX_RING_ENTRIES)
        .set("num_ports", 1)
        .set("cqe_version", 1)
        .set("cmds_supp_uhw", Mlx5Abi.MLX5_USER_CMDS_SUPP_UHW_CREATE_AH)
        .set("clock_info_versions", 1)
        .set("log_uar_size", 12)
        .set("num_uars_per_page", 1);
  }

  /** Tells libmlx5 how timestamps, which are by CLOCK_MONOTONIC, become the time of day. */
  private void publishClock() {
    StructValue clock =
        Mlx5Abi.CLOCK_INFO
            .create()
            .set("nsec", ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now()))
            .set("cycles", System.nanoTime())
            .set("mult", 1)
            .set("mask", Long.MAX_VALUE)
            .set("overflow_period", Long.MAX_VALUE);
    file.page(Mlx5Abi.MLX5_IB_MMAP_CLOCK_INFO << 8)
        .copyFrom(MemorySegment.ofArray(clock.toBytes()));
  }

  @Override
  public StructValue domainResponse(int handle) {
    return Mlx5Abi.ALLOC_PD_RESP.create().set("pdn", handle + 1L);
  }

  /** The MAC stays zero, since the host's IP stack finds it. */
  @Override
  public StructValue addressResponse(int handle) {
    routes.forget();
    return Mlx5Abi.CREATE_AH_RESP.create().set("response_length", Mlx5Abi.CREATE_AH_RESP.size());
  }

  @Override
  public CompletionRing createCompletionRing(CompletionRing.Shape shape, LibraryRequest request) {
    return new Mlx5CompletionRing(this, shape, request);
  }

  @Override
  public WorkRings createWorkRings(WorkRings.Shape shape, WqeNames names, LibraryRequest request) {
    StructValue own = providersPart(Mlx5Abi.CREATE_QP, request);
    checkFlags(own.getInt("flags") & ~HARMLESS_QP_FLAGS);
    return new Mlx5WorkRings(this, shape, own, names, request);
  }

  @Override
  public ReceiveRing createSharedRing(int depth, int entries, boolean xrc, LibraryRequest request) {
    StructValue own = providersPart(Mlx5Abi.CREATE_SRQ, request);
    checkFlags(own.getInt("flags"));
    int count = powerOfTwo("max_wr + 1", depth + 1);
    int stride = Integer.highestOneBit(2 * (1 + entries) * Mlx5Segments.SEGMENT_BYTES - 1);
    return Mlx5ReceiveQueue.shared(
        this,
        new QueueMemory(request, own.get("buf_addr"), (long) count * stride, own.get("db_addr")),
        count,
        stride,
        xrc ? own.getInt("uidx") & 0xFF_FFFF : Mlx5ReceiveQueue.NO_USER_INDEX);
  }

  static StructValue providersPart(Struct struct, LibraryRequest request) {
    return struct.read(request.data(), request.data().position());
  }

  private static void checkFlags(int unknown) {
    if (unknown != 0) {
      throw new ErrnoException(
          EOPNOTSUPP,
          "libmlx5 asks for the flags 0x%x. The device has no signatures, tunnels, packet-based credits or DC.",
          unknown);
    }
  }

  /** Refuses the size of a ring unless it is a power of two, or 0. */
  static int powerOfTwo(String name, int entries) {
    if (Integer.bitCount(entries) > 1) {
      throw new ErrnoException(EINVAL, "%s is %d: use a power of two.", name, entries);
    }
    return entries;
  }

  @Override
  public boolean hasRung() {
    return doorbells.hasRung();
  }

  @Override
  public void answerDoorbells() {
    doorbells.answer();
  }

  @Override
  public void onCommand() {
    doorbells.expect();
  }

  @Override
  public void close() {
    doorbells.close();
  }
}
