/** What only ConnectX cards have: firmware commands through DEVX, and raw work requests. */
@NullMarked
package io.verbena.nic.mlx5;

import org.jspecify.annotations.NullMarked;
