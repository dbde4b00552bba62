package io.verbena.conformance;

import static io.verbena.conformance.Finding.require;
import static io.verbena.conformance.Finding.requireEqual;

import io.verbena.conformance.control.Control;
import io.verbena.conformance.control.Field;
import io.verbena.conformance.control.Message;
import io.verbena.conformance.control.Verb;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;

/** The far side's program in one trial: what it is told to do, and what it ought to see. */
final class FarSide {
  /** Where the far side's requests go. The tester only pretends to have memory there. */
  static final long REMOTE_ADDRESS = 0x1122_3344_5566_7000L;

  static final int REMOTE_KEY = 0x1234_5678;

  private final Client client;
  private final Duration patience;
  private final byte[] expected = Control.initialMemory();

  FarSide(Client client, Duration patience) {
    this.client = client;
    this.patience = patience;
  }

  /** A signalled request on the far side's memory from offset 0, to change and then post. */
  static Message work(SendRequest.Kind kind, int id, int length) {
    return span(Verb.POST_SEND, id, 0, length)
        .with(Field.KIND, kind)
        .with(Field.ADDRESS, REMOTE_ADDRESS)
        .with(Field.KEY, REMOTE_KEY);
  }

  static Message span(Verb verb, int id, int offset, int length) {
    return new Message(verb)
        .with(Field.ID, id)
        .with(Field.OFFSET, offset)
        .with(Field.LENGTH, length);
  }

  Message ask(Message request) throws IOException {
    Message reply = client.ask(request);
    if (reply.verb() != Verb.OK) {
      throw Finding.mismatch(request.verb() + " to work", "\"" + reply.text(Field.TEXT) + "\"");
    }
    return reply;
  }

  /** Asks for something that a device need not have. */
  Message askOptional(Message request) throws IOException {
    Message reply = client.ask(request);
    if (reply.verb() != Verb.OK) {
      throw Finding.unsupported(reply.text(Field.TEXT));
    }
    return reply;
  }

  void post(Message... requests) throws IOException {
    for (Message request : requests) {
      ask(request);
    }
  }

  void postReceive(int id, int offset, int length) throws IOException {
    ask(span(Verb.POST_RECEIVE, id, offset, length));
  }

  /** Binds a type 2 window that can be written, and returns its key. */
  int bindWindow(int offset, int length) throws IOException {
    int key = askOptional(span(Verb.BIND_WINDOW, 0, offset, length)).integer(Field.KEY);
    completes(0);
    return key;
  }

  Message completes(int id) throws IOException {
    return completes(id, CompletionStatus.SUCCESS);
  }

  /** Demands that this is the next completion. */
  Message completes(int id, CompletionStatus status) throws IOException {
    Message done = await(Verb.AWAIT_COMPLETION, patience);
    String wanted = describe(id, status);
    require(done.has(Field.ID), wanted, "no completion");
    require(describe(done).equals(wanted), wanted, describe(done));
    return done;
  }

  /** Demands that the next completion is of a receive, which took a SEND of this length. */
  Message receives(int id, int length) throws IOException {
    return receives(id, WorkCompletion.Kind.RECEIVE, length);
  }

  Message receives(int id, WorkCompletion.Kind kind, int length) throws IOException {
    Message done = completes(id);
    WorkCompletion.Kind reported = done.choice(Field.KIND, WorkCompletion.Kind.class);
    require(reported == kind, "a completion of kind " + kind, reported);
    requireEqual("a completion of length", length, done.number(Field.BYTES));
    return done;
  }

  static void requireField(Message done, Field field, int value) throws IOException {
    String name = field.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    require(done.has(field), "the " + name + " in the completion", "none");
    requireEqual("in the completion the " + name, value, done.integer(field));
  }

  void completesNothing() throws IOException {
    Message done = await(Verb.AWAIT_COMPLETION, Trial.QUIET);
    if (done.has(Field.ID)) {
      throw Finding.mismatch("no completion yet", describe(done));
    }
  }

  private static String describe(Message done) throws IOException {
    return describe(done.number(Field.ID), done.choice(Field.STATUS, CompletionStatus.class));
  }

  private static String describe(long id, CompletionStatus status) {
    return "request " + id + " ending in " + status;
  }

  void raises(AsyncEvent.Type type) throws IOException {
    Message event = await(Verb.AWAIT_EVENT, patience);
    require(event.has(Field.KIND), "the event " + type, "none");
    AsyncEvent.Type raised = event.choice(Field.KIND, AsyncEvent.Type.class);
    require(raised == type, "the event " + type, raised);
  }

  private Message await(Verb what, Duration limit) throws IOException {
    return ask(new Message(what).with(Field.MILLIS, limit.toMillis()));
  }

  void isIn(QueuePairState state) throws IOException {
    QueuePairState now =
        ask(new Message(Verb.QUERY_STATE)).choice(Field.STATE, QueuePairState.class);
    require(now == state, "the queue pair in " + state, now);
  }

  /** What the memory ought to hold there now. */
  byte[] bytes(int offset, int length) {
    return Arrays.copyOfRange(expected, offset, offset + length);
  }

  /** Notes a change that the memory ought to have had. */
  FarSide changed(int offset, byte[] data) {
    System.arraycopy(data, 0, expected, offset, data.length);
    return this;
  }

  /** Notes a range in which anything may have happened, and returns what is there. */
  byte[] excuse(int offset, int length) throws IOException {
    return changed(offset, Arrays.copyOfRange(memory(), offset, offset + length))
        .bytes(offset, length);
  }

  void holds(int offset, byte[] data) throws IOException {
    changed(offset, data).isOtherwiseUntouched();
  }

  /** Compares every byte, in the region and beyond it. */
  void isOtherwiseUntouched() throws IOException {
    int at = Arrays.mismatch(expected, memory());
    if (at >= 0) {
      boolean stray = expected[at] == Control.initialMemory()[at];
      throw stray
          ? Finding.mismatch("the memory at offset " + at + " to be left alone", "a change")
          : Finding.mismatch("the message's bytes in memory", "others at offset " + at);
    }
  }

  private byte[] memory() throws IOException {
    return Arrays.copyOf(ask(new Message(Verb.READ_MEMORY)).bytes(Field.DATA), expected.length);
  }
}
