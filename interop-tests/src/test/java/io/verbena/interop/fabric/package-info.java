/** Stock programs on a soft InfiniBand fabric. */
package io.verbena.interop.fabric;
