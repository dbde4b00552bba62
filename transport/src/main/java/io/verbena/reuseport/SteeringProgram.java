package io.verbena.reuseport;

import io.verbena.link.PortShare;
import io.verbena.packet.header.Packet;
import io.verbena.packet.mad.CmMessage;
import io.verbena.packet.mad.Mad;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;

/**
 * Says whose a packet is, both here and as the classic BPF program by which Linux picks one of a
 * port's sockets. A packet's key is a member's slot, or the service ID that it asks for.
 */
final class SteeringProgram {
  /** Starts a probe, whose next word is the index of the socket that is to get it. */
  static final int PROBE = 0xFF56_4250;

  /** The kernel bounds a program's size, and a key beyond these is forwarded. */
  private static final int MOST_KEYS = 320;

  /** The same for the instructions that pick among the event loops of members. */
  private static final int MOST_LOOP_INSTRUCTIONS = 256;

  private static final int MAD = 20;
  private static final int SLOT_SHIFT = Integer.SIZE - PortShare.SLOT_BITS;

  /** The word at an offset has a value, under a mask. */
  private record Match(int offset, int mask, int value) {}

  /** If all match, the key is the word at an offset, shifted right. */
  private record Rule(int offset, int shift, List<Match> matches) {}

  private static final Match MANAGEMENT = new Match(4, 0xFFFFFF, Mad.GSI_QP);
  private static final Match CM = new Match(MAD, 0xFF0000, CmMessage.MGMT_CLASS << 16);

  private static final List<Rule> RULES =
      List.of(
          // A REQ and a SIDR_REQ go by service ID, and a SIDR_REP by its request's ID.
          new Rule(MAD + 36, 0, List.of(MANAGEMENT, CM, attribute(0x10))),
          new Rule(MAD + 36, 0, List.of(MANAGEMENT, CM, attribute(0x17))),
          new Rule(MAD + 24, SLOT_SHIFT, List.of(MANAGEMENT, CM, attribute(0x18))),
          // The rest of the CM goes by the remote communication ID.
          new Rule(MAD + 28, SLOT_SHIFT, List.of(MANAGEMENT, CM)),
          // A response goes by transaction ID, and the question for extensions by its modifier.
          new Rule(MAD + 8, SLOT_SHIFT, List.of(MANAGEMENT, new Match(MAD, 0x80, 0x80))),
          new Rule(MAD + 20, SLOT_SHIFT, List.of(MANAGEMENT)),
          // Anything else goes by its destination queue pair.
          new Rule(5, SLOT_SHIFT, List.of()));

  private static final int LOAD_WORD = 0x20;
  private static final int AND = 0x54;
  private static final int SHIFT_RIGHT = 0x74;
  private static final int MODULO = 0x94;
  private static final int JUMP = 0x05;
  private static final int JUMP_IF_EQUAL = 0x15;
  private static final int RETURN_CONSTANT = 0x06;
  private static final int RETURN_ACCUMULATOR = 0x16;
  private static final int RANDOM = -0x1000 + 56;
  private static final int INSTRUCTION_BYTES = 8;

  private final ByteBuffer code =
      ByteBuffer.allocate(1024 * INSTRUCTION_BYTES).order(ByteOrder.nativeOrder());

  private SteeringProgram() {}

  private static Match attribute(int id) {
    return new Match(MAD + 16, 0xFFFF0000, id << 16);
  }

  /** The key of a packet, or 0 if it is too short to have one. */
  static int keyOf(ByteBuffer bytes, int at, int length) {
    if (length < Packet.MIN_LENGTH) {
      return 0;
    }
    for (int index = length < MAD + Mad.LENGTH ? RULES.size() - 1 : 0; ; index++) {
      Rule rule = RULES.get(index);
      if (matches(rule, bytes, at)) {
        return bytes.getInt(at + rule.offset) >>> rule.shift;
      }
    }
  }

  private static boolean matches(Rule rule, ByteBuffer bytes, int at) {
    for (int index = 0; index < rule.matches.size(); index++) {
      Match match = rule.matches.get(index);
      if ((bytes.getInt(at + match.offset) & match.mask) != match.value) {
        return false;
      }
    }
    return true;
  }

  /**
   * Compiles the program. A packet that is nobody's goes to any socket, so that its repeats get
   * past a member that is stopped.
   *
   * @param indexes the socket for each key, the most important keys first
   * @param members those that have a socket on the address
   */
  static byte[] compile(
      SequencedMap<Integer, Integer> indexes, List<MemberState> members, BoundAddress address) {
    SteeringProgram program = new SteeringProgram();
    program.add(LOAD_WORD, 0).addTest(PROBE, 2).add(LOAD_WORD, 4).add(RETURN_ACCUMULATOR, 0);
    members.forEach(member -> program.addLoops(member, member.loopsOn(address)));
    int left = RULES.stream().mapToInt(SteeringProgram::lengthOf).sum();
    for (Rule rule : RULES) {
      int rest = lengthOf(rule);
      left -= rest;
      for (Match match : rule.matches) {
        rest -= 3;
        program.add(LOAD_WORD, match.offset).add(AND, match.mask).addTest(match.value, rest);
      }
      program.add(LOAD_WORD, rule.offset).add(SHIFT_RIGHT, rule.shift).add(JUMP, left);
    }
    indexes.entrySet().stream()
        .limit(MOST_KEYS)
        .forEach(
            entry -> program.addTest(entry.getKey(), 1).add(RETURN_CONSTANT, entry.getValue()));
    program
        .add(LOAD_WORD, RANDOM)
        .add(MODULO, Math.max(1, members.size()))
        .add(RETURN_ACCUMULATOR, 0);
    return Arrays.copyOf(program.code.array(), program.code.position());
  }

  /**
   * A queue pair's number also names its loop. Where that has no socket, the member's first will
   * do.
   */
  private void addLoops(MemberState member, Map<Integer, Integer> indexes) {
    int skipped = 3 + 2 * indexes.size();
    if (!indexes.isEmpty()
        && code.position() / INSTRUCTION_BYTES + skipped <= MOST_LOOP_INSTRUCTIONS) {
      add(LOAD_WORD, 5).add(SHIFT_RIGHT, SLOT_SHIFT).addTest(member.slot, skipped);
      add(LOAD_WORD, 5).add(SHIFT_RIGHT, Byte.SIZE).add(MODULO, member.loops);
      indexes.forEach((loop, index) -> addTest(loop, 1).add(RETURN_CONSTANT, index));
    }
  }

  private static int lengthOf(Rule rule) {
    return 3 * rule.matches.size() + 3;
  }

  private SteeringProgram add(int operation, int constant) {
    code.putShort((short) operation).putShort((short) 0).putInt(constant);
    return this;
  }

  /** Adds a test that skips so many instructions unless the accumulator has a value. */
  private SteeringProgram addTest(int value, int skipped) {
    code.putShort((short) JUMP_IF_EQUAL).put((byte) 0).put((byte) skipped).putInt(value);
    return this;
  }
}
