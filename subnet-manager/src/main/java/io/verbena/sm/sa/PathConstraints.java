package io.verbena.sm.sa;

import io.verbena.packet.mad.SaComponent;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SaFields.MultiPathRecord;
import io.verbena.packet.mad.SaFields.PathRecord;
import io.verbena.sm.settings.QosPolicy;
import java.util.OptionalLong;

/**
 * What a PathRecord or a MultiPathRecord asks of a path, apart from its ends.
 *
 * @param pkey a P_Key, or {@link #ANY}
 * @param sl an SL, or {@link #ANY}
 * @param qosClass a QoS class, or {@link #ANY}
 * @param count the most paths for a pair of ports
 */
record PathConstraints(
    ValueSelector mtu,
    ValueSelector rate,
    ValueSelector life,
    int pkey,
    int sl,
    int qosClass,
    boolean reversible,
    int count,
    int trafficClass,
    int flowLabel,
    OptionalLong serviceId) {
  static final int ANY = QosPolicy.ANY;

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
        query.get(PathRecord.QOS_CLASS, ANY),
        query.get(PathRecord.REVERSIBLE, 0) == 1,
        query.method() == SaFields.METHOD_GET_TABLE
            ? query.get(PathRecord.NUMB_PATH, Integer.MAX_VALUE)
            : 1,
        query.get(PathRecord.TCLASS, 0),
        query.get(PathRecord.FLOW_LABEL, 0),
        serviceId(query, PathRecord.SERVICE_ID_HIGH, PathRecord.SERVICE_ID_LOW));
  }

  static PathConstraints ofMultiPathRecord(SaQuery query) throws SaStatusException {
    return new PathConstraints(
        ValueSelector.ofMtu(query, MultiPathRecord.MTU_SELECTOR, MultiPathRecord.MTU),
        ValueSelector.ofRate(query, MultiPathRecord.RATE_SELECTOR, MultiPathRecord.RATE),
        ValueSelector.ofLife(query, MultiPathRecord.LIFE_SELECTOR, MultiPathRecord.LIFE),
        query.get(MultiPathRecord.PKEY, ANY),
        query.get(MultiPathRecord.SL, ANY),
        query.get(MultiPathRecord.QOS_CLASS, ANY),
        query.get(MultiPathRecord.REVERSIBLE, 0) == 1,
        query.get(MultiPathRecord.NUMB_PATH, Integer.MAX_VALUE),
        query.get(MultiPathRecord.TCLASS, 0),
        query.get(MultiPathRecord.FLOW_LABEL, 0),
        serviceId(query, MultiPathRecord.SERVICE_ID_HIGH, MultiPathRecord.SERVICE_ID_LOW));
  }

  private static OptionalLong serviceId(SaQuery query, SaComponent high, SaComponent low) {
    return query.has(low)
        ? OptionalLong.of(high.getLong(query.record()) << 56 | low.getLong(query.record()))
        : OptionalLong.empty();
  }
}
