package io.verbena.sm.election;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.NodeInfo;
import io.verbena.packet.mad.SmpFields.Notice;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.packet.mad.SmpFields.SmInfo;
import io.verbena.sm.port.DirectedRoute;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.settings.SmSettings;
import java.util.Arrays;

/** The SMPs that pass between subnet managers, and the keys that guard them. */
record SmInfoMads(SmSettings settings) {
  // Modifiers of a Set.

  static final int HANDOVER = 1;
  static final int ACKNOWLEDGE = 2;
  static final int DISABLE = 3;
  static final int STANDBY = 4;
  static final int DISCOVER = 5;

  private static final int SM_PRIORITY_CHANGED = 8;
  private static final MadField CHANGED_LID = new MadField("LIDADDR", 12 * 8, 16);
  private static final MadField OTHER_LOCAL_CHANGES =
      new MadField("OtherLocalChanges", 15 * 8 + 7, 1);
  private static final MadField CAPABILITY_MASK = new MadField("CapabilityMask", 16 * 8, 32);
  private static final MadField CHANGE_FLAGS = new MadField("ChangeFlags", 20 * 8, 16);

  /** A Get if {@code command} is 0, and otherwise a Set that says who we are. */
  byte[] request(DirectedRoute route, int id, int command, SmDescription self) {
    byte[] smp =
        route.request(command == 0 ? Mad.METHOD_GET : Mad.METHOD_SET, SmpFields.SM_INFO, command);
    Mad.TRANSACTION_ID.set(smp, Integer.toUnsignedLong(id));
    SmpFields.M_KEY.set(smp, settings.get(SmSetting.M_KEY));
    if (command != 0) {
      SmpFields.DATA.set(smp, self.smInfo(settings.get(SmSetting.SM_KEY)));
    }
    return smp;
  }

  byte[] response(byte[] request, int status, SmDescription self) {
    byte[] smp = Arrays.copyOf(request, Mad.LENGTH);
    Mad.METHOD.set(smp, Mad.METHOD_GET_RESPONSE);
    Mad.STATUS.set(smp, status);
    if (Mad.MGMT_CLASS.get(smp) == SmpFields.DIRECTED_ROUTE) {
      SmpFields.RETURNING.set(smp, 1);
      SmpFields.DR_DLID.set(smp, SmpFields.DR_SLID.get(request));
      SmpFields.DR_SLID.set(smp, SmpFields.DR_DLID.get(request));
    }
    // OpenSM asks with no SM_Key, and ignores an SM whose answer has none.
    boolean shown = hasManagementKey(request) || protectionLevel() == 0;
    SmpFields.DATA.set(smp, self.smInfo(shown ? settings.get(SmSetting.SM_KEY) : 0));
    return smp;
  }

  /** Trap 144, which makes a master look at our priority. */
  byte[] priorityTrap(int id, int lid) {
    byte[] notice =
        Notice.generic(Notice.INFORMATIONAL, NodeInfo.CHANNEL_ADAPTER, Notice.LOCAL_CHANGE, lid);
    CHANGED_LID.set(notice, lid);
    OTHER_LOCAL_CHANGES.set(notice, 1);
    CAPABILITY_MASK.set(notice, PortInfo.IS_SM);
    CHANGE_FLAGS.set(notice, SM_PRIORITY_CHANGED);
    byte[] smp =
        Mad.bytesOf(
            SmpFields.LID_ROUTED, SmpFields.CLASS_VERSION, SmpFields.METHOD_TRAP, SmpFields.NOTICE);
    Mad.TRANSACTION_ID.set(smp, Integer.toUnsignedLong(id));
    SmpFields.M_KEY.set(smp, settings.get(SmSetting.M_KEY));
    SmpFields.DATA.set(smp, notice);
    return smp;
  }

  /** The M_Key check, as a port makes it: every Set needs the key, and a Get from level 2. */
  boolean admits(byte[] request) {
    return hasManagementKey(request)
        || (Mad.METHOD.get(request) == Mad.METHOD_GET && protectionLevel() < 2);
  }

  boolean hasOurSmKey(byte[] smp) {
    long ours = settings.get(SmSetting.SM_KEY);
    return ours == 0 || ours == SmInfo.SM_KEY.getLong(SmpFields.DATA.getBytes(smp));
  }

  /** The sminfo program cannot give an SM_Key, so none is needed until the operator chooses one. */
  boolean mayCommand(byte[] smp) {
    boolean isDefault =
        settings.get(SmSetting.SM_KEY).equals(SmSettings.DEFAULTS.get(SmSetting.SM_KEY));
    return hasOurSmKey(smp)
        || (isDefault && SmInfo.SM_KEY.getLong(SmpFields.DATA.getBytes(smp)) == 0);
  }

  private boolean hasManagementKey(byte[] smp) {
    long ours = settings.get(SmSetting.M_KEY);
    return ours == 0 || ours == SmpFields.M_KEY.getLong(smp);
  }

  private int protectionLevel() {
    return settings.get(SmSetting.M_KEY_PROTECTION_LEVEL);
  }
}
