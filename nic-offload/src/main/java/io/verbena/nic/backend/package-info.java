/**
 * The verbs API on a device of the kernel's, through libibverbs and librdmacm. A thread takes the
 * device's lock, then a completion queue's, then a work queue's; posting takes only the last.
 */
@NullMarked
package io.verbena.nic.backend;

import org.jspecify.annotations.NullMarked;
