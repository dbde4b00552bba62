package io.verbena.packet.header;

/**
 * Datagram Extended Transport Header.
 *
 * <pre>
 *  0 | Q_Key                |
 *  4 | reserved | Source QP |
 * </pre>
 *
 * <p>RoCE peers send from any UDP port and listen on 4791. A Verbena on another port, which only
 * other Verbenas can reach, sets the lowest reserved bit to ask for replies at its source port.
 */
public final class Deth extends HeaderView<Deth> {
  public static final int LENGTH = 8;

  public int qkey() {
    return i32(0);
  }

  public int sourceQp() {
    return low24(4);
  }

  public void set(int qkey, int sourceQp) {
    put32(0, qkey);
    put32(4, sourceQp);
  }

  public boolean wantsReplyAtSourcePort() {
    return (u8(4) & 1) != 0;
  }

  public void askForReplyAtSourcePort() {
    put32(4, i32(4) | 1 << 24);
  }
}
