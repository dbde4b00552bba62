/** Real RDMA cards: the verbs API on them, and what they say of themselves. */
@NullMarked
package io.verbena.nic;

import org.jspecify.annotations.NullMarked;
