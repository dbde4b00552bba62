/** NETLINK_RDMA: what iproute2's {@code rdma} asks about devices, links and resources. */
@NullMarked
package io.verbena.shim.netlink;

import org.jspecify.annotations.NullMarked;
