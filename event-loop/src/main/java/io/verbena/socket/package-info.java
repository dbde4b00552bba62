/** Linux's UDP system calls, which move whole trains and allocate nothing. */
@NullMarked
package io.verbena.socket;

import org.jspecify.annotations.NullMarked;
