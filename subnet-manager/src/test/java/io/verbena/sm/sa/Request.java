package io.verbena.sm.sa;

import io.verbena.packet.mad.Component;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.Sa;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** A client's request, built a component at a time. */
public final class Request {
  private final byte[] mad = new byte[Mad.LENGTH];

  public Request(int method, int attribute) {
    Mad.BASE_VERSION.set(mad, 1);
    Mad.MGMT_CLASS.set(mad, Sa.MGMT_CLASS);
    Mad.CLASS_VERSION.set(mad, 2);
    Mad.METHOD.set(mad, method);
    Mad.TRANSACTION_ID.set(mad, 0x1234_0000_5678L);
    Mad.ATTRIBUTE_ID.set(mad, attribute);
  }

  public static Request get(int attribute) {
    return new Request(Mad.METHOD_GET, attribute);
  }

  public static Request table(int attribute) {
    return new Request(Sa.METHOD_GET_TABLE, attribute);
  }

  public static Request set(int attribute) {
    return new Request(Mad.METHOD_SET, attribute);
  }

  public static Request delete(int attribute) {
    return new Request(Sa.METHOD_DELETE, attribute);
  }

  public Request with(Component component, long value) {
    component.field().at(Sa.DATA_OFFSET).set(mad, value);
    return masking(component);
  }

  public Request with(Component component, long high, long low) {
    new Gid(high, low).write(mad, Sa.DATA_OFFSET + component.offset());
    return masking(component);
  }

  Request with(Component component, Gid gid) {
    return with(component, gid.high(), gid.low());
  }

  Request with(Component component, byte[] bytes) {
    System.arraycopy(bytes, 0, mad, Sa.DATA_OFFSET + component.offset(), bytes.length);
    return masking(component);
  }

  Request wishing(Component selector, int how, Component component, int value) {
    return with(selector, how).with(component, value);
  }

  private Request masking(Component component) {
    Sa.COMPONENT_MASK.set(mad, Sa.COMPONENT_MASK.getLong(mad) | component.bit());
    return this;
  }

  public Request trusted() {
    Sa.SM_KEY.set(mad, 1);
    return this;
  }

  public byte[] mad() {
    return mad;
  }

  /** The records of a response, found as a client finds them. */
  public static List<byte[]> records(byte[] response) {
    int stride = 8 * Sa.ATTRIBUTE_OFFSET.get(response);
    int method = Mad.METHOD.get(response) & ~Mad.RESPONSE;
    boolean table = method == Sa.METHOD_GET_TABLE || method == Sa.METHOD_GET_MULTI;
    int count = stride == 0 ? 0 : table ? (response.length - Sa.DATA_OFFSET) / stride : 1;
    return IntStream.range(0, count)
        .map(i -> Sa.DATA_OFFSET + i * stride)
        .mapToObj(start -> Arrays.copyOfRange(response, start, start + stride))
        .toList();
  }
}
