/** The base class, options and value converters that several commands share. */
@NullMarked
package io.verbena.cli.option;

import org.jspecify.annotations.NullMarked;
