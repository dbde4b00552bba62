package io.verbena.sm.sa;

import io.verbena.packet.mad.Component;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.RecordLayout;
import io.verbena.packet.mad.Rmpp;
import io.verbena.packet.mad.Sa;
import java.util.Arrays;

/** The response to one request, as its records are gathered. */
final class Answer {
  /** The most that a table may hold. The kernel keeps all of it until it is acknowledged. */
  static final int MAX_BYTES = 32 << 20;

  /** The most records that one request may have us look at, which bounds how long others wait. */
  static final int MAX_CANDIDATES = 1 << 21;

  private final byte[] request;
  private final int attribute;
  private final int stride;
  private byte[] message = new byte[Mad.LENGTH];
  private int length = Sa.DATA_OFFSET;
  private long candidates;

  Answer(byte[] request, int attribute, RecordLayout layout) {
    this.request = request;
    this.attribute = attribute;
    stride = layout.length();
  }

  /** A response that has a status, and the request's own record. */
  static byte[] refusal(byte[] request, int status) {
    byte[] response = Arrays.copyOf(request, Mad.LENGTH);
    writeHeader(request, response);
    Mad.STATUS.set(response, status);
    return response;
  }

  private static void writeHeader(byte[] request, byte[] response) {
    System.arraycopy(request, 0, response, 0, Sa.DATA_OFFSET);
    Arrays.fill(response, Mad.HEADER_LENGTH, Rmpp.END, (byte) 0);
    int method = Mad.METHOD.get(request);
    Mad.METHOD.set(response, (method == Mad.METHOD_SET ? Mad.METHOD_GET : method) | Mad.RESPONSE);
    Mad.STATUS.set(response, 0);
    Sa.SM_KEY.set(response, 0);
    Sa.ATTRIBUTE_OFFSET.set(response, 0);
  }

  /** Whether the method's response is a table, and not exactly one record. */
  boolean isTable() {
    int method = Mad.METHOD.get(request);
    return method == Sa.METHOD_GET_TABLE || method == Sa.METHOD_GET_MULTI;
  }

  boolean isEmpty() {
    return length == Sa.DATA_OFFSET;
  }

  /** A record of zeros. */
  byte[] blank() {
    return new byte[stride];
  }

  /** A record that starts with a LID, and is otherwise zeros. */
  byte[] blank(Component component, int lid) {
    byte[] record = blank();
    component.set(record, lid);
    return record;
  }

  /** Accounts for work on so many records, before it is done. */
  void examine(long count) throws Refusal {
    candidates += count;
    Refusal.unless(candidates <= MAX_CANDIDATES, Sa.NO_RESOURCES);
  }

  /** Adds a record if it is one that the query asks for. */
  void offer(Query query, byte[] record) throws Refusal {
    examine(1);
    if (query.matches(record)) {
      add(record);
    }
  }

  void add(byte[] record) throws Refusal {
    Refusal.unless(isEmpty() || isTable(), Sa.TOO_MANY_RECORDS);
    Refusal.unless(length + stride <= MAX_BYTES, Sa.NO_RESOURCES);
    if (length + stride > message.length) {
      message = Arrays.copyOf(message, 2 * message.length);
    }
    System.arraycopy(record, 0, message, length, stride);
    length += stride;
  }

  /** The whole response. A table, even an empty one, is an RMPP message for the port to segment. */
  byte[] finish() throws Refusal {
    Refusal.unless(isTable() || !isEmpty(), Sa.NO_RECORDS);
    writeHeader(request, message);
    Mad.ATTRIBUTE_ID.set(message, attribute);
    Sa.ATTRIBUTE_OFFSET.set(message, isEmpty() ? 0 : stride / 8);
    if (isTable()) {
      Rmpp.VERSION.set(message, Rmpp.CURRENT_VERSION);
      Rmpp.TYPE.set(message, Rmpp.DATA);
      Rmpp.ACTIVE.set(message, 1);
    }
    return Arrays.copyOf(message, length);
  }
}
