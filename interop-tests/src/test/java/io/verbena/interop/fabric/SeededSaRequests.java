package io.verbena.interop.fabric;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SaComponent;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SaFields.GuidInfoRecord;
import io.verbena.packet.mad.SaFields.McMemberRecord;
import io.verbena.packet.mad.SaFields.PathRecord;
import io.verbena.packet.mad.SaRecordLayout;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;

/** Joins, alias GUIDs and path queries from a seed, as the lines that subnet-dump reads. */
final class SeededSaRequests {
  private static final int PATHS = 150;
  private static final long ALIAS = 0x0014_0500_0000_0abcL;

  private final List<String> lines = new ArrayList<>();
  private final Random random;
  private final SeededSmFiles files;
  private byte[] mad = {};

  private SeededSaRequests(long seed, SeededSmFiles files) {
    random = new Random(seed);
    this.files = files;
  }

  /** The requests come from the first port. */
  static List<String> of(long seed, SeededSmFiles files, List<SeededSmFiles.Port> ports) {
    SeededSaRequests all = new SeededSaRequests(seed, files);
    List<Long> guids = new ArrayList<>(ports.stream().map(SeededSmFiles.Port::guid).toList());
    all.aliases(guids.getLast());
    for (int pKey : files.pKeys) {
      all.joins(pKey | 0x8000, guids.getFirst());
    }
    all.start(SaFields.METHOD_GET_TABLE, McMemberRecord.LAYOUT).end("groups");
    guids.add(ALIAS);
    for (int i = 0; i < PATHS; i++) {
      all.path(guids);
    }
    return all.lines;
  }

  private void aliases(long taken) {
    guidInfo(Mad.METHOD_SET, 1, ALIAS).end("set-alias");
    guidInfo(Mad.METHOD_SET, 2, ALIAS + 1).end("set-another");
    guidInfo(Mad.METHOD_SET, 3, taken).end("set-taken");
    guidInfo(Mad.METHOD_SET, 0, ALIAS + 2).end("set-own");
    guidInfo(SaFields.METHOD_DELETE, 2, 0).end("delete-alias");
  }

  private SeededSaRequests guidInfo(int method, int index, long guid) {
    List<SaComponent> components = GuidInfoRecord.LAYOUT.components();
    return start(method, GuidInfoRecord.LAYOUT)
        .with(GuidInfoRecord.LID, 0)
        .with(GuidInfoRecord.BLOCK, 0)
        .with(components.get(components.indexOf(GuidInfoRecord.FIRST_GUID) + index), guid);
  }

  /** As IPoIB joins its broadcast group, and then makes two solicited-node groups. */
  private void joins(int pKey, long guid) {
    for (long member : List.of(guid, ALIAS)) {
      join(0xff12_401b_0000_0000L | (long) pKey << 16, 0xffff_ffffL, member, pKey)
          .end("broadcast-%x-%x".formatted(pKey, member));
      join(
              0xff12_601b_0000_0000L | (long) pKey << 16,
              0x1_ff00_0000L | (member & 0xff_ffff),
              member,
              pKey)
          .with(McMemberRecord.QKEY, 0xb1b)
          .with(McMemberRecord.SL, 0)
          .with(McMemberRecord.FLOW_LABEL, 0)
          .with(McMemberRecord.TCLASS, 0)
          .end("solicited-%x-%x".formatted(pKey, member));
    }
  }

  private SeededSaRequests join(long high, long low, long member, int pKey) {
    return start(Mad.METHOD_SET, McMemberRecord.LAYOUT)
        .with(McMemberRecord.MGID, high, low)
        .with(McMemberRecord.PORT_GID, files.prefix(), member)
        .with(McMemberRecord.PKEY, pKey)
        .with(McMemberRecord.JOIN_STATE, McMemberRecord.FULL_MEMBER);
  }

  private void path(List<Long> guids) {
    long source = pick(guids);
    long destination = pick(guids);
    String label = "path-%x-%x".formatted(source, destination);
    start(Mad.METHOD_GET, PathRecord.LAYOUT)
        .with(PathRecord.SGID, files.prefix(), source)
        .with(PathRecord.DGID, files.prefix(), destination)
        .with(PathRecord.REVERSIBLE, 1)
        .with(PathRecord.NUMB_PATH, 1);
    if (random.nextBoolean() || files.allowsBoth()) {
      label += sometimes(1, PathRecord.PKEY, pick(files.pKeys) | 0x8000);
    }
    if (random.nextBoolean()) {
      with(PathRecord.SERVICE_ID_HIGH, 0);
      label += sometimes(1, PathRecord.SERVICE_ID_LOW, pick(SeededSmFiles.SERVICE_IDS));
    }
    label += sometimes(4, PathRecord.QOS_CLASS, random.nextInt(6, 13));
    end(label + sometimes(8, PathRecord.SL, random.nextInt(4)));
  }

  /** Adds a component one time in so many, and returns what that adds to the label. */
  private String sometimes(int odds, SaComponent component, long value) {
    if (random.nextInt(odds) != 0) {
      return "";
    }
    with(component, value);
    return "-%s=%x".formatted(component.field().name(), value);
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private SeededSaRequests start(int method, SaRecordLayout layout) {
    mad = Mad.bytesOf(SaFields.MGMT_CLASS, SaFields.CLASS_VERSION, method, layout.attributeId());
    return this;
  }

  private SeededSaRequests with(SaComponent component, long... words) {
    if (words.length == 1) {
      component.field().at(SaFields.DATA_OFFSET).set(mad, words[0]);
    } else {
      ByteBuffer.wrap(mad)
          .position(SaFields.DATA_OFFSET + component.offset())
          .asLongBuffer()
          .put(words);
    }
    SaFields.COMPONENT_MASK.set(mad, SaFields.COMPONENT_MASK.getLong(mad) | component.bit());
    return this;
  }

  private void end(String label) {
    lines.add(label + " " + HexFormat.of().formatHex(mad));
  }
}
