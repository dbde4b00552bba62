/**
 * Netty's channels on the verbs API: a byte stream on RC, with one-sided operations, and datagrams
 * on UD. Start at {@link io.verbena.netty.RdmaChannel}.
 */
@NullMarked
package io.verbena.netty;

import org.jspecify.annotations.NullMarked;
