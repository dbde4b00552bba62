package io.verbena.shim.adapter;

import io.verbena.shim.abi.Values;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Gid;
import java.util.List;

/** What programs see differently on RoCE and on InfiniBand. */
public sealed interface LinkLayer permits RoceLayer {
  /** That of the network interface, or of the fabric's node. */
  String name();

  long guid();

  List<Gid> gids();

  /** Reads a path whose members start with {@code attr}, and those of its GRH with {@code grh}. */
  AddressVector read(Values values, String attr, String grh);

  /** A path as an {@code ah_attr}. */
  Values describe(AddressVector path);

  /** Adds to the response of ibv_query_port. */
  Values describePort(Values response);

  /** Lists the files that are the link layer's own. */
  void describeIn(Sysfs.Listing files);
}
