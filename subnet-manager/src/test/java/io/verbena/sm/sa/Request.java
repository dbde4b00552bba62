package io.verbena.sm.sa;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SaComponent;
import io.verbena.packet.mad.SaFields;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** A client's request, built a component at a time. */
public final class Request {
  private final byte[] mad = new byte[Mad.LENGTH];

  public Request(int method, int attribute) {
    Mad.BASE_VERSION.set(mad, 1);
    Mad.MGMT_CLASS.set(mad, SaFields.MGMT_CLASS);
    Mad.CLASS_VERSION.set(mad, 2);
    Mad.METHOD.set(mad, method);
    Mad.TRANSACTION_ID.set(mad, 0x1234_0000_5678L);
    Mad.ATTRIBUTE_ID.set(mad, attribute);
  }

  public static Request get(int attribute) {
    return new Request(Mad.METHOD_GET, attribute);
  }

  public static Request table(int attribute) {
    return new Request(SaFields.METHOD_GET_TABLE, attribute);
  }

  public static Request set(int attribute) {
    return new Request(Mad.METHOD_SET, attribute);
  }

  public static Request delete(int attribute) {
    return new Request(SaFields.METHOD_DELETE, attribute);
  }

  public Request with(SaComponent component, long value) {
    component.field().at(SaFields.DATA_OFFSET).set(mad, value);
    return masking(component);
  }

  public Request with(SaComponent component, long high, long low) {
    new SaGid(high, low).write(mad, SaFields.DATA_OFFSET + component.offset());
    return masking(component);
  }

  Request with(SaComponent component, SaGid gid) {
    return with(component, gid.high(), gid.low());
  }

  Request with(SaComponent component, byte[] bytes) {
    System.arraycopy(bytes, 0, mad, SaFields.DATA_OFFSET + component.offset(), bytes.length);
    return masking(component);
  }

  Request wishing(SaComponent selector, int how, SaComponent component, int value) {
    return with(selector, how).with(component, value);
  }

  private Request masking(SaComponent component) {
    SaFields.COMPONENT_MASK.set(mad, SaFields.COMPONENT_MASK.getLong(mad) | component.bit());
    return this;
  }

  public Request trusted() {
    SaFields.SM_KEY.set(mad, 1);
    return this;
  }

  public byte[] mad() {
    return mad;
  }

  /** The records of a response, found as a client finds them. */
  public static List<byte[]> records(byte[] response) {
    int stride = 8 * SaFields.ATTRIBUTE_OFFSET.get(response);
    int method = Mad.METHOD.get(response) & ~Mad.RESPONSE;
    boolean table = method == SaFields.METHOD_GET_TABLE || method == SaFields.METHOD_GET_MULTI;
    int count = stride == 0 ? 0 : table ? (response.length - SaFields.DATA_OFFSET) / stride : 1;
    return IntStream.range(0, count)
        .map(i -> SaFields.DATA_OFFSET + i * stride)
        .mapToObj(start -> Arrays.copyOfRange(response, start, start + stride))
        .toList();
  }
}
