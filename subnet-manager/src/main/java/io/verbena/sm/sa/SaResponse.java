package io.verbena.sm.sa;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.Rmpp;
import io.verbena.packet.mad.SaComponent;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SaRecordLayout;
import java.util.Arrays;

/** The response to one request, as its records are gathered. */
final class SaResponse {
  /** The most that a table may hold. The kernel keeps all of it until it is acknowledged. */
  static final int MAX_BYTES = 32 << 20;

  /** The most records that one request may have us look at, which bounds how long others wait. */
  static final int MAX_CANDIDATES = 1 << 21;

  private final byte[] request;
  private final int attribute;
  private final int stride;
  private byte[] message = new byte[Mad.LENGTH];
  private int length = SaFields.DATA_OFFSET;
  private long candidates;

  SaResponse(byte[] request, SaRecordLayout layout) {
    this.request = request;
    attribute = layout.attributeId();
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
    System.arraycopy(request, 0, response, 0, SaFields.DATA_OFFSET);
    Arrays.fill(response, Mad.HEADER_LENGTH, Rmpp.END, (byte) 0);
    int method = Mad.METHOD.get(request);
    Mad.METHOD.set(response, (method == Mad.METHOD_SET ? Mad.METHOD_GET : method) | Mad.RESPONSE);
    Mad.STATUS.set(response, 0);
    SaFields.SM_KEY.set(response, 0);
    SaFields.ATTRIBUTE_OFFSET.set(response, 0);
  }

  /** Whether the method's response is a table, and not exactly one record. */
  boolean isTable() {
    int method = Mad.METHOD.get(request);
    return method == SaFields.METHOD_GET_TABLE || method == SaFields.METHOD_GET_MULTI;
  }

  boolean isEmpty() {
    return length == SaFields.DATA_OFFSET;
  }

  /** A record of zeros. */
  byte[] blank() {
    return new byte[stride];
  }

  /** A record that starts with a LID, and is otherwise zeros. */
  byte[] blank(SaComponent component, int lid) {
    byte[] record = blank();
    component.set(record, lid);
    return record;
  }

  /** Accounts for work on so many records, before it is done. */
  void examine(long count) throws SaStatusException {
    candidates += count;
    SaStatusException.unless(candidates <= MAX_CANDIDATES, SaFields.NO_RESOURCES);
  }

  /** Adds a record if it is one that the query asks for. */
  void offer(SaQuery query, byte[] record) throws SaStatusException {
    examine(1);
    if (query.matches(record)) {
      add(record);
    }
  }

  void add(byte[] record) throws SaStatusException {
    SaStatusException.unless(isEmpty() || isTable(), SaFields.TOO_MANY_RECORDS);
    SaStatusException.unless(length + stride <= MAX_BYTES, SaFields.NO_RESOURCES);
    if (length + stride > message.length) {
      message = Arrays.copyOf(message, 2 * message.length);
    }
    System.arraycopy(record, 0, message, length, stride);
    length += stride;
  }

  /** The whole response. A table, even an empty one, is an RMPP message for the port to segment. */
  byte[] finish() throws SaStatusException {
    SaStatusException.unless(isTable() || !isEmpty(), SaFields.NO_RECORDS);
    writeHeader(request, message);
    Mad.ATTRIBUTE_ID.set(message, attribute);
    SaFields.ATTRIBUTE_OFFSET.set(message, isEmpty() ? 0 : stride / 8);
    if (isTable()) {
      Rmpp.VERSION.set(message, Rmpp.CURRENT_VERSION);
      Rmpp.TYPE.set(message, Rmpp.DATA);
      Rmpp.ACTIVE.set(message, 1);
    }
    return Arrays.copyOf(message, length);
  }
}
