/** Text from outside: the lines and numbers of files that people type, and names safe to print. */
@NullMarked
package io.verbena.sm.text;

import org.jspecify.annotations.NullMarked;
