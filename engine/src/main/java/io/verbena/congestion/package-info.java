/**
 * The built-in congestion controls, and how two ends choose one. They see only the public {@link
 * io.verbena.verbs.CongestionControl} interface, as a user's own would.
 */
@NullMarked
package io.verbena.congestion;

import org.jspecify.annotations.NullMarked;
