package io.verbena.packet.capture;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads captures as one, in the order of time, and numbers their frames through. A file that starts
 * once another has ended continues it, as rotated files do. Files that overlap in time are of
 * different points of capture, and only those are open together.
 */
public final class CaptureMerger implements Closeable {
  private record Waiting(Path file, Instant start) {}

  /** A point of capture, and the file of it that is being read, if any. */
  private static final class Lane {
    @Nullable PcapReader reader;
    @Nullable CapturedFrame head;
  }

  private final ArrayDeque<Waiting> waiting = new ArrayDeque<>();
  private final List<Lane> lanes = new ArrayList<>();
  private final List<String> damage = new ArrayList<>();
  private long frames;

  private CaptureMerger() {}

  /** Reads one stream, and never further than the frame that is asked for. */
  public static CaptureMerger of(PcapReader reader) {
    CaptureMerger merger = new CaptureMerger();
    merger.freeLane().reader = reader;
    return merger;
  }

  /**
   * Reads plain files, given in any order.
   *
   * @throws CaptureException if one of them is not a capture
   */
  public static CaptureMerger of(List<Path> files) throws IOException {
    CaptureMerger merger = new CaptureMerger();
    List<Waiting> found = new ArrayList<>();
    for (Path file : files) {
      // tcpdump leaves the newest file of a set empty until its buffer fills.
      if (files.size() > 1 && Files.size(file) == 0) {
        continue;
      }
      try (PcapReader reader = PcapReader.open(file)) {
        CapturedFrame first = merger.read(reader);
        if (first != null) {
          found.add(new Waiting(file, first.time()));
        }
      }
    }
    // Among files that start together, "a.pcap9" goes before "a.pcap10".
    found.sort(
        Comparator.comparing(Waiting::start)
            .thenComparingInt(each -> each.file.toString().length())
            .thenComparing(Waiting::file));
    merger.waiting.addAll(found);
    return merger;
  }

  /** The next frame, or null at the end of all files. */
  public @Nullable SightedFrame next() throws IOException {
    while (true) {
      int index = earliestLane();
      Lane lane = index < 0 ? null : lanes.get(index);
      CapturedFrame head = lane == null ? null : lane.head;
      Waiting file = waiting.peek();
      if (file != null && (head == null || file.start.isBefore(head.time()))) {
        freeLane().reader = PcapReader.open(waiting.remove().file);
      } else if (lane == null || head == null || lane.reader == null) {
        return null;
      } else {
        lane.head = null;
        return new SightedFrame(
            new CapturedFrame(++frames, head.time(), head.link(), head.bytes(), head.wireLength()),
            SightedFrame.mix(index, lane.reader.point()));
      }
    }
  }

  /** Reads each lane's next frame, and returns the lane of the earliest, or -1. */
  private int earliestLane() throws IOException {
    int earliest = -1;
    Instant time = Instant.MAX;
    for (int index = 0; index < lanes.size(); index++) {
      Lane lane = lanes.get(index);
      PcapReader reader = lane.reader;
      if (reader != null && lane.head == null) {
        lane.head = read(reader);
        if (lane.head == null) {
          lane.reader = null;
          reader.close();
        }
      }
      if (lane.head != null && lane.head.time().isBefore(time)) {
        earliest = index;
        time = lane.head.time();
      }
    }
    return earliest;
  }

  private Lane freeLane() {
    for (Lane lane : lanes) {
      if (lane.reader == null) {
        return lane;
      }
    }
    lanes.add(new Lane());
    return lanes.getLast();
  }

  private @Nullable CapturedFrame read(PcapReader reader) throws IOException {
    try {
      return reader.next();
    } catch (CaptureException e) {
      damage.add(String.valueOf(e.getMessage()));
      return null;
    }
  }

  /** Why each file that ended early did so. */
  public List<String> damage() {
    return List.copyOf(damage);
  }

  @Override
  public void close() throws IOException {
    for (Lane lane : lanes) {
      if (lane.reader != null) {
        lane.reader.close();
      }
    }
  }
}
