/* Withholds the pages that an operation needs. Only root may make the kernel's own accesses wait. */
#include "rig.h"

#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

enum { LENGTH = 20000, SERVED = 0x22, OTHER = 0x33, ADDED = 5 };

static int withhold(struct ibv_mr *mr) {
    int faults = syscall(SYS_userfaultfd, O_NONBLOCK);
    struct uffdio_register range = {.range = {(uintptr_t)mr->addr, BYTES}, .mode = UFFDIO_REGISTER_MODE_MISSING};
    CHECK(ioctl(faults, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) == 0);
    CHECK(ioctl(faults, UFFDIO_REGISTER, &range) == 0 && madvise(mr->addr, BYTES, MADV_DONTNEED) == 0);
    return faults;
}

static void serve(int faults, struct ibv_mr *mr) {
    char *pages = memset(map_memory(PROT_READ | PROT_WRITE), SERVED, BYTES);
    struct uffdio_copy copy = {.dst = (uintptr_t)mr->addr, .src = (uintptr_t)pages, .len = BYTES};
    CHECK(ioctl(faults, UFFDIO_COPY, &copy) == 0 && munmap(pages, BYTES) == 0);
}

/* It takes twice as long as the usual retries last. */
static void check_another_program_works(void) {
    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_MILLIS / 1000);
        struct rig rig = new_rig();
        check_works(&rig);
        outlast_retries(&rig);
        outlast_retries(&rig);
        _exit(0);
    }
    check_succeeds(child);
}

/* In the rig that it returns, `from` was the local memory and `to` the remote. */
static struct rig run_withheld(enum ibv_wr_opcode opcode, bool local) {
    struct rig rig = new_rig();
    struct ibv_mr *withheld = local ? rig.from : rig.to;
        check_works(&rig);
    memset(rig.from->addr, OTHER, BYTES);
    memset(rig.to->addr, OTHER, BYTES);
    int faults = withhold(withheld);
    if (opcode == IBV_WR_SEND) post_receive(rig.b, rig.to, 0);
    if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
        struct ibv_sge old = part_of(rig.from, 8);
        struct ibv_send_wr *bad, wr = {.sg_list = &old, .num_sge = 1, .opcode = opcode,
                                       .send_flags = IBV_SEND_SIGNALED,
                                       .wr.atomic = {(uintptr_t)rig.to->addr, ADDED, 0, rig.to->rkey}};
        CHECK(ibv_post_send(rig.a, &wr, &bad) == 0);
    } else {
        CHECK(post(rig.a, opcode, part_of(rig.from, LENGTH), rig.to, IBV_SEND_SIGNALED) == 0);
    }
    CHECK(is_readable(faults, PATIENCE_MILLIS));
    check_another_program_works();
    CHECK(ibv_poll_cq(rig.cq, 1, &(struct ibv_wc){0}) == 0);
    serve(faults, withheld);
    for (int i = 0; i <= (opcode == IBV_WR_SEND); i++) CHECK(next_completion(rig.cq).status == IBV_WC_SUCCESS);
    return rig;
}

static void check_holds(struct ibv_mr *mr, char head, char rest) {
    CHECK(is_all(mr->addr, LENGTH, head) && is_all((char *)mr->addr + LENGTH, BYTES - LENGTH, rest));
}

static void write_target(void) {
    check_holds(run_withheld(IBV_WR_RDMA_WRITE, false).to, OTHER, SERVED);
}

static void send_target(void) {
    check_holds(run_withheld(IBV_WR_SEND, false).to, OTHER, SERVED);
}

static void local_source(void) {
    check_holds(run_withheld(IBV_WR_RDMA_WRITE, true).to, SERVED, OTHER);
}

static void read_source(void) {
    check_holds(run_withheld(IBV_WR_RDMA_READ, false).from, SERVED, OTHER);
}

static void read_sink(void) {
    check_holds(run_withheld(IBV_WR_RDMA_READ, true).from, OTHER, SERVED);
}

static void check_added_once(struct rig rig, char old) {
    CHECK(is_all(rig.from->addr, 8, old) && *(uint64_t *)rig.to->addr == *(uint64_t *)rig.from->addr + ADDED);
}

static void atomic_target(void) {
    check_added_once(run_withheld(IBV_WR_ATOMIC_FETCH_AND_ADD, false), SERVED);
}

static void atomic_result(void) {
    check_added_once(run_withheld(IBV_WR_ATOMIC_FETCH_AND_ADD, true), OTHER);
}

/* The thread that discards the pages also serves them, so it must not be made to wait for a copy. */
static void discarding_under_a_stream_of_writes(void) {
    struct rig rig = new_rig();
    int faults = withhold(rig.to);
    memset(rig.from->addr, OTHER, BYTES);
    serve(faults, rig.to);
    alarm(2 * PATIENCE_MILLIS / 1000);
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < DEPTH; i++)
            CHECK(post(rig.a, IBV_WR_RDMA_WRITE, part_of(rig.from, BYTES), rig.to, IBV_SEND_SIGNALED) == 0);
        for (int i = 0; i < DEPTH; i++) {
            CHECK(next_completion(rig.cq).status == IBV_WC_SUCCESS);
            CHECK(madvise(rig.to->addr, BYTES, MADV_DONTNEED) == 0);
            serve(faults, rig.to);
        }
    }
}

CASES(CASE(write_target), CASE(send_target), CASE(local_source), CASE(read_source), CASE(read_sink),
      CASE(atomic_target), CASE(atomic_result), CASE(discarding_under_a_stream_of_writes))
