/**
 * The nodes of a soft fabric: switches and adapters, and the agents that a subnet manager talks to.
 */
@NullMarked
package io.verbena.fabric.node;

import org.jspecify.annotations.NullMarked;
