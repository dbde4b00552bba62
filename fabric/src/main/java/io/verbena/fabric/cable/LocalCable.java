package io.verbena.fabric.cable;

/** A cable between two ports of one process. It hands the packets over, with no copy. */
public record LocalCable(LinkPort near, LinkPort far) implements Cable {
  /** The packets that a port's receive buffer holds for each lane. */
  private static final int CREDITS = 128;

  public static void connect(LinkPort one, LinkPort other) {
    one.plug(null);
    other.plug(new LocalCable(other, one));
    one.plug(new LocalCable(one, other));
  }

  @Override
  public void train() {
    if (near.isEnabled() && far.isEnabled()) {
      near.linkUp();
      far.linkUp();
    }
  }

  @Override
  public void drop() {
    near.linkDown();
    far.linkDown();
  }

  @Override
  public boolean hasCredit(int lane) {
    return far.occupied(lane) < CREDITS;
  }

  @Override
  public void depart(LinkPacket packet) {
    packet.takeCredit(far);
  }

  @Override
  public void carry(LinkPacket packet) {
    far.arrive(packet);
  }

  @Override
  public void vacated(int lane) {
    far.creditArrived();
  }
}
