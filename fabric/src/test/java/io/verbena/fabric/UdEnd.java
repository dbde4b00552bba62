package io.verbena.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Device;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;

/** A UD queue pair, ready to send, with receives posted. */
final class UdEnd {
  private static final int QKEY_VALUE = 7;

  final QueuePair queuePair;
  final MemoryRegion region;
  private final Device device;
  private final CompletionQueue receives;

  UdEnd(Device device, int pkeyIndex) {
    this.device = device;
    region = device.allocate(8192);
    receives = device.createCompletionQueue(64);
    queuePair =
        device
            .defaultDomain()
            .createQueuePair(QueuePairOptions.ud(device.createCompletionQueue(64), receives));
    queuePair.modify(
        QueuePairState.INIT,
        Attribute.PKEY_INDEX.is(pkeyIndex),
        Attribute.PORT.is(1),
        Attribute.QKEY.is(QKEY_VALUE));
    queuePair.modify(QueuePairState.RTR);
    queuePair.modify(QueuePairState.RTS, Attribute.SQ_PSN.is(0));
    for (int posted = 0; posted < 8; posted++) {
      queuePair.postReceive(new ReceiveRequest().add(region.slice(0, 4096)));
    }
  }

  void send(AddressVector path, int number) {
    queuePair.postSend(
        new SendRequest()
            .add(region.slice(4096, 100))
            .to(device.defaultDomain().createAddressHandle(path), number, QKEY_VALUE));
  }

  WorkCompletion next() throws InterruptedException {
    WorkCompletion completion = WorkCompletion.create();
    assertThat(receives.await(Running.PATIENCE) && receives.poll(completion)).isTrue();
    assertThat(completion.status()).isEqualTo(CompletionStatus.SUCCESS);
    return completion;
  }

  boolean hasReceived() {
    return receives.poll(WorkCompletion.create());
  }
}
