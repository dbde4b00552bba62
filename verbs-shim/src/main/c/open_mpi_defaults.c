/* Open MPI prefers UCX only on NVIDIA's cards, and Debian turns UCX off. Either way a job would
 * quietly use TCP, which nobody wants who runs it with `verbena run`. */
#define _GNU_SOURCE
#include "open_mpi_defaults.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct setting {
    const char *name, *ours;
    const char *debians; /* If this is given, ours replaces only this value of the system's file. */
} SETTINGS[] = {
    {"opal_common_ucx_devices", "any", NULL},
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
        if (sscanf(line, " %63[a-z_] = %63s", key, given) >= 1 && strcmp(key, name) == 0)
            found = !value || strcmp(given, value) == 0;
    }
    if (file) fclose(file);
    return found;
}

/* Open MPI 5 passes these on to other hosts. The library sees to Open MPI 4. */
#define FORWARDED "OMPI_*,OPAL_*,VERBENA_*,ASAN_OPTIONS,LD_PRELOAD"

void set_open_mpi_defaults(void (*set)(const char *name, const char *value), bool needs_library_path) {
    static const char forwarded[] = "PMIX_MCA_pmdl_ompi_include_envars";
    if (!getenv(forwarded)) set(forwarded, needs_library_path ? FORWARDED ",LD_LIBRARY_PATH" : FORWARDED);

    char users_file[PATH_MAX], variable[64];
    snprintf(users_file, sizeof users_file, "%s/.openmpi/mca-params.conf", getenv("HOME") ? getenv("HOME") : "");
    for (const struct setting *each = SETTINGS; each < SETTINGS + sizeof SETTINGS / sizeof *each; each++) {
        sprintf(variable, "OMPI_MCA_%s", each->name);
        if (getenv(variable) || file_sets(users_file, each->name, NULL)) continue;
        if (!each->debians || file_sets("/etc/openmpi/openmpi-mca-params.conf", each->name, each->debians))
            set(variable, each->ours);
    }
}
