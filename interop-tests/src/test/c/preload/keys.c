/* A key reaches the memory that was registered, or nothing. New memory is mapped past the library's
 * hooks, as glibc maps it, so that only the report of the old memory's end can protect it. */
#include "rig.h"

#include <linux/userfaultfd.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/shm.h>
#include <sys/syscall.h>

enum { PAGE = 4096, LARGE = 4 << 20, SENT = 0x5a, FRESH = 0x11, READ_WRITE = PROT_READ | PROT_WRITE };

static struct rig rig;

static void set_up(void) {
    rig = new_rig();
    memset(rig.from->addr, SENT, BYTES);
}

static uint32_t key_for(void *memory, size_t length) {
    struct ibv_mr *mr = ibv_reg_mr(rig.pd, memory, length, ALL_RIGHTS | IBV_ACCESS_MW_BIND);
    CHECK(mr);
    return mr->rkey;
}

static char *page_after(const void *address) {
    return (char *)(((uintptr_t)address + getpagesize()) & -(uintptr_t)getpagesize());
}

/* Touches one page, and mends the connection if that fails. */
static enum ibv_wc_status access_with(enum ibv_wr_opcode opcode, uint32_t key, char *page) {
    struct ibv_mr *local = opcode == IBV_WR_RDMA_READ ? rig.to : rig.from, remote = {.addr = page, .rkey = key};
    CHECK(post(rig.a, opcode, part_of(local, PAGE), &remote, IBV_SEND_SIGNALED) == 0);
    enum ibv_wc_status status = next_completion(rig.cq).status;
    if (status != IBV_WC_SUCCESS) connect_pair(rig.a, rig.b);
    return status;
}

static void check_reaches(uint32_t key, char *page) {
    memset(page, FRESH, PAGE);
    CHECK(access_with(IBV_WR_RDMA_WRITE, key, page) == IBV_WC_SUCCESS && is_all(page, PAGE, SENT));
}

static void check_refused(uint32_t key, char *page) {
    memset(page, FRESH, PAGE);
    memset(rig.to->addr, 0, PAGE);
    CHECK(access_with(IBV_WR_RDMA_WRITE, key, page) == IBV_WC_REM_ACCESS_ERR && is_all(page, PAGE, FRESH));
    CHECK(access_with(IBV_WR_RDMA_READ, key, page) == IBV_WC_REM_ACCESS_ERR && is_all(rig.to->addr, PAGE, 0));
}

/* This fails unless the addresses are free. */
static char *map_unseen(char *at, size_t length) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    CHECK(syscall(SYS_mmap, at, length, READ_WRITE, flags, -1, 0) == (long)at);
    return at;
}

static void check_stale(uint32_t key, char *page) {
    check_refused(key, map_unseen(page, PAGE));
}

static void munmap_of_all(void) {
    set_up();
    char *memory = map_memory(READ_WRITE);
    uint32_t key = key_for(memory, BYTES);
    check_reaches(key, memory);
    CHECK(munmap(memory, BYTES) == 0);
    check_stale(key, memory);
    check_reaches(key_for(memory, PAGE), memory);
    check_refused(key, memory);
}

static void munmap_of_a_part(void) {
    set_up();
    char *memory = map_memory(READ_WRITE), *hole = memory + BYTES / 2;
    uint32_t key = key_for(memory, BYTES);
    CHECK(munmap(hole, BYTES / 4) == 0);
    check_stale(key, hole);
    check_reaches(key, hole - PAGE);
    check_reaches(key, hole + BYTES / 4);
    CHECK(access_with(IBV_WR_RDMA_WRITE, key, hole - 1) == IBV_WC_REM_ACCESS_ERR && *hole == FRESH);
}

static void calls_that_fail(void) {
    set_up();
    char *memory = map_memory(READ_WRITE), *other = map_memory(READ_WRITE);
    uint32_t key = key_for(memory, BYTES);
    CHECK(munmap(memory + 1, PAGE) == -1 && errno == EINVAL);
    CHECK(mmap(memory, BYTES, READ_WRITE, MAP_SHARED | MAP_FIXED, -1, 0) == MAP_FAILED && errno == EBADF);
    CHECK(mremap(other, BYTES, BYTES, MREMAP_FIXED, memory) == MAP_FAILED && errno == EINVAL);
    check_reaches(key, memory);
}

static void mmap_over_it(void) {
    set_up();
    char *memory = map_memory(READ_WRITE);
    uint32_t key = key_for(memory, BYTES);
    CHECK(mmap(memory, BYTES, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == memory);
    check_refused(key, memory);
}

static void mremap_away_and_over(void) {
    set_up();
    char *source = map_memory(READ_WRITE), *target = map_memory(READ_WRITE);
    uint32_t source_key = key_for(source, BYTES), target_key = key_for(target, BYTES);
    CHECK(mremap(source, BYTES, BYTES / 2, 0) == source);
    check_reaches(source_key, source);
    check_stale(source_key, source + BYTES / 2);
    CHECK(mremap(source, BYTES / 2, BYTES / 2, MREMAP_MAYMOVE | MREMAP_FIXED, target) == target);
    check_stale(source_key, source);
    check_refused(target_key, target);
    check_reaches(target_key, target + BYTES / 2);
}

static void shmdt_of_a_segment(void) {
    set_up();
    int id = shmget(IPC_PRIVATE, BYTES, 0600);
    char *memory = shmat(id, NULL, 0);
    CHECK(shmctl(id, IPC_RMID, NULL) == 0 && memory != MAP_FAILED);
    uint32_t key = key_for(memory, BYTES);
    check_reaches(key, memory);
    CHECK(shmdt(memory) == 0);
    check_stale(key, memory);
    check_stale(key, memory + BYTES - getpagesize());
}

static void sbrk_downwards(void) {
    set_up();
    char *page = page_after(sbrk(BYTES)), *end = sbrk(0);
    uint32_t key = key_for(page, PAGE);
    CHECK(sbrk(-BYTES) == end && sbrk(BYTES) == end - BYTES);
    check_refused(key, page);
}

static void free_of_a_large_block(void) {
    set_up();
    char *block = malloc(LARGE), *page = page_after(block);
    uint32_t key = key_for(block, LARGE);
    check_reaches(key, page);
    free(block);
    check_stale(key, page);
}

static void realloc_that_shrinks_and_then_moves(void) {
    set_up();
    char *block = malloc(LARGE), *head = page_after(block), *tail = page_after(block + LARGE / 2);
    uintptr_t was = (uintptr_t)block;
    uint32_t key = key_for(block, LARGE);
    CHECK((uintptr_t)(block = realloc(block, LARGE / 4)) == was);
    check_reaches(key, head);
    check_stale(key, tail); /* The new page is in the way of the block's growth. */
    CHECK((block = realloc(block, LARGE)) && (uintptr_t)block != was);
    check_stale(key, head);
}

/* The block comes from the top of the calling thread's heap, twice. */
static void *shrink_heap(void *by_hand) {
    CHECK(mallopt(M_MMAP_THRESHOLD, 2 * LARGE) && mallopt(M_TRIM_THRESHOLD, by_hand ? 8 * LARGE : BYTES));
    char *volatile spare = malloc(BYTES), *volatile fence = malloc(BYTES);
    free(spare); /* Small blocks go here, and not above the large one. */
    char *block = malloc(LARGE), *page = page_after(block + LARGE / 2);
    uint32_t key = key_for(block, LARGE);
    check_reaches(key, page);
    free(block);
    if (by_hand) CHECK(malloc_trim(0) == 1);
    unsigned char resident = 0;
    CHECK(mincore(page, PAGE, &resident) == -1 || !(resident & 1));
    char *next = malloc(LARGE);
    CHECK(fence && next < page && page + PAGE < next + LARGE);
    check_refused(key, page);
    return next;
}

static void main_heap_that_shrinks(void) {
    set_up();
    shrink_heap(NULL);
}

static void malloc_trim_of_the_main_heap(void) {
    set_up();
    shrink_heap(&rig);
}

static void arena_of_a_thread_that_shrinks(void) {
    set_up();
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, shrink_heap, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void window_on_an_unmapped_region(void) {
    set_up();
    char *memory = map_memory(READ_WRITE);
    struct ibv_mr *mr = ibv_reg_mr(rig.pd, memory, BYTES, ALL_RIGHTS | IBV_ACCESS_MW_BIND);
    struct ibv_mw *window = ibv_alloc_mw(rig.pd, IBV_MW_TYPE_1);
    struct ibv_mw_bind bind = {
        .send_flags = IBV_SEND_SIGNALED,
        .bind_info = {mr, (uintptr_t)memory, BYTES, IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ}};
    CHECK(mr && window && ibv_bind_mw(rig.b, window, &bind) == 0);
    CHECK(next_completion(rig.cq).status == IBV_WC_SUCCESS);
    check_reaches(window->rkey, memory);
    CHECK(munmap(memory, BYTES) == 0);
    check_stale(window->rkey, memory);
}

/* Registration caches count on this. */
static void small_block_that_keeps_its_pages(void) {
    set_up();
    char *block = malloc(8 * PAGE), *volatile fence = malloc(8 * PAGE);
    uintptr_t was = (uintptr_t)block;
    uint32_t key = key_for(block, 8 * PAGE);
    free(block);
    CHECK(fence && (uintptr_t)(block = malloc(8 * PAGE)) == was);
    check_reaches(key, block);
}

static void munmap_in_a_child(void) {
    set_up();
    char *memory = map_memory(READ_WRITE);
    uint32_t key = key_for(memory, BYTES);
    for (int with_handlers = 0; with_handlers < 2; with_handlers++) {
        pid_t child = with_handlers ? fork() : syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
        if (child == 0) _exit(munmap(memory, BYTES));
        check_succeeds(child);
        check_reaches(key, memory);
    }
}

/* Several times as many as the library's log holds. */
static void unmap_often(void) {
    for (int i = 0; i < 1000; i++) CHECK(munmap(map_memory(READ_WRITE), BYTES) == 0);
}

static void many_munmaps_with_no_traffic(void) {
    set_up();
    char *kept = map_memory(READ_WRITE), *lost = map_memory(READ_WRITE);
    uint32_t kept_key = key_for(kept, BYTES), lost_key = key_for(lost, BYTES);
    CHECK(munmap(lost, BYTES) == 0);
    map_unseen(lost, BYTES);
    unmap_often();
    check_refused(lost_key, lost);
    check_reaches(kept_key, kept);
}

static void *unmap(void *memory) {
    CHECK(munmap(memory, BYTES) == 0);
    return NULL;
}

/* With a monitor like libfabric's, a munmap returns only when another thread has read its event. */
static void munmap_that_waits_for_another_thread(void) {
    set_up();
    char *memory = map_memory(READ_WRITE);
    uint32_t key = key_for(memory, BYTES);
    int monitor = syscall(SYS_userfaultfd, O_NONBLOCK | UFFD_USER_MODE_ONLY);
    struct uffdio_register range = {.range = {(uintptr_t)memory, BYTES}, .mode = UFFDIO_REGISTER_MODE_MISSING};
    CHECK(ioctl(monitor, UFFDIO_API, &(struct uffdio_api){UFFD_API, UFFD_FEATURE_EVENT_UNMAP, 0}) == 0);
    CHECK(ioctl(monitor, UFFDIO_REGISTER, &range) == 0);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, unmap, memory) == 0 && is_readable(monitor, PATIENCE_MILLIS));
    map_unseen(memory, BYTES);
    alarm(PATIENCE_MILLIS / 1000);
    unmap_often();
    struct uffd_msg event;
    CHECK(read(monitor, &event, sizeof event) == sizeof event && pthread_join(thread, NULL) == 0);
    check_refused(key, memory);
}

static void *replace_once_written(void *memory) {
    while (*(volatile char *)memory != SENT) sched_yield();
    CHECK(munmap(memory, BYTES) == 0);
    return map_unseen(memory, BYTES);
}

static void remapping_under_a_stream_of_writes(void) {
    set_up();
    for (int round = 0; round < 100; round++) {
        struct ibv_mr *target = new_region(rig.pd);
        char *memory = target->addr;
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, replace_once_written, memory) == 0);
        int outstanding = 0;
        for (bool refused = false; !refused || outstanding > 0; outstanding--) {
            for (; !refused && outstanding < 4; outstanding++)
                CHECK(post(rig.a, IBV_WR_RDMA_WRITE, part_of(rig.from, BYTES), target, IBV_SEND_SIGNALED) == 0);
            enum ibv_wc_status status = next_completion(rig.cq).status;
            CHECK(refused || status == IBV_WC_SUCCESS || status == IBV_WC_REM_ACCESS_ERR);
            refused |= status != IBV_WC_SUCCESS;
        }
        CHECK(pthread_join(thread, NULL) == 0 && is_all(memory, BYTES, 0));
        CHECK(ibv_dereg_mr(target) == 0 && munmap(memory, BYTES) == 0);
        connect_pair(rig.a, rig.b);
    }
}

CASES(CASE(munmap_of_all), CASE(munmap_of_a_part), CASE(calls_that_fail), CASE(mmap_over_it),
      CASE(mremap_away_and_over), CASE(shmdt_of_a_segment), CASE(sbrk_downwards), CASE(free_of_a_large_block),
      CASE(realloc_that_shrinks_and_then_moves), CASE(main_heap_that_shrinks), CASE(malloc_trim_of_the_main_heap),
      CASE(arena_of_a_thread_that_shrinks), CASE(window_on_an_unmapped_region),
      CASE(small_block_that_keeps_its_pages), CASE(munmap_in_a_child), CASE(many_munmaps_with_no_traffic),
      CASE(munmap_that_waits_for_another_thread), CASE(remapping_under_a_stream_of_writes))
