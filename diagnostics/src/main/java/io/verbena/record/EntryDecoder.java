package io.verbena.record;

import static io.verbena.record.RecordingFormat.getText;

import io.verbena.packet.capture.CapturedFrame;
import io.verbena.packet.capture.RoceFrameBuilder;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.function.Consumer;

/** Turns a batch back into entries, and numbers the packets. */
final class EntryDecoder {
  private long packets;

  /** Decodes the entry at the batch's position, which for a train is many packets. */
  void next(ByteBuffer batch, Consumer<RecordingEntry> out) {
    int length = batch.getInt(batch.position());
    ByteBuffer in = batch.slice(batch.position(), length).position(Integer.BYTES);
    batch.position(batch.position() + length);
    byte kind = in.get();
    Instant time = Instant.EPOCH.plusNanos(in.getLong());
    switch (kind) {
      case RecordingFormat.TRAIN -> train(time, in, out);
      case RecordingFormat.FRAME -> {
        in.getChar();
        int size = in.getChar();
        CapturedFrame frame =
            new CapturedFrame(++packets, time, CapturedFrame.Link.INFINIBAND, kept(in), size);
        out.accept(new RecordingEntry.Packet(frame, true));
      }
      default -> out.accept(event(kind, time, in));
    }
  }

  private void train(Instant time, ByteBuffer in, Consumer<RecordingEntry> out) {
    boolean sent = in.get() != 0;
    RoceFrameBuilder path =
        new RoceFrameBuilder(
            in.getLong(), in.getLong(), in.getChar(), in.getLong(), in.getLong(), in.getChar());
    while (in.hasRemaining()) {
      int count = in.getChar();
      int size = in.getChar();
      ByteBuffer start = kept(in);
      for (int index = 0; index < count; index++) {
        if (index > 0) {
          start.putInt(
              RecordingFormat.PSN_WORD,
              RecordingFormat.advance(start.getInt(RecordingFormat.PSN_WORD), 1));
        }
        out.accept(new RecordingEntry.Packet(path.frame(++packets, time, start, size), sent));
      }
    }
  }

  private static ByteBuffer kept(ByteBuffer in) {
    byte[] bytes = new byte[in.getChar()];
    in.get(bytes);
    return ByteBuffer.wrap(bytes);
  }

  private static RecordingEntry event(byte kind, Instant time, ByteBuffer in) {
    return switch (kind) {
      case RecordingFormat.DROPPED ->
          new RecordingEntry.Dropped(time, getText(in), in.getInt(), in.getInt());
      case RecordingFormat.STATE ->
          new RecordingEntry.StateChange(
              time, getText(in), in.getInt(), getText(in), getText(in), getText(in));
      case RecordingFormat.COMPLETION ->
          new RecordingEntry.Completion(
              time, in.getInt(), in.getLong(), getText(in), getText(in), in.getLong(), getText(in));
      case RecordingFormat.QUEUE_ENTRY ->
          new RecordingEntry.QueueEntry(time, getText(in), in.getInt(), in.getInt(), getText(in));
      case RecordingFormat.NOTE -> new RecordingEntry.Note(time, in.get() != 0, getText(in));
      case RecordingFormat.GAP -> new RecordingEntry.Gap(time, getText(in));
      default -> throw new IllegalArgumentException("an entry is of kind " + kind);
    };
  }
}
