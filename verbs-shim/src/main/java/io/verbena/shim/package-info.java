/**
 * The daemon that plays the kernel's part for unmodified RDMA programs, and how to ask it things.
 */
@NullMarked
package io.verbena.shim;

import org.jspecify.annotations.NullMarked;
