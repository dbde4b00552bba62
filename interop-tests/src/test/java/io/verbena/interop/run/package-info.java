/** Debian's RDMA programs, unchanged, under {@code verbena run} and as a user with no rights. */
package io.verbena.interop.run;
