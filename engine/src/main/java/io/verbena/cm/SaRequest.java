package io.verbena.cm;

import io.verbena.link.IbPort;
import io.verbena.link.Route;
import io.verbena.mad.AssembledMad;
import io.verbena.mad.MadAddress;
import io.verbena.mad.MadService;
import io.verbena.mad.MadTransaction;
import io.verbena.packet.header.Bth;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.SaComponent;
import io.verbena.packet.mad.SaFields;
import io.verbena.qp.Pkey;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Gid;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A request to the SA. Each component that is given also sets its bit of the component mask. */
final class SaRequest {
  private final Mad mad;
  private long mask;

  SaRequest(int method, int attribute) {
    var topic = new MadService.Topic(SaFields.MGMT_CLASS, SaFields.CLASS_VERSION, 0, method);
    mad = topic.create().set(Mad.ATTRIBUTE_ID, attribute);
  }

  /** Where a component of an SA's first record lies in its MAD. */
  static MadField inMad(SaComponent component) {
    return component.field().at(SaFields.DATA_OFFSET);
  }

  SaRequest with(SaComponent component, int value) {
    mad.set(inMad(component), value);
    mask |= component.bit();
    return this;
  }

  SaRequest with(SaComponent component, Gid value) {
    mad.set(inMad(component), value.toBytes());
    mask |= component.bit();
    return this;
  }

  /** Sends the request. {@code onAnswer} gets null if the SA stays silent. */
  MadTransaction send(
      MadService mads,
      IbPort port,
      MadTransaction.RetryPolicy retries,
      Consumer<@Nullable AssembledMad> onAnswer) {
    // The SA is in the default partition, of which a port may be only a limited member.
    int index = Math.max(0, Pkey.indexIn(port.pkeys(), Bth.DEFAULT_PKEY));
    Route route = port.route(AddressVector.toLid(port.smLid()).withServiceLevel(port.smSl()));
    MadAddress sa = new MadAddress(route, Mad.GSI_QP, port.pkeys().get(index));
    AssembledMad request = AssembledMad.of(mad.set(SaFields.COMPONENT_MASK, mask));
    return new MadTransaction(
            mads, sa, request, retries, true, ended -> onAnswer.accept(ended.response()))
        .start();
  }
}
