package io.verbena.testing;

import static io.verbena.verbs.Attribute.ACCESS_FLAGS;
import static io.verbena.verbs.Attribute.ADDRESS_VECTOR;
import static io.verbena.verbs.Attribute.DEST_QPN;
import static io.verbena.verbs.Attribute.LOG_TX_PSN_WINDOW;
import static io.verbena.verbs.Attribute.MAX_DEST_RD_ATOMIC;
import static io.verbena.verbs.Attribute.MAX_RD_ATOMIC;
import static io.verbena.verbs.Attribute.MIN_RNR_TIMER;
import static io.verbena.verbs.Attribute.PATH_MTU;
import static io.verbena.verbs.Attribute.PKEY_INDEX;
import static io.verbena.verbs.Attribute.PORT;
import static io.verbena.verbs.Attribute.RETRY_COUNT;
import static io.verbena.verbs.Attribute.RNR_RETRY;
import static io.verbena.verbs.Attribute.RQ_PSN;
import static io.verbena.verbs.Attribute.SQ_PSN;
import static io.verbena.verbs.Attribute.TIMEOUT;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.verbs.Access;
import io.verbena.verbs.AddressHandle;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Device;
import io.verbena.verbs.Gid;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.Slice;
import io.verbena.verbs.WorkCompletion;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** One end of a test's connection, on any device: a queue pair, its queue and a region. */
public final class End {
  @SuppressWarnings("MutablePublicArray") // For varargs.
  public static final Access[] ALL = {
    Access.LOCAL_WRITE,
    Access.REMOTE_WRITE,
    Access.REMOTE_READ,
    Access.REMOTE_ATOMIC,
    Access.BIND_WINDOW,
    Access.FLUSH_GLOBAL
  };

  /** What a test may change before it connects. */
  public static final class Settings {
    public Mtu mtu = Mtu.MTU_1024;
    public int psn = 100;
    public int timeout = 14;
    public int retryCount = 7;
    public int rnrRetry = 7;
    public int rnrTimer = 12;
    public int reads = 4;
    public int logWindow = 8;
    public int pkeyIndex;
    public int qkey = 0x1111;
    public Set<Access> access = EnumSet.allOf(Access.class);
  }

  public final Device device;
  public final CompletionQueue cq;
  public final QueuePair qp;
  public final MemoryRegion region;
  public final Settings settings = new Settings();

  public End(Device device, long bytes) {
    this(device, bytes, options -> options);
  }

  public End(Device device, long bytes, UnaryOperator<QueuePairOptions> shape) {
    this(device, QueuePairType.RC, bytes, shape);
  }

  public End(Device device, QueuePairType type, long bytes, UnaryOperator<QueuePairOptions> shape) {
    this(device, bytes, device.createCompletionQueue(4096), cq -> create(device, type, cq, shape));
  }

  /** An end around a queue pair of the test's own making. */
  public End(
      Device device, long bytes, CompletionQueue cq, Function<CompletionQueue, QueuePair> create) {
    this.device = device;
    this.cq = cq;
    qp = create.apply(cq);
    region = device.defaultDomain().register(Arena.ofAuto().allocate(bytes, 8), ALL);
  }

  private static QueuePair create(
      Device device,
      QueuePairType type,
      CompletionQueue cq,
      UnaryOperator<QueuePairOptions> shape) {
    QueuePairOptions options =
        switch (type) {
          case UC -> QueuePairOptions.uc(cq, cq);
          case UD -> QueuePairOptions.ud(cq, cq);
          case XRC_SEND -> QueuePairOptions.xrcSend(cq);
          default -> QueuePairOptions.rc(cq, cq);
        };
    return device
        .defaultDomain()
        .createQueuePair(
            shape.apply(options.maxSendEntries(4).maxReceiveEntries(4).maxInlineBytes(512)));
  }

  /** A UD end in RTS. */
  public static End datagram(Device device, long bytes) {
    End end = new End(device, QueuePairType.UD, bytes, options -> options);
    end.connectTo(null, 0, 0);
    return end;
  }

  /** A signalled SEND to another UD end. */
  public SendRequest datagramTo(End other, long offset, long length) {
    AddressHandle handle = device.defaultDomain().createAddressHandle(other.path());
    return request(offset, length).to(handle, other.qp.number(), other.settings.qkey);
  }

  public static void connect(End a, End b) {
    a.connectTo(b.path(), b.qp.number(), b.settings.psn);
    b.connectTo(a.path(), a.qp.number(), a.settings.psn);
  }

  public AddressVector path() {
    return AddressVector.to(gidOf(device)).withUdpPort(device.port().udpPort());
  }

  public static Gid gidOf(Device device) {
    return device.port().gids().getFirst().gid();
  }

  public static InetSocketAddress addressOf(Device device, int port) {
    return new InetSocketAddress(device.port().gids().getFirst().address(), port);
  }

  public void toInit() {
    qp.modify(
        QueuePairState.INIT,
        PKEY_INDEX.is(settings.pkeyIndex),
        PORT.is(1),
        is(QueuePairType.UD) ? Attribute.QKEY.is(settings.qkey) : ACCESS_FLAGS.is(settings.access));
  }

  private boolean is(QueuePairType... types) {
    return List.of(types).contains(qp.type());
  }

  public void toRtr(AddressVector path, int number, int psn) {
    List<Attribute.Value<?>> values = new ArrayList<>();
    if (!is(QueuePairType.UD)) {
      values.addAll(
          List.of(
              ADDRESS_VECTOR.is(path),
              PATH_MTU.is(settings.mtu),
              DEST_QPN.is(number),
              RQ_PSN.is(psn)));
    }
    if (is(QueuePairType.RC, QueuePairType.XRC_RECEIVE)) {
      values.addAll(
          List.of(MAX_DEST_RD_ATOMIC.is(settings.reads), MIN_RNR_TIMER.is(settings.rnrTimer)));
    }
    qp.modify(QueuePairState.RTR, values.toArray(Attribute.Value<?>[]::new));
  }

  public void connectTo(AddressVector path, int number, int psn) {
    toInit();
    toRtr(path, number, psn);
    if (is(QueuePairType.UC, QueuePairType.UD)) {
      qp.modify(QueuePairState.RTS, SQ_PSN.is(settings.psn));
    } else if (!is(QueuePairType.XRC_RECEIVE)) {
      qp.modify(
          QueuePairState.RTS,
          SQ_PSN.is(settings.psn),
          TIMEOUT.is(settings.timeout),
          RETRY_COUNT.is(settings.retryCount),
          RNR_RETRY.is(settings.rnrRetry),
          MAX_RD_ATOMIC.is(settings.reads),
          LOG_TX_PSN_WINDOW.is(settings.logWindow));
    }
  }

  /** A signalled SEND of part of the region, for the test to turn into something else. */
  public SendRequest request(long offset, long length) {
    return new SendRequest().add(region.slice(offset, length)).signalled(true);
  }

  public void receiveInto(long id, long offset, long length) {
    qp.postReceive(new ReceiveRequest().id(id).add(region.slice(offset, length)));
  }

  /** The next completion, which has to come. */
  public WorkCompletion next() throws InterruptedException {
    return next(cq);
  }

  public static WorkCompletion next(CompletionQueue cq) throws InterruptedException {
    WorkCompletion completion = WorkCompletion.create();
    assertThat(cq.await(Duration.ofSeconds(60)) && cq.poll(completion)).as("a completion").isTrue();
    return completion;
  }

  public WorkCompletion nextSuccess() throws InterruptedException {
    WorkCompletion completion = next();
    assertThat(completion.status()).as(completion.toString()).isEqualTo(CompletionStatus.SUCCESS);
    return completion;
  }

  public byte[] bytes(long offset, long length) {
    return region.segment().asSlice(offset, length).toArray(JAVA_BYTE);
  }

  /** Fills part of the region with bytes that depend on {@code seed}, and returns them. */
  public byte[] fill(long offset, int length, long seed) {
    return fill(region.slice(offset, length), seed);
  }

  public static byte[] fill(Slice slice, long seed) {
    byte[] bytes = noise((int) slice.length(), seed);
    slice.segment().copyFrom(MemorySegment.ofArray(bytes));
    return bytes;
  }

  public static <T> T pick(SplittableRandom random, T[] choices) {
    return choices[random.nextInt(choices.length)];
  }

  public static byte[] noise(int length, long seed) {
    byte[] bytes = new byte[length];
    new SplittableRandom(seed).nextBytes(bytes);
    return bytes;
  }
}
