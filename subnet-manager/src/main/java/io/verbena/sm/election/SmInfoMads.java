package io.verbena.sm.election;

import io.verbena.packet.mad.Field;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.Smp;
import io.verbena.packet.mad.Smp.NodeInfo;
import io.verbena.packet.mad.Smp.Notice;
import io.verbena.packet.mad.Smp.PortInfo;
import io.verbena.packet.mad.Smp.SmInfo;
import io.verbena.sm.port.DirectedRoute;
import io.verbena.sm.settings.Setting;
import io.verbena.sm.settings.Settings;
import java.util.Arrays;

/** The SMPs that pass between subnet managers, and the keys that guard them. */
record SmInfoMads(Settings settings) {
  // Modifiers of a Set.

  static final int HANDOVER = 1;
  static final int ACKNOWLEDGE = 2;
  static final int DISABLE = 3;
  static final int STANDBY = 4;
  static final int DISCOVER = 5;

  private static final int INFORMATIONAL = 4;
  private static final int SM_PRIORITY_CHANGED = 8;
  private static final Field CHANGED_LID = new Field("LIDADDR", 12 * 8, 16);
  private static final Field OTHER_LOCAL_CHANGES = new Field("OtherLocalChanges", 15 * 8 + 7, 1);
  private static final Field CAPABILITY_MASK = new Field("CapabilityMask", 16 * 8, 32);
  private static final Field CHANGE_FLAGS = new Field("ChangeFlags", 20 * 8, 16);

  static byte[] data(byte[] smp) {
    return Arrays.copyOfRange(smp, Smp.DATA_OFFSET, Smp.DATA_OFFSET + Smp.DATA_LENGTH);
  }

  private static void setData(byte[] smp, byte[] data) {
    System.arraycopy(
        Arrays.copyOf(data, Smp.DATA_LENGTH), 0, smp, Smp.DATA_OFFSET, Smp.DATA_LENGTH);
  }

  /** A Get if {@code command} is 0, and otherwise a Set that says who we are. */
  byte[] request(DirectedRoute route, int id, int command, Manager self) {
    byte[] smp =
        route.request(command == 0 ? Mad.METHOD_GET : Mad.METHOD_SET, Smp.SM_INFO, command);
    Mad.TRANSACTION_ID.set(smp, Integer.toUnsignedLong(id));
    Smp.M_KEY.set(smp, settings.get(Setting.M_KEY));
    if (command != 0) {
      setData(smp, self.smInfo(settings.get(Setting.SM_KEY)));
    }
    return smp;
  }

  byte[] response(byte[] request, int status, Manager self) {
    byte[] smp = Arrays.copyOf(request, Mad.LENGTH);
    Mad.METHOD.set(smp, Mad.METHOD_GET_RESPONSE);
    Mad.STATUS.set(smp, status);
    if (Mad.MGMT_CLASS.get(smp) == Smp.DIRECTED_ROUTE) {
      Smp.RETURNING.set(smp, 1);
      Smp.DR_DLID.set(smp, Smp.DR_SLID.get(request));
      Smp.DR_SLID.set(smp, Smp.DR_DLID.get(request));
    }
    // OpenSM asks with no SM_Key, and ignores an SM whose answer has none.
    boolean shown = hasManagementKey(request) || protectionLevel() == 0;
    setData(smp, self.smInfo(shown ? settings.get(Setting.SM_KEY) : 0));
    return smp;
  }

  /** Trap 144, which makes a master look at our priority. */
  byte[] priorityTrap(int id, int lid) {
    byte[] notice = new byte[Smp.DATA_LENGTH];
    Notice.IS_GENERIC.set(notice, 1);
    Notice.TYPE.set(notice, INFORMATIONAL);
    Notice.PRODUCER_TYPE.set(notice, NodeInfo.CHANNEL_ADAPTER);
    Notice.TRAP_NUMBER.set(notice, Notice.LOCAL_CHANGE);
    Notice.ISSUER_LID.set(notice, lid);
    CHANGED_LID.set(notice, lid);
    OTHER_LOCAL_CHANGES.set(notice, 1);
    CAPABILITY_MASK.set(notice, PortInfo.IS_SM);
    CHANGE_FLAGS.set(notice, SM_PRIORITY_CHANGED);
    byte[] smp = new byte[Mad.LENGTH];
    Mad.BASE_VERSION.set(smp, Mad.CURRENT_BASE_VERSION);
    Mad.MGMT_CLASS.set(smp, Smp.LID_ROUTED);
    Mad.CLASS_VERSION.set(smp, Smp.CLASS_VERSION);
    Mad.METHOD.set(smp, Smp.METHOD_TRAP);
    Mad.TRANSACTION_ID.set(smp, Integer.toUnsignedLong(id));
    Mad.ATTRIBUTE_ID.set(smp, Smp.NOTICE);
    Smp.M_KEY.set(smp, settings.get(Setting.M_KEY));
    setData(smp, notice);
    return smp;
  }

  /** The M_Key check, as a port makes it: every Set needs the key, and a Get from level 2. */
  boolean admits(byte[] request) {
    return hasManagementKey(request)
        || (Mad.METHOD.get(request) == Mad.METHOD_GET && protectionLevel() < 2);
  }

  boolean hasOurSmKey(byte[] smp) {
    long ours = settings.get(Setting.SM_KEY);
    return ours == 0 || ours == SmInfo.SM_KEY.getLong(data(smp));
  }

  /** The sminfo program cannot give an SM_Key, so none is needed until the operator chooses one. */
  boolean mayCommand(byte[] smp) {
    boolean isDefault = settings.get(Setting.SM_KEY).equals(Settings.DEFAULTS.get(Setting.SM_KEY));
    return hasOurSmKey(smp) || (isDefault && SmInfo.SM_KEY.getLong(data(smp)) == 0);
  }

  private boolean hasManagementKey(byte[] smp) {
    long ours = settings.get(Setting.M_KEY);
    return ours == 0 || ours == Smp.M_KEY.getLong(smp);
  }

  private int protectionLevel() {
    return settings.get(Setting.M_KEY_PROTECTION_LEVEL);
  }
}
