/** What stops RDMA on this host, or on the way to another, and how to mend it. */
@NullMarked
package io.verbena.doctor;

import org.jspecify.annotations.NullMarked;
