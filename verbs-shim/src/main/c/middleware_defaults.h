#ifndef VERBENA_MIDDLEWARE_DEFAULTS_H
#define VERBENA_MIDDLEWARE_DEFAULTS_H

#include <stdbool.h>

/* Calls `set` for each variable that UCX and MPI need to use RDMA, unless the user has that setting. */
void set_middleware_defaults(void (*set)(const char *name, const char *value), bool needs_library_path);

#endif
