/* Has Open MPI 4's mpirun pass Verbena's variables to the ranks on other hosts, as -x would.
 *
 * No setting can do that for every job: mca_base_env_list makes a user's -x an error, and the list of
 * --tune would replace the user's own. So the hook adds to whichever of the two the job uses. */
#include "verbena.h"

#include <stdio.h>

static const char LIST[] = "OMPI_MCA_mca_base_env_list";

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* `verbena run` uses LD_LIBRARY_PATH only if it cannot put the library's directory in LD_PRELOAD. */
static bool ranks_need(const char *entry) {
    const char *preloads = getenv("LD_PRELOAD");
    if (starts_with(entry, "LD_LIBRARY_PATH=")) return preloads && !strstr(preloads, "/libverbena.so");
    return starts_with(entry, "LD_PRELOAD=") || starts_with(entry, "VERBENA_") || starts_with(entry, "ASAN_OPTIONS=") ||
           starts_with(entry, "UCX_TLS=");
}

/* In both lists a later entry replaces an earlier one, so the user's come last. */
static void add_to_users_list(const char *users) {
    const char *separator = getenv("OMPI_MCA_mca_base_env_list_delimiter");
    if (!separator) separator = ";";
    char *list;
    size_t size;
    FILE *text = open_memstream(&list, &size);
    if (!text) return;
    for (char **entry = environ; *entry; entry++) {
        /* Open MPI looks up a name that has no value here, but then splits the value at any '='. */
        int length = strstr(*entry, separator) ? strcspn(*entry, "=") : strlen(*entry);
        if (ranks_need(*entry)) fprintf(text, "%.*s%s", length, *entry, separator);
    }
    fputs(users, text);
    if (fclose(text) == 0) setenv(LIST, list, 1);
    free(list);
}

/* The entries are NAME=VALUE and end with NULL. Open MPI frees them. */
static void add_to_entries(char ***entries) {
    size_t variables = 0, users = 0, count = 0;
    while (environ[variables]) variables++;
    while (*entries && (*entries)[users]) users++;
    char **all = calloc(variables + users + 1, sizeof *all);
    if (!all) return;
    for (size_t i = 0; i < variables; i++) {
        if (ranks_need(environ[i]) && (all[count] = strdup(environ[i]))) count++;
    }
    for (size_t i = 0; i < users; i++) all[count++] = (*entries)[i];
    free(*entries);
    *entries = all;
}

/* mpirun calls this for each program of a job, just before it reads -x and mca_base_env_list. */
HOOK(int, mca_base_var_process_env_list_from_file, (char ***entries)) {
    __auto_type next = NEXT(mca_base_var_process_env_list_from_file);
    int status = next ? next(entries) : 0;
    const char *users = getenv(LIST);
    if (users) {
        add_to_users_list(users);
    } else {
        add_to_entries(entries);
    }
    return status;
}
