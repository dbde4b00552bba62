package io.verbena.sm.sa;

import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SaFields.MultiPathRecord;
import io.verbena.packet.mad.SaFields.PathRecord;

/**
 * What a PathRecord or a MultiPathRecord asks of a path, apart from its ends.
 *
 * @param pkey a P_Key, or {@link #ANY}
 * @param sl an SL, or {@link #ANY}
 * @param count the most paths for a pair of ports
 */
record PathConstraints(
    ValueSelector mtu,
    ValueSelector rate,
    ValueSelector life,
    int pkey,
    int sl,
    boolean reversible,
    int count,
    int trafficClass,
    int flowLabel,
    long serviceId) {
  static final int ANY = -1;

  static PathConstraints ofPathRecord(SaQuery query) throws SaStatusException {
    SaStatusException.unless(
        query.has(PathRecord.SERVICE_ID_HIGH) == query.has(PathRecord.SERVICE_ID_LOW),
        SaFields.INSUFFICIENT_COMPONENTS);
    return new PathConstraints(
        ValueSelector.ofMtu(query, PathRecord.MTU_SELECTOR, PathRecord.MTU),
        ValueSelector.ofRate(query, PathRecord.RATE_SELECTOR, PathRecord.RATE),
        ValueSelector.ofLife(query, PathRecord.LIFE_SELECTOR, PathRecord.LIFE),
        query.get(PathRecord.PKEY, ANY),
        query.get(PathRecord.SL, ANY),
        query.get(PathRecord.REVERSIBLE, 0) == 1,
        query.method() == SaFields.METHOD_GET_TABLE
            ? query.get(PathRecord.NUMB_PATH, Integer.MAX_VALUE)
            : 1,
        query.get(PathRecord.TCLASS, 0),
        query.get(PathRecord.FLOW_LABEL, 0),
        query.has(PathRecord.SERVICE_ID_LOW)
            ? PathRecord.SERVICE_ID_HIGH.getLong(query.record()) << 56
                | PathRecord.SERVICE_ID_LOW.getLong(query.record())
            : 0);
  }

  static PathConstraints ofMultiPathRecord(SaQuery query) throws SaStatusException {
    return new PathConstraints(
        ValueSelector.ofMtu(query, MultiPathRecord.MTU_SELECTOR, MultiPathRecord.MTU),
        ValueSelector.ofRate(query, MultiPathRecord.RATE_SELECTOR, MultiPathRecord.RATE),
        ValueSelector.ofLife(query, MultiPathRecord.LIFE_SELECTOR, MultiPathRecord.LIFE),
        query.get(MultiPathRecord.PKEY, ANY),
        query.get(MultiPathRecord.SL, ANY),
        query.get(MultiPathRecord.REVERSIBLE, 0) == 1,
        query.get(MultiPathRecord.NUMB_PATH, Integer.MAX_VALUE),
        query.get(MultiPathRecord.TCLASS, 0),
        query.get(MultiPathRecord.FLOW_LABEL, 0),
        query.has(MultiPathRecord.SERVICE_ID_LOW)
            ? MultiPathRecord.SERVICE_ID_HIGH.getLong(query.record()) << 56
                | MultiPathRecord.SERVICE_ID_LOW.getLong(query.record())
            : 0);
  }
}
