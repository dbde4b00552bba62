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
static bool wait_for_daemon(struct unmap_log *log, int round) {
    if (*current != log) return false; /* The connection is now another daemon's, or closed. */
    if (round < YIELDS) return sched_yield() == 0;
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = PAUSE_NANOS}, NULL);
    if (wake_daemon()) return true;
    close_unmap_log();
    return false;
}

static void append(struct pending_unmapping range, int phase) {
    struct unmap_log *log = range.log;
    uint64_t ticket = log->tickets++;
    if (ticket - log->consumed == MAX_UNMAPPINGS / 2) wake_daemon();
    for (int round = 0; ticket - log->consumed >= MAX_UNMAPPINGS; round++) {
        if (!wait_for_daemon(log, round)) return;
    }
    struct unmapping *entry = &log->entries[ticket % MAX_UNMAPPINGS];
    entry->start = range.start;
    entry->end = range.end;
    entry->regions = range.regions;
    entry->state = ticket * UNMAPPING_PHASES + phase;
    if (phase == UNMAPPING_DONE) return;
    /* A copy that began before the entry did has not seen it. */
    uint64_t copies = log->copies;
    for (int round = 0; copies % 2 && log->copies == copies && wait_for_daemon(log, round); round++) {}
}

static struct pending_unmapping announce(struct pending_unmapping range, int phase) {
    int saved = errno;
    if (range.log) append(range, phase);
    errno = saved;
    return range;
}

static struct pending_unmapping range_of(uintptr_t start, uintptr_t end, uint64_t regions) {
    return (struct pending_unmapping){start < end ? log_in_use() : NULL, start, end, regions};
}

/* From its return on, the daemon leaves the range alone. */
struct pending_unmapping begin_unmapping(uintptr_t start, uintptr_t end, uint64_t regions) {
    return announce(range_of(start, end, regions), UNMAPPING_BEGUN);
}

/* The range has kept its pages before `lost_from`, which may be beyond its end. */
void end_unmapping(struct pending_unmapping pending, uintptr_t lost_from) {
    pending.start = lost_from;
    announce(pending, UNMAPPING_DONE);
}

void report_unmapped(uintptr_t start, uintptr_t end, uint64_t regions) {
    announce(range_of(start, end, regions), UNMAPPING_REPORTED);
}
