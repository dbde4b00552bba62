/** NVConfig, the settings in a card's flash. Nothing here writes to a card. */
@NullMarked
package io.verbena.connectx.config;

import org.jspecify.annotations.NullMarked;
