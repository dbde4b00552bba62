package io.verbena.fabric.node;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields;
import java.nio.ByteBuffer;

/**
 * A Get or a Set that has passed the M_Key check.
 *
 * @param entryPort the port by which it came in
 * @param given the attribute that it brought
 * @param answer zeros, for the attribute as it is afterwards
 */
@SuppressWarnings("ArrayRecordComponent")
record SmpRequest(
    boolean isSet, int attribute, int modifier, int entryPort, byte[] given, ByteBuffer answer) {
  SmpRequest(Mad smp, int entryPort) {
    this(
        smp.get(Mad.METHOD) == Mad.METHOD_SET,
        smp.get(Mad.ATTRIBUTE_ID),
        smp.get(Mad.ATTRIBUTE_MODIFIER),
        entryPort,
        smp.getBytes(SmpFields.DATA),
        ByteBuffer.allocate(SmpFields.DATA_LENGTH));
  }
}
