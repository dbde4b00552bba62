/* Tells the daemon which addresses lose their pages. A card would keep the old pages, but the daemon
 * knows only addresses. Nothing here allocates or takes a lock, since allocators call it. */
#include "verbena.h"

#include <sched.h>
#include <sys/mman.h>
#include <time.h>

enum { YIELDS = 64, PAUSE_NANOS = 100000 };

/* It points into a page that every kind of fork wipes, since a child's memory is not its parent's. */
static struct unmap_log *_Atomic *_Atomic current;

static void *map(size_t bytes, int flags, int fd) {
    return (void *)syscall(SYS_mmap, NULL, bytes, PROT_READ | PROT_WRITE, flags, fd, 0);
}

void open_unmap_log(int fd) {
    if (!current) {
        void *page = map(sizeof *current, MAP_PRIVATE | MAP_ANONYMOUS, -1);
        if (page == MAP_FAILED) return;
        syscall(SYS_madvise, page, sizeof *current, MADV_WIPEONFORK);
        identify_allocator();
        current = page;
    }
    struct unmap_log *log = map(sizeof *log, MAP_SHARED, fd);
    *current = log == MAP_FAILED ? NULL : log;
}

/* The log stays mapped, since another thread may be writing to it. */
void close_unmap_log(void) {
    if (current) *current = NULL;
}

static struct unmap_log *log_in_use(void) {
    struct unmap_log *log = current ? *current : NULL;
    return log && log->live ? log : NULL;
}

/* Returns NO_REGIONS if there is nothing to report on. */
uint64_t regions_so_far(void) {
    struct unmap_log *log = log_in_use();
    return log ? log->registered : NO_REGIONS;
}

uintptr_t page_up(uintptr_t address) {
    return (address + getpagesize() - 1) & -(uintptr_t)getpagesize();
}

/* Returns false if there is no daemon to wait for. */
static bool wait_for_daemon(int round) {
    if (round < YIELDS) return sched_yield() == 0;
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = PAUSE_NANOS}, NULL);
    if (wake_daemon()) return true;
    close_unmap_log();
    return false;
}

static struct unmapping *begin(struct unmap_log *log, uintptr_t start, uintptr_t end, uint64_t regions) {
    uint64_t ticket = log->tickets++;
    if (ticket - log->consumed == MAX_UNMAPPINGS / 2) wake_daemon();
    for (int round = 0; ticket - log->consumed >= MAX_UNMAPPINGS; round++) {
        if (!wait_for_daemon(round)) return NULL;
    }
    struct unmapping *entry = &log->entries[ticket % MAX_UNMAPPINGS];
    entry->start = start;
    entry->end = end;
    entry->regions = regions;
    entry->state = ticket * UNMAPPING_PHASES + UNMAPPING_BEGUN;
    /* A copy that began before the entry did has not seen it. */
    uint64_t copies = log->copies;
    for (int round = 0; copies % 2 && log->copies == copies && wait_for_daemon(round); round++) {}
    return entry;
}

/* From its return on, the daemon leaves the range alone. */
struct unmapping *begin_unmapping(uintptr_t start, uintptr_t end, uint64_t regions) {
    int saved = errno;
    struct unmap_log *log = log_in_use();
    struct unmapping *entry = log && start < end ? begin(log, start, end, regions) : NULL;
    errno = saved;
    return entry;
}

/* The range has kept its pages before `lost_from`, which may be beyond its end. */
void end_unmapping(struct unmapping *entry, uintptr_t lost_from) {
    if (!entry) return;
    entry->start = lost_from;
    entry->state += UNMAPPING_DONE - UNMAPPING_BEGUN;
}

void report_unmapped(uintptr_t start, uintptr_t end, uint64_t regions) {
    end_unmapping(begin_unmapping(start, end, regions), start);
}
