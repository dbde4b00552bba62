package io.verbena.conformance;

import static io.verbena.conformance.RuleAbortedException.require;
import static io.verbena.conformance.RuleAbortedException.requireEqual;

import io.verbena.conformance.control.TesterCommand;
import io.verbena.conformance.control.TesterConnection;
import io.verbena.conformance.control.TesterField;
import io.verbena.conformance.control.TesterMessage;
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
final class DeviceUnderTest {
  /** Where the far side's requests go. The tester only pretends to have memory there. */
  static final long REMOTE_ADDRESS = 0x1122_3344_5566_7000L;

  static final int REMOTE_KEY = 0x1234_5678;

  private final ControlClient client;
  private final Duration timeout;
  private final byte[] expected = TesterConnection.initialMemory();

  DeviceUnderTest(ControlClient client, Duration timeout) {
    this.client = client;
    this.timeout = timeout;
  }

  /** A signalled request on the far side's memory from offset 0, to change and then post. */
  static TesterMessage work(SendRequest.Kind kind, int id, int length) {
    return span(TesterCommand.POST_SEND, id, 0, length)
        .with(TesterField.KIND, kind)
        .with(TesterField.ADDRESS, REMOTE_ADDRESS)
        .with(TesterField.KEY, REMOTE_KEY);
  }

  static TesterMessage span(TesterCommand command, int id, int offset, int length) {
    return new TesterMessage(command)
        .with(TesterField.ID, id)
        .with(TesterField.OFFSET, offset)
        .with(TesterField.LENGTH, length);
  }

  TesterMessage ask(TesterMessage request) throws IOException {
    TesterMessage reply = client.ask(request);
    if (reply.command() != TesterCommand.OK) {
      throw RuleAbortedException.mismatch(
          request.command() + " to work", "\"" + reply.text(TesterField.TEXT) + "\"");
    }
    return reply;
  }

  /** Asks for something that a device need not have. */
  TesterMessage askOptional(TesterMessage request) throws IOException {
    TesterMessage reply = client.ask(request);
    if (reply.command() != TesterCommand.OK) {
      throw RuleAbortedException.unsupported(reply.text(TesterField.TEXT));
    }
    return reply;
  }

  void post(TesterMessage... requests) throws IOException {
    for (TesterMessage request : requests) {
      ask(request);
    }
  }

  void postReceive(int id, int offset, int length) throws IOException {
    ask(span(TesterCommand.POST_RECEIVE, id, offset, length));
  }

  /** Binds a type 2 window that can be written, and returns its key. */
  int bindWindow(int offset, int length) throws IOException {
    int key =
        askOptional(span(TesterCommand.BIND_WINDOW, 0, offset, length)).integer(TesterField.KEY);
    completes(0);
    return key;
  }

  TesterMessage completes(int id) throws IOException {
    return completes(id, CompletionStatus.SUCCESS);
  }

  /** Demands that this is the next completion. */
  TesterMessage completes(int id, CompletionStatus status) throws IOException {
    TesterMessage done = await(TesterCommand.AWAIT_COMPLETION, timeout);
    String wanted = describe(id, status);
    require(done.has(TesterField.ID), wanted, "no completion");
    require(describe(done).equals(wanted), wanted, describe(done));
    return done;
  }

  /** Demands that the next completion is of a receive, which took a SEND of this length. */
  TesterMessage receives(int id, int length) throws IOException {
    return receives(id, WorkCompletion.Kind.RECEIVE, length);
  }

  TesterMessage receives(int id, WorkCompletion.Kind kind, int length) throws IOException {
    TesterMessage done = completes(id);
    WorkCompletion.Kind reported = done.choice(TesterField.KIND, WorkCompletion.Kind.class);
    require(reported == kind, "a completion of kind " + kind, reported);
    requireEqual("a completion of length", length, done.number(TesterField.BYTES));
    return done;
  }

  static void requireField(TesterMessage done, TesterField field, int value) throws IOException {
    String name = field.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    require(done.has(field), "the " + name + " in the completion", "none");
    requireEqual("in the completion the " + name, value, done.integer(field));
  }

  void completesNothing() throws IOException {
    TesterMessage done = await(TesterCommand.AWAIT_COMPLETION, RuleTrial.QUIET);
    if (done.has(TesterField.ID)) {
      throw RuleAbortedException.mismatch("no completion yet", describe(done));
    }
  }

  private static String describe(TesterMessage done) throws IOException {
    return describe(
        done.number(TesterField.ID), done.choice(TesterField.STATUS, CompletionStatus.class));
  }

  private static String describe(long id, CompletionStatus status) {
    return "request " + id + " ending in " + status;
  }

  void raises(AsyncEvent.Type type) throws IOException {
    TesterMessage event = await(TesterCommand.AWAIT_EVENT, timeout);
    require(event.has(TesterField.KIND), "the event " + type, "none");
    AsyncEvent.Type raised = event.choice(TesterField.KIND, AsyncEvent.Type.class);
    require(raised == type, "the event " + type, raised);
  }

  private TesterMessage await(TesterCommand what, Duration limit) throws IOException {
    return ask(new TesterMessage(what).with(TesterField.MILLIS, limit.toMillis()));
  }

  void isIn(QueuePairState state) throws IOException {
    QueuePairState now =
        ask(new TesterMessage(TesterCommand.QUERY_STATE))
            .choice(TesterField.STATE, QueuePairState.class);
    require(now == state, "the queue pair in " + state, now);
  }

  /** What the memory ought to hold there now. */
  byte[] bytes(int offset, int length) {
    return Arrays.copyOfRange(expected, offset, offset + length);
  }

  /** Notes a change that the memory ought to have had. */
  DeviceUnderTest changed(int offset, byte[] data) {
    System.arraycopy(data, 0, expected, offset, data.length);
    return this;
  }

  /** Notes a range in which anything may have happened, and returns what is there. */
  byte[] allowAnyBytes(int offset, int length) throws IOException {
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
      boolean changed = expected[at] != TesterConnection.initialMemory()[at];
      require(changed, "the memory at offset " + at + " to be left alone", "a change");
      throw RuleAbortedException.mismatch(
          "the message's bytes in memory", "others at offset " + at);
    }
  }

  private byte[] memory() throws IOException {
    return Arrays.copyOf(
        ask(new TesterMessage(TesterCommand.READ_MEMORY)).bytes(TesterField.DATA), expected.length);
  }
}
