package io.verbena.mad;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.Rmpp;

/**
 * A whole management message.
 *
 * @param header a MAD whose bytes before the class's data offset are the message's headers
 * @param rmpp whether it travels by RMPP
 */
@SuppressWarnings("ArrayRecordComponent")
public record AssembledMad(Mad header, byte[] data, boolean rmpp) {
  /** The message that one MAD holds. */
  public static AssembledMad of(Mad mad) {
    return new AssembledMad(mad, mad.getBytes(dataField(mad)), false);
  }

  static MadField dataField(Mad mad) {
    return Mad.range(Rmpp.dataOffset(mad.get(Mad.MGMT_CLASS)), Mad.LENGTH);
  }

  /** The message as one MAD, which it must fit. */
  public Mad toMad() {
    return header.copy().set(dataField(header), data);
  }
}
