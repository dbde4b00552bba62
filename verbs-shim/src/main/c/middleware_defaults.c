/* Open MPI prefers UCX only on NVIDIA's cards, Debian turns UCX off, and on one host UCX and MPI prefer
 * shared memory. Each way a job would quietly send no RDMA, which nobody wants who runs it with `verbena run`. */
#define _GNU_SOURCE
#include "middleware_defaults.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct setting {
    const char *name, *ours;
    const char *debians; /* If this is given, ours replaces only this value of the system's file. */
} SETTINGS[] = {
    {"opal_common_ucx_devices", "any", NULL},
    {"osc_ucx_priority", "102", NULL}, /* Open MPI 4's windows in shared memory have 100 and 101. */
    {"pml", "^none", "^ucx"},
    {"osc", "^pt2pt", "^ucx,pt2pt"},
};

/* Whether a file of lines NAME = VALUE sets a parameter: to this value, or with NULL to any. */
static bool file_sets(const char *path, const char *name, const char *value) {
    FILE *file = fopen(path, "re");
    char line[1024], key[64], given[64];
    bool found = false;
    while (file && fgets(line, sizeof line, file)) {
        *given = '\0';
        if (sscanf(line, " %63[A-Za-z_] = %63s", key, given) >= 1 && strcmp(key, name) == 0)
            found = !value || strcmp(given, value) == 0;
    }
    if (file) fclose(file);
    return found;
}

static bool users_file_sets(const char *file, const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", getenv("HOME") ? getenv("HOME") : "", file);
    return file_sets(path, name, NULL);
}

/* Open MPI 5 passes these on to other hosts. The library sees to Open MPI 4. */
#define FORWARDED "OMPI_*,OPAL_*,VERBENA_*,UCX_TLS,ASAN_OPTIONS,LD_PRELOAD"

void set_middleware_defaults(void (*set)(const char *name, const char *value), bool needs_library_path) {
    static const char forwarded[] = "PMIX_MCA_pmdl_ompi_include_envars";
    if (!getenv(forwarded)) set(forwarded, needs_library_path ? FORWARDED ",LD_LIBRARY_PATH" : FORWARDED);

    if (!getenv("UCX_TLS") && !users_file_sets("ucx.conf", "UCX_TLS")) set("UCX_TLS", "^sm");
    if (!getenv("MPIR_CVAR_NOLOCAL")) set("MPIR_CVAR_NOLOCAL", "1");

    char variable[64];
    for (const struct setting *each = SETTINGS; each < SETTINGS + sizeof SETTINGS / sizeof *each; each++) {
        sprintf(variable, "OMPI_MCA_%s", each->name);
        if (getenv(variable) || users_file_sets(".openmpi/mca-params.conf", each->name)) continue;
        if (!each->debians || file_sets("/etc/openmpi/openmpi-mca-params.conf", each->name, each->debians))
            set(variable, each->ours);
    }
}
