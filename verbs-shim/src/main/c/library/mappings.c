/* The calls by which a program gives pages back, or puts others in their place. */
#include "verbena.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/shm.h>

extern void *__curbrk, *__sbrk(intptr_t change);

/* An allocator may get here first, and looking the real function up could call that allocator. */
#define CALL(type, name, number, ...) \
    (hooks_resolved ? NEXT(name)(__VA_ARGS__) : (type)syscall(number, __VA_ARGS__))

static struct pending_unmapping begin_pages(const void *start, size_t length) {
    return begin_unmapping((uintptr_t)start, page_up((uintptr_t)start + length), regions_so_far());
}

static void end_pages(struct pending_unmapping pending, bool lost) {
    end_unmapping(pending, lost ? pending.start : UINTPTR_MAX);
}

/* A key for addresses that have just been mapped is stale, however they came to be free. */
static void *mapped(void *start, size_t length, uint64_t regions) {
    if (start != MAP_FAILED) report_unmapped((uintptr_t)start, page_up((uintptr_t)start + length), regions);
    return start;
}

#define MMAP_HOOK(name)                                                                                \
    HOOK(void *, name, (void *at, size_t length, int protection, int flags, int fd, off_t offset)) {   \
        uint64_t regions = regions_so_far();                                                           \
        struct pending_unmapping pending = flags & MAP_FIXED ? begin_pages(at, length) : NO_UNMAPPING; \
        void *start = CALL(void *, name, SYS_mmap, at, length, protection, flags, fd, offset);         \
        end_pages(pending, start != MAP_FAILED);                                                       \
        return pending.log ? start : mapped(start, length, regions);                                   \
    }

MMAP_HOOK(mmap)
MMAP_HOOK(mmap64)

HOOK(int, munmap, (void *start, size_t length)) {
    struct pending_unmapping pending = begin_pages(start, length);
    int result = CALL(int, munmap, SYS_munmap, start, length);
    end_pages(pending, result == 0);
    return result;
}

HOOK(void *, mremap, (void *old, size_t old_length, size_t length, int flags, ...)) {
    va_list rest;
    va_start(rest, flags);
    void *at = flags & ~MREMAP_MAYMOVE ? va_arg(rest, void *) : NULL;
    va_end(rest);
    uint64_t regions = regions_so_far();
    struct pending_unmapping target = flags & MREMAP_FIXED ? begin_pages(at, length) : NO_UNMAPPING;
    struct pending_unmapping pending = begin_pages(old, old_length);
    void *start = CALL(void *, mremap, SYS_mremap, old, old_length, length, flags, at);
    end_pages(target, start != MAP_FAILED);
    if (start == old) {
        end_unmapping(pending, page_up((uintptr_t)old + length));
        return start;
    }
    end_pages(pending, start != MAP_FAILED);
    return mapped(start, length, regions);
}

/* The mapping stays, and so do its keys, but the daemon must not take its pages to be resident: a copy
 * that waited for a userfaultfd would hold up the hooks of the thread that serves it. */
HOOK(int, madvise, (void *start, size_t length, int advice)) {
    bool discards = advice == MADV_DONTNEED || advice == MADV_REMOVE;
    struct pending_unmapping pending =
        discards ? begin_unmapping((uintptr_t)start, page_up((uintptr_t)start + length), NO_REGIONS) : NO_UNMAPPING;
    int result = CALL(int, madvise, SYS_madvise, start, length, advice);
    end_pages(pending, true);
    return result;
}

/* Nothing but the list of mappings says how long an attached segment is. */
static size_t segment_length(const void *segment) {
    uintptr_t start, end, reached = (uintptr_t)segment, offset;
    int saved = errno;
    FILE *maps = fopen("/proc/self/maps", "re");
    while (maps && fscanf(maps, "%" SCNxPTR "-%" SCNxPTR " %*s %" SCNxPTR "%*[^\n]", &start, &end, &offset) == 3) {
        if (start == reached && offset == start - (uintptr_t)segment) reached = end;
    }
    if (maps) fclose(maps);
    errno = saved;
    return reached - (uintptr_t)segment;
}

HOOK(int, shmdt, (const void *segment)) {
    struct pending_unmapping pending = regions_so_far() ? begin_pages(segment, segment_length(segment)) : NO_UNMAPPING;
    int result = NEXT(shmdt)(segment);
    end_pages(pending, result == 0);
    return result;
}

HOOK(void *, shmat, (int id, const void *at, int flags)) {
    struct shmid_ds segment;
    uint64_t regions = regions_so_far();
    size_t length = regions && shmctl(id, IPC_STAT, &segment) == 0 ? segment.shm_segsz : 0;
    struct pending_unmapping pending = flags & SHM_REMAP ? begin_pages(at, length) : NO_UNMAPPING;
    void *start = NEXT(shmat)(id, at, flags);
    end_pages(pending, start != MAP_FAILED);
    return mapped(start, length, regions);
}

static struct pending_unmapping begin_shrinking(uintptr_t to) {
    return begin_unmapping(page_up(to), page_up((uintptr_t)__curbrk), regions_so_far());
}

HOOK(int, brk, (void *to)) {
    struct pending_unmapping pending = begin_shrinking((uintptr_t)to);
    int result = NEXT(brk)(to);
    end_unmapping(pending, page_up((uintptr_t)__curbrk));
    return result;
}

HOOK(void *, sbrk, (intptr_t change)) {
    struct pending_unmapping pending = change < 0 ? begin_shrinking((uintptr_t)__curbrk + change) : NO_UNMAPPING;
    void *before = hooks_resolved ? NEXT(sbrk)(change) : __sbrk(change);
    end_unmapping(pending, page_up((uintptr_t)__curbrk));
    return before;
}
