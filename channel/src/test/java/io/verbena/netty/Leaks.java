package io.verbena.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.util.ResourceLeakDetector;
import io.netty.util.ResourceLeakDetectorFactory;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Sets Netty's leak detector to paranoid, and fails a test class for which it reports anything. */
final class Leaks implements AfterAllCallback {
  private static final List<String> REPORTS = new CopyOnWriteArrayList<>();
  private static volatile boolean watchingBuffers;

  static {
    // A stack trace for each access would make the tests ten times slower, and finds nothing more.
    System.getProperties().putIfAbsent("io.netty.leakDetection.targetRecords", "0");
    ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.PARANOID);
    ResourceLeakDetectorFactory.setResourceLeakDetectorFactory(
        new ResourceLeakDetectorFactory() {
          @Override
          @SuppressWarnings("deprecation")
          public <T> ResourceLeakDetector<T> newResourceLeakDetector(
              Class<T> type, int interval, long maxActive) {
            watchingBuffers |= type == ByteBuf.class;
            return new ResourceLeakDetector<>(type, interval) {
              @Override
              protected boolean needReport() {
                return true;
              }

              @Override
              protected void reportTracedLeak(String resource, String records) {
                REPORTS.add(resource + records);
              }

              @Override
              protected void reportUntracedLeak(String resource) {
                REPORTS.add(resource);
              }
            };
          }
        });
  }

  /** Collects garbage, and returns what has been reported since the last call. */
  static List<String> collect() {
    for (int round = 0; round < 2; round++) {
      System.gc();
      ByteBufAllocator.DEFAULT.directBuffer(1).release();
    }
    assertThat(watchingBuffers).as("the detector was installed before the first buffer").isTrue();
    List<String> found = List.copyOf(REPORTS);
    REPORTS.clear();
    return found;
  }

  @Override
  public void afterAll(ExtensionContext context) {
    if (context.getRequiredTestClass().getEnclosingClass() == null) {
      assertThat(collect()).isEmpty();
    }
  }
}
