/* glibc's allocator gives pages back by calls that no preload sees, so these hooks work out what it
 * has done. A block that is freed and keeps its pages keeps its keys, as on a card: the registration
 * caches of UCX and libfabric count on that. Other allocators go through the hooks of mappings.c. */
#include "verbena.h"

#include <gnu/libc-version.h>
#include <sys/uio.h>

extern void *__curbrk;

/* These two words come before each block, and the low bits of the size are flags. */
struct chunk {
    size_t before, size;
};

enum { PREVIOUS_IN_USE = 1, OWN_MAPPING = 2, THREAD_ARENA = 4, FLAGS = 7 };

/* A thread's arena is a chain of aligned heaps, each of which starts like this. */
struct heap {
    void *arena;
    struct heap *previous;
    size_t size;
};

enum { HEAP_BYTES = 64 << 20, HEAP_HEADER_BYTES = 64, TRIM_BYTES = 64 << 10, MOST_HEAPS = 16 };

static bool is_glibc, heaps_are_aligned;

/* Looking the real function up may free something. That block leaks, and only at start-up. */
static void (*next_free(void))(void *);

void identify_allocator(void) {
    Dl_info allocator, libc;
    const char *tunables = getenv("GLIBC_TUNABLES");
    is_glibc = dladdr(next_free(), &allocator) && dladdr(gnu_get_libc_version(), &libc) &&
               allocator.dli_fbase == libc.dli_fbase;
    heaps_are_aligned = !tunables || !strstr(tunables, "hugetlb");
}

/* How far the allocator's memory reached, before a call that may give some back. */
struct extent {
    uint64_t regions;
    uintptr_t program_break;
    struct pending_unmapping own_mapping;
    int heap_count;
    struct {
        struct heap *heap;
        size_t size;
        bool first;
    } heaps[MOST_HEAPS];
};

/* Any heap but an arena's first may be unmapped at any time, so looking at it takes a system call.
 * That is spent only on a block that is large, or that may leave its heap empty. */
static void measure_heaps(struct extent *extent, struct chunk *chunk) {
    struct heap *heap = (struct heap *)((uintptr_t)chunk & -(uintptr_t)HEAP_BYTES);
    uintptr_t free_from = (uintptr_t)chunk - (chunk->size & PREVIOUS_IN_USE ? 0 : chunk->before);
    bool may_empty = free_from - (uintptr_t)heap <= HEAP_HEADER_BYTES;
    if (heap->previous && !may_empty && chunk->size < TRIM_BYTES) return;
    for (; heap && extent->heap_count < (may_empty ? MOST_HEAPS : 1); heap = heap->previous) {
        extent->heaps[extent->heap_count].heap = heap;
        extent->heaps[extent->heap_count].first = !heap->previous;
        extent->heaps[extent->heap_count++].size = heap->size;
    }
}

static void measure(struct extent *extent, void *block, uint64_t regions) {
    extent->regions = regions;
    extent->program_break = (uintptr_t)__curbrk;
    extent->own_mapping = NO_UNMAPPING;
    extent->heap_count = 0;
    if (!block) return;
    struct chunk *chunk = (struct chunk *)block - 1;
    if (chunk->size & OWN_MAPPING) {
        extent->own_mapping = begin_unmapping((uintptr_t)chunk - chunk->before,
                                              (uintptr_t)chunk + (chunk->size & ~FLAGS), regions);
    } else if (chunk->size & THREAD_ARENA && heaps_are_aligned) {
        measure_heaps(extent, chunk);
    }
}

/* Returns 0 for a heap that is gone, and `before` if the kernel will not say. */
static size_t size_of_heap(struct heap *heap, size_t before) {
    int saved = errno;
    size_t size = before;
    struct iovec to = {&size, sizeof size}, from = {&heap->size, sizeof size};
    if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) < 0 && errno == EFAULT) size = 0;
    errno = saved;
    return size;
}

/* Nothing foretells a trim, so it is reported afterwards. If another thread has grown the heap again
 * by then, it is as if there had been no trim, which no program can count on. */
static void report_shrinking(const struct extent *extent, uintptr_t own_mapping_lost_from) {
    end_unmapping(extent->own_mapping, own_mapping_lost_from);
    if ((uintptr_t)__curbrk < extent->program_break)
        report_unmapped(page_up((uintptr_t)__curbrk), page_up(extent->program_break), extent->regions);
    for (int i = 0; i < extent->heap_count; i++) {
        struct heap *heap = extent->heaps[i].heap;
        size_t before = extent->heaps[i].size, size = extent->heaps[i].first ? heap->size : size_of_heap(heap, before);
        if (size < before) report_unmapped((uintptr_t)heap + size, (uintptr_t)heap + before, extent->regions);
    }
}

HOOK(void, free, (void *block)) {
    uint64_t regions = block && is_glibc ? regions_so_far() : NO_REGIONS;
    if (regions == NO_REGIONS) {
        void (*real)(void *) = next_free();
        if (real) real(block);
        return;
    }
    struct extent extent;
    measure(&extent, block, regions);
    next_free()(block);
    report_shrinking(&extent, extent.own_mapping.start);
}

static void (*next_free(void))(void *) {
    static void (*_Atomic real)(void *);
    static atomic_flag looking = ATOMIC_FLAG_INIT;
    if (!real && !atomic_flag_test_and_set(&looking)) real = NEXT(free);
    return real;
}

HOOK(void *, realloc, (void *block, size_t size)) {
    uint64_t regions = block && is_glibc ? regions_so_far() : NO_REGIONS;
    if (regions == NO_REGIONS) return NEXT(realloc)(block, size);
    struct extent extent;
    measure(&extent, block, regions);
    uintptr_t lost_from = extent.own_mapping.start;
    void *moved = NEXT(realloc)(block, size);
    if (moved == block) {
        struct chunk *chunk = (struct chunk *)moved - 1;
        lost_from = (uintptr_t)chunk + (chunk->size & ~FLAGS);
    } else if (!moved && size > 0) {
        lost_from = UINTPTR_MAX;
    }
    report_shrinking(&extent, lost_from);
    return moved;
}

HOOK(int, malloc_trim, (size_t pad)) {
    struct extent extent;
    measure(&extent, NULL, regions_so_far());
    int result = NEXT(malloc_trim)(pad);
    report_shrinking(&extent, 0);
    return result;
}
