/* Supplies the verbs on regions that rxe's provider lacks, and does the part of a registration that
 * only the program's own process can. */
#include "verbena.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

#include "abi.h"
#include "commands.h"

#ifndef MADV_POPULATE_READ
enum { MADV_POPULATE_READ = 22, MADV_POPULATE_WRITE = 23 };
#endif

/* Faults pages in, so that the program's own thread waits for them. Returns whether all have the right. */
bool populate_pages(uint64_t start, uint64_t length, bool write) {
    uintptr_t first = start & -(uintptr_t)getpagesize();
    return start + length >= start &&
           syscall(SYS_madvise, first, start + length - first, write ? MADV_POPULATE_WRITE : MADV_POPULATE_READ) == 0;
}

/* Closing an O_PATH descriptor, unlike any other, leaves the process its locks on the file. */
static int open_if_inode(const char *path, uint64_t inode) {
    struct descriptor opened;
    int fd = syscall(SYS_openat, AT_FDCWD, path, O_PATH | O_CLOEXEC);
    if (fd >= 0 && identify(fd, &opened) && opened.inode == inode) return fd;
    close_quietly(fd);
    return -1;
}

/* Opens the one file that a range is a shared mapping of. Returns -1 if there is none, or it has no name. */
int open_mapped_file(uint64_t start, uint64_t length) {
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps) return -1;
    char *line = NULL, *path = NULL, rights[5];
    size_t room;
    uint64_t next = start, from, to, inode = 0;
    int name_at;
    while (next - start < length && getline(&line, &room, maps) > 0 &&
           sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %*s %*s %" SCNu64 " %n", &from, &to, rights, &inode,
                  &name_at) == 4) {
        if (to <= next) continue;
        char *name = line + name_at;
        name[strcspn(name, "\n")] = 0;
        if (from > next || rights[3] != 's' || (path ? strcmp(path, name) != 0 : !(path = strdup(name)))) break;
        next = to;
    }
    int fd = path && next - start >= length ? open_if_inode(path, inode) : -1;
    fclose(maps);
    free(line);
    free(path);
    return fd;
}

/* Each entry is checked by the daemon and faulted in here, so even advice without FLUSH waits for its pages. */
static int advise_mr(struct pd *pd, uint32_t advice, uint32_t flags, struct sge *list, uint32_t count) {
    if (advice > ADVICE_NO_FAULT) return errno = EOPNOTSUPP;
    if (flags & ~ADVISE_FLUSH || count == 0) return errno = EINVAL;
    for (struct sge *entry = list; entry < list + count; entry++) {
        struct advise_resp found;
        struct advise_command command = {(uintptr_t)&found, entry->addr, entry->length, entry->lkey, pd->handle,
                                         advice};
        int error = send_command(pd->context, SHIM_ADVISE_MR, &command, sizeof command, sizeof found, -1);
        if (error) return error;
        bool missing = advice != ADVICE_NO_FAULT && !populate_pages(found.start, entry->length, advice == ADVICE_WRITE);
        /* A kernel before Linux 5.14 cannot populate even nothing, and its pages come on demand. */
        if (missing && flags & ADVISE_FLUSH && populate_pages(0, 0, false)) return errno = EFAULT;
    }
    return 0;
}

static int fork_range(const char *verb, void *start, size_t length) {
    int (*mark)(void *, size_t) = in_libibverbs(verb);
    return mark ? mark(start, length) : 0;
}

/* libibverbs keeps this verb's entry to itself. It checks the arguments, and then finds no provider for it. */
HOOK(int, ibv_rereg_mr, (struct mr *mr, int flags, struct pd *pd, void *addr, size_t length, int access)) {
    __auto_type real = VERB(ibv_rereg_mr);
    int outcome = real ? real(mr, flags, pd, addr, length, access) : REREG_ERR_CMD;
    if (outcome != REREG_ERR_CMD || !file_at(mr->context->cmd_fd)) return outcome;
    if (flags & REREG_PD && (!pd || pd->context != mr->context)) return errno = EINVAL, REREG_ERR_INPUT;
    bool moves = flags & REREG_TRANSLATION;
    if (moves && fork_range("ibv_dontfork_range", addr, length)) return REREG_ERR_DONT_FORK_NEW;
    uintptr_t start = (uintptr_t)(moves ? addr : mr->addr);
    length = moves ? length : mr->length;
    uint32_t keys[2];
    struct rereg_mr_command command = {(uintptr_t)keys, mr->handle, flags, start, length, start,
                                       flags & REREG_PD ? pd->handle : 0, access};
    bool may_persist = flags & REREG_ACCESS ? access & ACCESS_FLUSH_PERSISTENT : moves;
    int file = may_persist ? open_mapped_file(start, length) : -1;
    int error = send_command(mr->context, UVERBS_REREG_MR, &command, sizeof command, sizeof keys, file);
    close_quietly(file);
    if (moves) fork_range("ibv_dofork_range", error ? addr : mr->addr, error ? length : mr->length);
    if (error) return errno = error, REREG_ERR_CMD;
    *mr = (struct mr){mr->context, flags & REREG_PD ? pd : mr->pd, (void *)start, length, mr->handle, keys[0], keys[1]};
    if (length != SIZE_MAX) mark_initialised(start, length);
    return 0;
}

void supply_advice(struct extended_context *extended) {
    extended->advise_mr = advise_mr;
}
