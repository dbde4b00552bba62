/**
 * A ConnectX as libmlx5 drives it: queues in the program's own memory, doorbells on the UAR page,
 * and the firmware's commands.
 */
@NullMarked
package io.verbena.shim.mlx5;

import org.jspecify.annotations.NullMarked;
