/**
 * What queue pairs of every transport service share: states and attributes, completion and flush,
 * and cutting messages into packets and putting them together again.
 */
@NullMarked
package io.verbena.qp;

import org.jspecify.annotations.NullMarked;
