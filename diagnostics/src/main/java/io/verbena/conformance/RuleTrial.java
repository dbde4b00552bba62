package io.verbena.conformance;

import static io.verbena.conformance.RuleAbortedException.require;
import static io.verbena.verbs.Access.LOCAL_WRITE;
import static io.verbena.verbs.Access.REMOTE_ATOMIC;
import static io.verbena.verbs.Access.REMOTE_READ;
import static io.verbena.verbs.Access.REMOTE_WRITE;

import io.verbena.conformance.control.TesterCommand;
import io.verbena.conformance.control.TesterField;
import io.verbena.conformance.control.TesterMessage;
import io.verbena.packet.header.AethSyndrome;
import io.verbena.packet.header.ExtendedHeader;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.packet.header.TransportService;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One rule's conversation with a new queue pair of the far side. PSNs are counted from the first of
 * their direction, and addresses from the start of the far side's region.
 *
 * <p>A slow far side must not fail. So a rule demands silence by sending something that has an
 * answer, and finding that answer next; or else by a short wait, which can only err towards a pass.
 */
final class RuleTrial {
  /** Small, so that any Ethernet carries a packet that is too long for it. */
  static final int MTU = 512;

  static final int QKEY = 0x1111_2222;
  static final int RNR_TIMER = 14;
  static final byte[] EMPTY = {};
  static final Duration QUIET = Duration.ofMillis(30);

  final DeviceUnderTest far;

  /** The number of the queue pair that the tester plays. */
  final int ownNumber;

  private final TesterSocket socket;
  private final Duration timeout;
  private final Random random;
  private final Set<Integer> messageEnds = new HashSet<>();
  private TransportService service = TransportService.RC;
  private int farNumber;
  private int firstPsn;
  private int farFirstPsn;
  private long address;
  private int key;

  RuleTrial(ControlClient client, TesterSocket socket, int ownNumber, Duration timeout) {
    this.far = new DeviceUnderTest(client, timeout);
    this.socket = socket;
    this.ownNumber = ownNumber;
    this.timeout = timeout;
    this.random = new Random(ownNumber);
  }

  /** The usual queue pair, to change and then open. It has no ACK timeout, and so never repeats. */
  TesterMessage setup() {
    return new TesterMessage(TesterCommand.OPEN)
        .with(TesterField.TYPE, QueuePairType.RC)
        .with(TesterField.STATE, QueuePairState.RTS)
        .with(TesterField.QP_ACCESS, REMOTE_WRITE, REMOTE_READ)
        .with(TesterField.REGION_ACCESS, LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ)
        .with(TesterField.PATH_MTU, MTU)
        .with(TesterField.QPN, ownNumber)
        .with(TesterField.RQ_PSN, 1000)
        .with(TesterField.SQ_PSN, 2000)
        .with(TesterField.QKEY, QKEY)
        .with(TesterField.MIN_RNR_TIMER, RNR_TIMER)
        .with(TesterField.TIMEOUT, 0)
        .with(TesterField.RETRY_COUNT, 6)
        .with(TesterField.RNR_RETRY, 6)
        .with(TesterField.MAX_RD_ATOMIC, 4);
  }

  TesterMessage atomicSetup() {
    return setup()
        .with(TesterField.QP_ACCESS, REMOTE_WRITE, REMOTE_READ, REMOTE_ATOMIC)
        .with(TesterField.REGION_ACCESS, LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ, REMOTE_ATOMIC);
  }

  /** Replaces the queue pair. A rule starts with the usual one open. */
  void open(TesterMessage setup) throws IOException {
    adopt(setup, far.ask(setup));
  }

  /** Opens a queue pair with a feature that a device need not have. */
  void openOptional(TesterMessage setup) throws IOException {
    adopt(setup, far.askOptional(setup));
  }

  /** Opens a queue pair that serves atomics, and uses PSN 0 to find out whether it does. */
  void openForAtomics() throws IOException {
    openOptional(atomicSetup());
    transmit(fetchAdd(0, 0, 0));
    check(supported(0, "an atomic"), Operation.ATOMIC_ACKNOWLEDGE, 0);
  }

  private void adopt(TesterMessage setup, TesterMessage opened) throws IOException {
    service = TransportService.valueOf(setup.text(TesterField.TYPE));
    firstPsn = setup.integer(TesterField.RQ_PSN);
    farFirstPsn = setup.integer(TesterField.SQ_PSN);
    farNumber = opened.integer(TesterField.QPN);
    address = opened.number(TesterField.ADDRESS);
    key = opened.integer(TesterField.KEY);
  }

  int farNumber() {
    return farNumber;
  }

  long address(int offset) {
    return address + offset;
  }

  int key() {
    return key;
  }

  /** Bytes that are like no others of the trial. */
  byte[] data(int length) {
    byte[] data = new byte[length];
    random.nextBytes(data);
    return data;
  }

  /** The part of a message that its packet of this index carries. */
  static byte[] part(byte[] message, int index) {
    return Arrays.copyOfRange(message, index * MTU, Math.min(message.length, (index + 1) * MTU));
  }

  OutgoingPacket packet(Operation operation, int psn, byte[] payload) {
    Opcode opcode = Opcode.of(service, operation);
    int first = operation.kind().isResponse() ? farFirstPsn : firstPsn;
    OutgoingPacket packet = new OutgoingPacket(opcode, farNumber, Psn.add(first, psn), payload);
    if (opcode.has(ExtendedHeader.AETH)) {
      return aeth(packet, psn, AethSyndrome.ack(AethSyndrome.NO_CREDITS));
    }
    return opcode.has(ExtendedHeader.DETH)
        ? packet.with(p -> p.deth().set(QKEY, ownNumber))
        : packet;
  }

  private OutgoingPacket aeth(OutgoingPacket packet, int psn, int syndrome) {
    int last = AethSyndrome.kind(syndrome) == AethSyndrome.ACK ? psn : psn - 1;
    int msn = (int) messageEnds.stream().filter(end -> end <= last).count();
    return packet.with(p -> p.aeth().set(syndrome, msn));
  }

  OutgoingPacket send(int psn, byte[] data) {
    return packet(Operation.SEND_ONLY, psn, data);
  }

  OutgoingPacket write(int psn, int offset, byte[] data) {
    return packet(Operation.WRITE_ONLY, psn, data).reth(address(offset), key, data.length);
  }

  OutgoingPacket writeFirst(int psn, int offset, byte[] message) {
    return packet(Operation.WRITE_FIRST, psn, part(message, 0))
        .reth(address(offset), key, message.length);
  }

  OutgoingPacket read(int psn, int offset, long length) {
    return packet(Operation.READ_REQUEST, psn, EMPTY).reth(address(offset), key, length);
  }

  OutgoingPacket fetchAdd(int psn, int offset, long add) {
    return packet(Operation.FETCH_ADD, psn, EMPTY)
        .with(packet -> packet.atomicEth().set(address(offset), key, add, 0));
  }

  OutgoingPacket ack(int psn) {
    return packet(Operation.ACKNOWLEDGE, psn, EMPTY);
  }

  OutgoingPacket nak(int psn, int syndrome) {
    return aeth(ack(psn), psn, syndrome);
  }

  void transmit(OutgoingPacket... packets) throws IOException {
    for (OutgoingPacket packet : packets) {
      socket.send(packet);
    }
  }

  /** Sends a message from PSN 0, with a packet for each operation. */
  void transmitMessage(byte[] message, Operation... operations) throws IOException {
    for (int psn = 0; psn < operations.length; psn++) {
      transmit(packet(operations[psn], psn, part(message, psn)));
    }
  }

  private ReceivedPacket place(Packet packet) {
    require(packet.opcode().service() == service, "a packet of " + service, packet.opcode());
    boolean response = packet.operation().kind().isResponse();
    int psn = Psn.distance(packet.bth().psn(), response ? firstPsn : farFirstPsn);
    if (!response && packet.operation().endsMessage()) {
      messageEnds.add(psn);
    }
    return new ReceivedPacket(packet, psn);
  }

  /** The next packet, but for ACKs of what came before {@code psn}, which may come at any time. */
  ReceivedPacket next(int psn, String wanted) throws IOException {
    return nextWithin(psn, timeout)
        .orElseThrow(() -> RuleAbortedException.mismatch(wanted, "nothing"));
  }

  private Optional<ReceivedPacket> nextWithin(int psn, Duration limit) throws IOException {
    long deadline = System.nanoTime() + limit.toNanos();
    while (true) {
      Optional<ReceivedPacket> seen =
          socket
              .receive(ownNumber, Duration.ofNanos(deadline - System.nanoTime()))
              .map(this::place);
      if (seen.filter(it -> it.isAck() && it.psn() < psn).isEmpty()) {
        return seen;
      }
    }
  }

  /** The answer to a sound request of an optional kind. */
  ReceivedPacket supported(int psn, String request) throws IOException {
    ReceivedPacket seen = next(psn, "an answer to " + request);
    if (seen.isNak(AethSyndrome.NAK_INVALID_REQUEST)) {
      throw RuleAbortedException.unsupported("It refuses " + request + " as an invalid request.");
    }
    return seen;
  }

  ReceivedPacket expect(Operation operation, int psn) throws IOException {
    return check(next(psn, ReceivedPacket.at(operation, psn)), operation, psn);
  }

  /** Demands a message from {@code psn}, with a packet for each operation. */
  void expectMessage(int psn, byte[] message, Operation... operations) throws IOException {
    for (int index = 0; index < operations.length; index++) {
      expect(operations[index], psn + index).carrying(part(message, index));
    }
  }

  static ReceivedPacket check(ReceivedPacket seen, Operation operation, int psn) {
    require(seen.is(operation, psn) && !seen.isNak(), ReceivedPacket.at(operation, psn), seen);
    return seen;
  }

  ReceivedPacket expectAck(int psn) throws IOException {
    String wanted = ReceivedPacket.at("an ACK", psn);
    ReceivedPacket seen = next(psn, wanted);
    require(seen.isAck() && seen.psn() == psn, wanted, seen);
    return seen;
  }

  /** Demands a NAK with one of the syndromes. */
  void expectNak(int psn, int... syndromes) throws IOException {
    Stream<String> names = IntStream.of(syndromes).mapToObj(ReceivedPacket::nameOf);
    String wanted = ReceivedPacket.at(names.collect(Collectors.joining(" or ")), psn);
    ReceivedPacket seen = next(psn, wanted);
    require(seen.psn() == psn && IntStream.of(syndromes).anyMatch(seen::isNak), wanted, seen);
  }

  void expectOriginal(int psn, long value) throws IOException {
    long original = expect(Operation.ATOMIC_ACKNOWLEDGE, psn).packet().atomicAckEth().original();
    RuleAbortedException.requireEqual(
        ReceivedPacket.at("in the atomic's answer", psn) + " the value", value, original);
  }

  void expectSilence(String when) throws IOException {
    Optional<ReceivedPacket> seen = nextWithin(0, QUIET);
    if (seen.isPresent()) {
      throw RuleAbortedException.mismatch("no packet " + when, seen.get());
    }
  }
}
