#ifndef VERBENA_OPEN_MPI_DEFAULTS_H
#define VERBENA_OPEN_MPI_DEFAULTS_H

#include <stdbool.h>

/* Calls `set` for each variable that Open MPI's ranks need to use RDMA, unless the user has that setting. */
void set_open_mpi_defaults(void (*set)(const char *name, const char *value), bool needs_library_path);

#endif
