/**
 * The C interface of libibverbs, librdmacm and libmlx5 on 64-bit Linux: layouts, constants and
 * calls. A test has a C compiler hold every number here against the installed headers.
 */
@NullMarked
package io.verbena.nic.abi;

import org.jspecify.annotations.NullMarked;
