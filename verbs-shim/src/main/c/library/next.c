/* Finds the functions that the hooks stand in front of. */
#include "verbena.h"

/* The linker gathers every use of NEXT between these. */
extern struct next __start_verbena_next[] __attribute__((visibility("hidden")));
extern struct next __stop_verbena_next[] __attribute__((visibility("hidden")));

_Atomic bool hooks_resolved;

/* A hook calls resolve itself only if another library's constructor runs before resolve_all. */
void *resolve(struct next *next) {
    const char *name = next->unresolved;
    if (name) {
        int saved = errno;
        next->function = dlsym(RTLD_NEXT, name);
        next->unresolved = NULL;
        if (!next->function) dlerror();
        errno = saved;
    }
    return next->function;
}

/* A later dlsym could come in a signal handler, and would wipe what dlerror() had to say. */
__attribute__((constructor)) static void resolve_all(void) {
    for (struct next *next = __start_verbena_next; next < __stop_verbena_next; next++) resolve(next);
    hooks_resolved = true;
}
