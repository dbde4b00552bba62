/**
 * The verbs API, and the convenient layer on top of it. Start at {@link io.verbena.verbs.Device}.
 * Its interfaces are for calling, not for implementing: they gain methods over time.
 */
@NullMarked
package io.verbena.verbs;

import org.jspecify.annotations.NullMarked;
