package io.verbena.memory;

import static io.verbena.verbs.MemoryWindow.Type.TYPE_1;
import static io.verbena.verbs.MemoryWindow.Type.TYPE_2;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.testing.End;
import io.verbena.testing.Simulated;
import io.verbena.verbs.Access;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.MemoryWindow;
import io.verbena.verbs.ProtectionDomain;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.VerbsException;
import io.verbena.verbs.WorkCompletion;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WindowTest extends Simulated {
  private final End client = new End(near, 64);
  private final End owner = new End(far, 64);
  private final ProtectionDomain domain = far.defaultDomain();
  private final MemoryRegion closed =
      domain.register(owner.region.segment(), Access.LOCAL_WRITE, Access.BIND_WINDOW);

  @BeforeEach
  void connect() {
    End.connect(client, owner);
  }

  private WorkCompletion run(SendRequest request) throws InterruptedException {
    owner.qp.postSend(request.signalled(true));
    return owner.next();
  }

  private MemoryWindow bound(MemoryWindow window, Access... access) throws InterruptedException {
    int key = window.nextKey();
    assertThat(run(new SendRequest().bind(window, key, closed.slice(16, 8), access)).status())
        .isEqualTo(CompletionStatus.SUCCESS);
    assertThat(window.rkey()).isEqualTo(key);
    return window;
  }

  private static CompletionStatus write(End from, long address, int key)
      throws InterruptedException {
    from.fill(0, 8, 1);
    from.qp.postSend(from.request(0, 8).write(address, key));
    return from.next().status();
  }

  /** Tries a key on a connection of its own, since a refusal ends the connection. */
  private CompletionStatus writeOnAnother(long offset, int key) throws InterruptedException {
    End from = new End(near, 8);
    End.connect(from, new End(far, 0));
    return write(from, closed.address() + offset, key);
  }

  @Test
  void aTypeOneWindowOpensItsRangeToItsDomainUntilItIsBoundAgain() throws Exception {
    MemoryWindow window = bound(domain.allocateWindow(TYPE_1), Access.REMOTE_WRITE);
    int old = window.rkey();
    assertThat(writeOnAnother(16, old)).isEqualTo(CompletionStatus.SUCCESS);
    assertThat(owner.bytes(16, 8)).isEqualTo(End.noise(8, 1));
    assertThat(List.of(writeOnAnother(17, old), writeOnAnother(16, closed.rkey())))
        .containsOnly(CompletionStatus.REMOTE_ACCESS_ERROR);
    bound(window, Access.REMOTE_READ);
    assertThat(window.rkey() >>> 8).as("the index").isEqualTo(old >>> 8);
    assertThat(List.of(writeOnAnother(16, old), writeOnAnother(16, window.rkey())))
        .containsOnly(CompletionStatus.REMOTE_ACCESS_ERROR);
    assertRefused(VerbsException.Reason.BUSY, closed::close, "1 windows bound");
    run(new SendRequest().bind(window, window.nextKey(), closed.slice(0, 0)));
    closed.close();
  }

  @Test
  void aTypeTwoWindowOpensOnlyToItsQueuePairAndCanBeZeroBased() throws Exception {
    MemoryWindow window =
        bound(domain.allocateWindow(TYPE_2), Access.REMOTE_WRITE, Access.ZERO_BASED);
    assertThat(write(client, 0, window.rkey())).isEqualTo(CompletionStatus.SUCCESS);
    assertThat(owner.bytes(16, 8)).isEqualTo(End.noise(8, 1));
    assertThat(writeOnAnother(-closed.address(), window.rkey()))
        .isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
    WorkCompletion again = run(new SendRequest().bind(window, window.nextKey(), closed.all()));
    assertThat(again.status()).isEqualTo(CompletionStatus.WINDOW_BIND_ERROR);
    assertThat(again.explanation()).contains("still bound");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anInvalidatedWindowOpensNothing(boolean remotely) throws Exception {
    MemoryWindow window = bound(domain.allocateWindow(TYPE_2), Access.REMOTE_WRITE);
    if (remotely) {
      owner.receiveInto(1, 0, 8);
      client.qp.postSend(client.request(0, 8).sendWithInvalidate(window.rkey()).signalled(false));
      assertThat(owner.nextSuccess().invalidatedKey()).isEqualTo(window.rkey());
    } else {
      assertThat(run(new SendRequest().localInvalidate(window.rkey())).kind())
          .isEqualTo(WorkCompletion.Kind.LOCAL_INVALIDATE);
    }
    assertThat(write(client, closed.address() + 16, window.rkey()))
        .isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
    assertThat(owner.qp.failure().orElseThrow()).contains("a window that is not bound");
  }

  @Test
  void onlyATypeTwoWindowCanBeInvalidated() throws Exception {
    owner.receiveInto(1, 0, 8);
    client.qp.postSend(client.request(0, 8).sendWithInvalidate(owner.region.rkey()));
    assertThat(client.next().status()).isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
    assertThat(owner.next().explanation()).contains("names no type 2 window");
  }

  @Test
  void aBindNeedsTheRegionsLeave() throws Exception {
    MemoryWindow window = domain.allocateWindow(TYPE_1);
    assertInvalid(
        () -> run(new SendRequest().bind(window, window.rkey() + 256, closed.all())), "low 8 bits");
    assertInvalid(
        () -> run(new SendRequest().bind(window, window.rkey(), closed.all(), Access.ZERO_BASED)),
        "ZERO_BASED");
    MemoryRegion readOnly = domain.register(closed.segment());
    assertThat(
            run(new SendRequest().bind(window, window.rkey(), readOnly.all(), Access.REMOTE_WRITE))
                .explanation())
        .contains("without [LOCAL_WRITE, BIND_WINDOW]");
  }

  @Test
  void aWindowsKeyIsNoLkey() throws Exception {
    MemoryWindow window = bound(domain.allocateWindow(TYPE_1), Access.REMOTE_READ);
    assertThat(run(new SendRequest().add(closed.address() + 16, 8, window.rkey())).explanation())
        .contains("no lkey");
  }

  @Test
  void aRegionCanHaveAChosenAddress() throws Exception {
    MemorySegment memory = owner.region.segment();
    MemoryRegion chosen = domain.register(memory, 0xFFFF_FFFF_FFFF_FFC0L, End.ALL);
    MemoryRegion zeroBased =
        domain.register(memory, Access.LOCAL_WRITE, Access.REMOTE_WRITE, Access.ZERO_BASED);
    assertThat(List.of(write(client, -8, chosen.rkey()), write(client, 0, zeroBased.rkey())))
        .containsOnly(CompletionStatus.SUCCESS);
    assertThat(owner.bytes(56, 8)).isEqualTo(owner.bytes(0, 8)).isEqualTo(End.noise(8, 1));
    assertInvalid(
        () -> domain.register(memory, -63, Access.LOCAL_WRITE), "pass the highest address");
    assertInvalid(() -> domain.register(memory, 4, End.ALL), "modulo 8");
  }

  @Test
  void reregistrationChangesMemoryRightsAndDomainUnderTheSameKey() throws Exception {
    int key = closed.rkey();
    closed.reregister(domain, owner.region.segment().asSlice(32, 8), End.ALL);
    assertThat(writeOnAnother(0, key)).isEqualTo(CompletionStatus.SUCCESS);
    assertThat(owner.bytes(32, 8)).isEqualTo(End.noise(8, 1));
    ProtectionDomain other = far.allocateProtectionDomain();
    closed.reregister(other, closed.segment(), End.ALL);
    assertThat(writeOnAnother(0, key)).isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
    assertRefused(VerbsException.Reason.BUSY, other::close, "still in use by 1");
  }

  @Test
  void resettingAQueuePairTakesBackItsWindows() throws Exception {
    MemoryWindow window = bound(domain.allocateWindow(TYPE_2), Access.REMOTE_WRITE);
    owner.qp.modify(QueuePairState.RESET);
    End next = new End(near, 8);
    End.connect(next, owner);
    assertThat(write(next, closed.address() + 16, window.rkey()))
        .isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
    closed.close();
  }
}
