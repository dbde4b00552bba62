/** The threads and the clock that run the SA and the election beside the sweep. */
@NullMarked
package io.verbena.sm.service;

import org.jspecify.annotations.NullMarked;
