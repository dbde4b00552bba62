package io.verbena.conformance;

import static io.verbena.conformance.Finding.require;
import static io.verbena.verbs.Access.LOCAL_WRITE;
import static io.verbena.verbs.Access.REMOTE_ATOMIC;
import static io.verbena.verbs.Access.REMOTE_READ;
import static io.verbena.verbs.Access.REMOTE_WRITE;

import io.verbena.conformance.control.Field;
import io.verbena.conformance.control.Message;
import io.verbena.conformance.control.Verb;
import io.verbena.packet.header.Header;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.packet.header.Service;
import io.verbena.packet.header.Syndrome;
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

/**
 * One rule's conversation with a new queue pair of the far side. PSNs are counted from the first of
 * their direction, and addresses from the start of the far side's region.
 *
 * <p>A slow far side must not fail. So a rule demands silence by sending something that has an
 * answer, and finding that answer next; or else by a short wait, which can only err towards a pass.
 */
final class Trial {
  /** Small, so that any Ethernet carries a packet that is too long for it. */
  static final int MTU = 512;

  static final int QKEY = 0x1111_2222;
  static final int RNR_TIMER = 14;
  static final byte[] EMPTY = {};
  static final Duration QUIET = Duration.ofMillis(30);

  final FarSide far;

  /** The number of the queue pair that the tester plays. */
  final int ownNumber;

  private final Wire wire;
  private final Duration patience;
  private final Random random;
  private final Set<Integer> messageEnds = new HashSet<>();
  private Service service = Service.RC;
  private int farNumber;
  private int firstPsn;
  private int farFirstPsn;
  private long address;
  private int key;

  Trial(Client client, Wire wire, int ownNumber, Duration patience) {
    this.far = new FarSide(client, patience);
    this.wire = wire;
    this.ownNumber = ownNumber;
    this.patience = patience;
    this.random = new Random(ownNumber);
  }

  /** The usual queue pair, to change and then open. It has no ACK timeout, and so never repeats. */
  Message setup() {
    return new Message(Verb.OPEN)
        .with(Field.TYPE, QueuePairType.RC)
        .with(Field.STATE, QueuePairState.RTS)
        .with(Field.QP_ACCESS, REMOTE_WRITE, REMOTE_READ)
        .with(Field.REGION_ACCESS, LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ)
        .with(Field.PATH_MTU, MTU)
        .with(Field.QPN, ownNumber)
        .with(Field.RQ_PSN, 1000)
        .with(Field.SQ_PSN, 2000)
        .with(Field.QKEY, QKEY)
        .with(Field.MIN_RNR_TIMER, RNR_TIMER)
        .with(Field.TIMEOUT, 0)
        .with(Field.RETRY_COUNT, 6)
        .with(Field.RNR_RETRY, 6)
        .with(Field.MAX_RD_ATOMIC, 4);
  }

  Message atomicSetup() {
    return setup()
        .with(Field.QP_ACCESS, REMOTE_WRITE, REMOTE_READ, REMOTE_ATOMIC)
        .with(Field.REGION_ACCESS, LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ, REMOTE_ATOMIC);
  }

  void open() throws IOException {
    open(setup());
  }

  void open(Message setup) throws IOException {
    adopt(setup, far.ask(setup));
  }

  /** Opens a queue pair with a feature that a device need not have. */
  void openOptional(Message setup) throws IOException {
    adopt(setup, far.askOptional(setup));
  }

  /** Opens a queue pair that serves atomics, and uses PSN 0 to find out whether it does. */
  void openForAtomics() throws IOException {
    openOptional(atomicSetup());
    transmit(fetchAdd(0, 0, 0));
    check(supported(0, "an atomic"), Operation.ATOMIC_ACKNOWLEDGE, 0);
  }

  private void adopt(Message setup, Message opened) throws IOException {
    service = Service.valueOf(setup.text(Field.TYPE));
    firstPsn = setup.integer(Field.RQ_PSN);
    farFirstPsn = setup.integer(Field.SQ_PSN);
    farNumber = opened.integer(Field.QPN);
    address = opened.number(Field.ADDRESS);
    key = opened.integer(Field.KEY);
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

  Draft packet(Operation operation, int psn, byte[] payload) {
    Opcode opcode = Opcode.of(service, operation);
    int first = operation.kind().isResponse() ? farFirstPsn : firstPsn;
    Draft draft = new Draft(opcode, farNumber, Psn.add(first, psn), payload);
    if (opcode.has(Header.AETH)) {
      return aeth(draft, psn, Syndrome.ack(Syndrome.NO_CREDITS));
    }
    return opcode.has(Header.DETH) ? draft.with(p -> p.deth().set(QKEY, ownNumber)) : draft;
  }

  private Draft aeth(Draft draft, int psn, int syndrome) {
    int last = Syndrome.kind(syndrome) == Syndrome.ACK ? psn : psn - 1;
    int msn = (int) messageEnds.stream().filter(end -> end <= last).count();
    return draft.with(packet -> packet.aeth().set(syndrome, msn));
  }

  Draft send(int psn, byte[] data) {
    return packet(Operation.SEND_ONLY, psn, data);
  }

  Draft write(int psn, int offset, byte[] data) {
    return packet(Operation.WRITE_ONLY, psn, data).reth(address(offset), key, data.length);
  }

  Draft writeFirst(int psn, int offset, byte[] message) {
    return packet(Operation.WRITE_FIRST, psn, part(message, 0))
        .reth(address(offset), key, message.length);
  }

  Draft read(int psn, int offset, long length) {
    return packet(Operation.READ_REQUEST, psn, EMPTY).reth(address(offset), key, length);
  }

  Draft fetchAdd(int psn, int offset, long add) {
    return packet(Operation.FETCH_ADD, psn, EMPTY)
        .with(packet -> packet.atomicEth().set(address(offset), key, add, 0));
  }

  Draft ack(int psn) {
    return packet(Operation.ACKNOWLEDGE, psn, EMPTY);
  }

  Draft nak(int psn, int syndrome) {
    return aeth(ack(psn), psn, syndrome);
  }

  void transmit(Draft... drafts) throws IOException {
    for (Draft draft : drafts) {
      wire.send(draft);
    }
  }

  Optional<Seen> poll(Duration limit) throws IOException {
    return wire.receive(ownNumber, limit).map(this::place);
  }

  private Seen place(Packet packet) {
    require(packet.opcode().service() == service, "a packet of " + service, packet.opcode());
    boolean response = packet.operation().kind().isResponse();
    int psn = Psn.distance(packet.bth().psn(), response ? firstPsn : farFirstPsn);
    if (!response && packet.operation().endsMessage()) {
      messageEnds.add(psn);
    }
    return new Seen(packet, psn);
  }

  /** The next packet, but for ACKs of what came before {@code psn}, which may come at any time. */
  Seen next(int psn, String wanted) throws IOException {
    return nextWithin(psn, patience).orElseThrow(() -> Finding.mismatch(wanted, "nothing"));
  }

  private Optional<Seen> nextWithin(int psn, Duration limit) throws IOException {
    long deadline = System.nanoTime() + limit.toNanos();
    while (true) {
      Optional<Seen> seen = poll(Duration.ofNanos(deadline - System.nanoTime()));
      if (seen.filter(it -> it.isAck() && it.psn() < psn).isEmpty()) {
        return seen;
      }
    }
  }

  /** The answer to a sound request of an optional kind. */
  Seen supported(int psn, String request) throws IOException {
    Seen seen = next(psn, "an answer to " + request);
    if (seen.isNak(Syndrome.NAK_INVALID_REQUEST)) {
      throw Finding.unsupported("It refuses " + request + " as an invalid request.");
    }
    return seen;
  }

  Seen expect(Operation operation, int psn) throws IOException {
    return check(next(psn, Seen.at(operation, psn)), operation, psn);
  }

  static Seen check(Seen seen, Operation operation, int psn) {
    require(seen.is(operation, psn) && !seen.isNak(), Seen.at(operation, psn), seen);
    return seen;
  }

  Seen expectAck(int psn) throws IOException {
    String wanted = Seen.at("an ACK", psn);
    Seen seen = next(psn, wanted);
    require(seen.isAck() && seen.psn() == psn, wanted, seen);
    return seen;
  }

  /** Demands a NAK with one of the syndromes. */
  void expectNak(int psn, int... syndromes) throws IOException {
    String wanted =
        Seen.at(
            IntStream.of(syndromes).mapToObj(Seen::nameOf).collect(Collectors.joining(" or ")),
            psn);
    Seen seen = next(psn, wanted);
    require(seen.psn() == psn && IntStream.of(syndromes).anyMatch(seen::isNak), wanted, seen);
  }

  void expectOriginal(int psn, long value) throws IOException {
    long original = expect(Operation.ATOMIC_ACKNOWLEDGE, psn).packet().atomicAckEth().original();
    Finding.requireEqual(Seen.at("in the atomic's answer", psn) + " the value", value, original);
  }

  void expectSilence(String when) throws IOException {
    Optional<Seen> seen = nextWithin(0, QUIET);
    if (seen.isPresent()) {
      throw Finding.mismatch("no packet " + when, seen.get());
    }
  }
}
