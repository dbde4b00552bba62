/**
 * The convenient layer: each blocking operation is one work request, and a wait for its completion.
 * It knows the device only through the verbs interfaces.
 */
@NullMarked
package io.verbena.connection;

import org.jspecify.annotations.NullMarked;
