/* Lets a program change its user, or make itself undumpable. Linux then refuses it its own files in
 * /proc, through which the daemon reaches its memory, so those are opened before the change. */
#include "verbena.h"

#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/prctl.h>

enum { MEM = 1 };
enum { NOT_KEPT, FILLING, KEPT };

/* Only one thread fills these, and they count once `keeping` says so. */
static struct descriptor kept[MEMORY_FILES];
static _Atomic int keeping;

bool is_dumpable(void) {
    return syscall(SYS_prctl, PR_GET_DUMPABLE, 0, 0, 0, 0) == 1;
}

static void open_files(int files[MEMORY_FILES]) {
    static const char *const paths[] = {"/proc/self/maps", "/proc/self/mem", "/proc/self/pagemap"};
    for (int i = 0; i < MEMORY_FILES; i++)
        files[i] = syscall(SYS_openat, AT_FDCWD, paths[i], (i == MEM ? O_RDWR : O_RDONLY) | O_CLOEXEC);
}

static void close_kept_files(void) {
    for (int i = 0; keeping == KEPT && i < MEMORY_FILES; i++) {
        if (is_same_file(kept[i].fd, &kept[i])) close_quietly(kept[i].fd);
    }
}

/* A child must not keep its parent's, since it may go on to have fewer rights. */
void forget_memory_files(void) {
    close_kept_files();
    keeping = NOT_KEPT;
}

/* Returns whether this call has opened them. */
static bool keep_memory_files(void) {
    int files[MEMORY_FILES];
    if (!atomic_compare_exchange_strong(&keeping, &(int){NOT_KEPT}, FILLING)) return false;
    open_files(files);
    for (int i = 0; i < MEMORY_FILES; i++) {
        if (files[i] < 0 || !identify(move_to_high_fd(files[i]), &kept[i])) kept[i].fd = -1;
    }
    keeping = KEPT;
    if (files[MEM] < 0) forget_memory_files();
    return files[MEM] >= 0;
}

/* A child of an undumpable process never had the right to open its files, and Linux has no other
 * way to give it. No handler runs meanwhile, so that the time is as short as it can be. */
static void keep_while_briefly_dumpable(void) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    syscall(SYS_prctl, PR_SET_DUMPABLE, 1, 0, 0, 0);
    keep_memory_files();
    syscall(SYS_prctl, PR_SET_DUMPABLE, 0, 0, 0, 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* Gives descriptors of maps, mem and pagemap, for the caller to close. Returns how many of them,
 * from the first on, could be had. */
int open_memory_files(int files[MEMORY_FILES]) {
    if (keeping == KEPT && !is_same_file(kept[MEM].fd, &kept[MEM])) forget_memory_files();
    if (keeping == NOT_KEPT && !is_dumpable() && !keep_memory_files() && errno == EACCES)
        keep_while_briefly_dumpable();
    if (keeping != KEPT) {
        open_files(files);
    } else {
        for (int i = 0; i < MEMORY_FILES; i++)
            files[i] = is_same_file(kept[i].fd, &kept[i]) ? syscall(SYS_fcntl, kept[i].fd, F_DUPFD_CLOEXEC, 0) : -1;
    }
    int count = 0;
    while (count < MEMORY_FILES && files[count] >= 0) count++;
    for (int i = count; i < MEMORY_FILES; i++) close_quietly(files[i]);
    return count;
}

/* Returns whether it has opened the files. A child of vfork may close its parent's, and no more. */
static bool before_change(void) {
    int saved = errno;
    bool opened = false;
    if (is_vfork_child()) {
        close_kept_files();
    } else {
        join_ancestors_daemon();
        opened = keep_memory_files();
    }
    errno = saved;
    return opened;
}

static int after_change(bool opened, int result) {
    int saved = errno;
    if (opened && is_dumpable()) forget_memory_files();
    if (!is_vfork_child()) report_credentials();
    errno = saved;
    return result;
}

#define CREDENTIALS_HOOK(name, parameters, arguments)      \
    HOOK(int, name, parameters) {                          \
        bool opened = before_change();                     \
        return after_change(opened, NEXT(name) arguments); \
    }

#define CREDENTIALS_HOOKS(id)                                                                        \
    CREDENTIALS_HOOK(set##id, (id_t all), (all))                                                     \
    CREDENTIALS_HOOK(sete##id, (id_t effective), (effective))                                        \
    CREDENTIALS_HOOK(setfs##id, (id_t of_files), (of_files))                                         \
    CREDENTIALS_HOOK(setre##id, (id_t real, id_t effective), (real, effective))                      \
    CREDENTIALS_HOOK(setres##id, (id_t real, id_t effective, id_t saved), (real, effective, saved))

CREDENTIALS_HOOKS(uid)
CREDENTIALS_HOOKS(gid)

HOOK(int, prctl, (int option, ...)) {
    unsigned long arguments[4];
    va_list rest;
    va_start(rest, option);
    for (int i = 0; i < 4; i++) arguments[i] = va_arg(rest, unsigned long);
    va_end(rest);
    bool changes = option == PR_SET_DUMPABLE, opened = changes && before_change();
    int result = NEXT(prctl)(option, arguments[0], arguments[1], arguments[2], arguments[3]);
    return changes ? after_change(opened, result) : result;
}
