/** What an implementation of the verbs API provides, and the errors that it refuses a verb with. */
@NullMarked
package io.verbena.spi;

import org.jspecify.annotations.NullMarked;
