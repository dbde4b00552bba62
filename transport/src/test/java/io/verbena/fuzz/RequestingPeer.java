package io.verbena.fuzz;

import io.verbena.packet.header.AethSyndrome;
import io.verbena.packet.header.ExtendedHeader;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.packet.header.TransportService;
import io.verbena.sim.ScriptedPeer;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.RemoteMemory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** The peer's requests, which follow the responder's PSN and name the program's memory. */
final class RequestingPeer {
  private static final List<Opcode> REQUESTS =
      IntStream.range(0, 256)
          .mapToObj(Opcode::of)
          .filter(opcode -> opcode != null && !opcode.operation().kind().isResponse())
          .toList();

  private final Scene scene;
  private final Input input;
  private final Program program;
  private final List<Opcode> starts;
  private final List<byte[]> sent = new ArrayList<>();
  private int psn;

  /** The message that has begun and not ended, and what is left of it. */
  private Opcode open;

  private int remaining;

  RequestingPeer(Scene scene, Input input, Program program, TransportService service) {
    this.scene = scene;
    this.input = input;
    this.program = program;
    starts =
        REQUESTS.stream()
            .filter(opcode -> opcode.service() == service && opcode.operation().startsMessage())
            .toList();
  }

  void restartAt(int psn) {
    this.psn = psn;
    open = null;
  }

  /** Goes back to where a NAK says. */
  void hear(Packet packet) {
    if (packet.operation() == Operation.ACKNOWLEDGE
        && AethSyndrome.kind(packet.aeth().syndrome()) != AethSyndrome.ACK) {
      psn = packet.bth().psn();
    }
  }

  void request() throws InterruptedException {
    Opcode opcode =
        input.rarely() ? input.pick(REQUESTS) : open != null ? continuation() : input.pick(starts);
    Operation operation = opcode.operation();
    if (operation.startsMessage()) {
      remaining = messageLength(operation);
    }
    int right = operation.endsMessage() ? Math.min(remaining, Program.MTU) : Program.MTU;
    byte[] payload =
        new byte[operation.kind().carriesPayload() ? Math.clamp(input.mostly(right), 0, 600) : 0];
    Arrays.fill(payload, (byte) 7);
    Packet packet =
        ScriptedPeer.packet(
            opcode.service(), operation, program.end.qp.number(), input.mostlyInt(psn), payload);
    fillHeaders(packet);
    boolean read = operation.kind() == Operation.Kind.READ;
    psn = Psn.add(psn, read ? Psn.packets(remaining, Program.MTU) : 1);
    remaining = Math.max(0, remaining - payload.length);
    open = operation.endsMessage() ? null : opcode;
    sent.add(packet.buffer().array().clone());
    scene.send(packet);
  }

  /** Sends an earlier request again, perhaps with other headers. */
  void repeat() throws InterruptedException {
    if (!sent.isEmpty()) {
      byte[] bytes = input.recent(sent).clone();
      Packet packet = new Packet();
      Scene.check(packet.parse(ByteBuffer.wrap(bytes), 0, bytes.length) == null, "Bad request.");
      if (input.flag()) {
        fillHeaders(packet);
      }
      scene.send(packet);
    }
  }

  private Opcode continuation() {
    boolean last = remaining <= Program.MTU;
    if (open.operation().kind() == Operation.Kind.WRITE) {
      return Opcode.of(open.service(), Operation.write(false, last, input.flag()));
    }
    boolean invalidate = last && open.service() != TransportService.UC && input.below(4) == 3;
    return Opcode.of(
        open.service(),
        invalidate
            ? Operation.SEND_LAST_WITH_INVALIDATE
            : Operation.send(false, last, input.flag()));
  }

  private int messageLength(Operation operation) {
    return switch (operation.kind()) {
      case ATOMIC, ATOMIC_WRITE -> operation.atomicWidth();
      case READ, FLUSH -> input.oneOf(8, 0, 256, 257, 1024, GuardedMemory.REGION);
      default ->
          operation.endsMessage() ? input.oneOf(8, 0, 1, 4, 255, 256) : input.oneOf(257, 512, 1000);
    };
  }

  private void fillHeaders(Packet packet) {
    Opcode opcode = packet.opcode();
    if (opcode.has(ExtendedHeader.DETH)) {
      packet.deth().set(input.mostlyInt(program.end.settings.qkey), ScriptedPeer.QPN);
    }
    if (opcode.has(ExtendedHeader.XRCETH)) {
      packet.xrceth().set(input.mostlyInt(program.shared.number()) & 0xFF_FFFF);
    }
    if (opcode.has(ExtendedHeader.FETH)) {
      packet.feth().set(input.mostlyInt(input.below(2)) & 3, input.mostlyInt(1) & 15);
    }
    if (opcode.has(ExtendedHeader.RETH)) {
      RemoteMemory target = target();
      packet.reth().set(target.address(), target.rkey(), input.mostly(remaining) & 0xFFFF_FFFFL);
    }
    if (opcode.has(ExtendedHeader.ATOMIC_ETH)) {
      RemoteMemory target = target();
      packet.atomicEth().set(target.address(), target.rkey(), input.edge(), input.edge());
    }
    if (opcode.has(ExtendedHeader.MASK_ETH)) {
      packet.maskEth().set(input.edge(), input.edge());
    }
    if (opcode.has(ExtendedHeader.IETH)) {
      int key = input.rarely() ? target().rkey() : program.windows.getLast().rkey();
      packet.ieth().set(key);
    }
  }

  private RemoteMemory target() {
    int choice = input.below(8);
    if (choice >= 6) {
      long address = program.windowAddresses[choice - 6] + (input.flag() ? 1024 - remaining : 0);
      int key = program.windows.get(choice - 6).rkey();
      return new RemoteMemory(input.mostly(address), 0, input.mostlyInt(key));
    }
    MemoryRegion region = program.memory.pick(input);
    long address = region.address() + GuardedMemory.offset(input, remaining);
    return new RemoteMemory(address, 0, input.mostlyInt(region.rkey()));
  }
}
