/** NVConfig, the settings in a card's flash. Nothing here writes to a card. */
@NullMarked
package io.verbena.nic.config;

import org.jspecify.annotations.NullMarked;
