/** An open device file: its objects, and the commands that make and change them. */
@NullMarked
package io.verbena.shim.uverbs;

import org.jspecify.annotations.NullMarked;
