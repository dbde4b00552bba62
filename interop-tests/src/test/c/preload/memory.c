/* What holds for memory in another process, and whose objects a program can name. */
#include "rig.h"

#include <sched.h>

static void unmapped_source_fails_locally(void) {
    struct rig rig = new_rig();
    CHECK(munmap(rig.from->addr, BYTES) == 0);
    CHECK(write_with(&rig, rig.from, rig.to) == IBV_WC_LOC_PROT_ERR);
    check_new_device_works();
}

static void unmapped_target_fails_remotely(void) {
    struct rig rig = new_rig();
    CHECK(munmap(rig.to->addr, BYTES) == 0);
    enum ibv_wc_status status = write_with(&rig, rig.from, rig.to);
    CHECK(status == IBV_WC_REM_ACCESS_ERR || status == IBV_WC_REM_OP_ERR);
    CHECK(next_async_event(rig.context).element.qp == rig.b);
    check_new_device_works();
}

static void registration_heeds_the_pages(void) {
    struct rig rig = new_rig();
    char *memory = map_memory(PROT_READ);
    CHECK(!ibv_reg_mr(rig.pd, memory, BYTES, IBV_ACCESS_LOCAL_WRITE) && errno == EFAULT);
    struct ibv_mr *source = ibv_reg_mr(rig.pd, memory, BYTES, IBV_ACCESS_REMOTE_READ);
    CHECK(source && write_with(&rig, source, rig.to) == IBV_WC_SUCCESS);
    CHECK(munmap(memory + BYTES / 2, BYTES / 4) == 0);
    CHECK(!ibv_reg_mr(rig.pd, memory, BYTES, 0) && errno == EFAULT);
    CHECK(!ibv_reg_mr(rig.pd, map_memory(PROT_NONE), BYTES, 0) && errno == EFAULT);
}

static uint64_t compare_and_swap(struct rig *rig, uint64_t compare, uint64_t swap) {
    struct ibv_sge old = part_of(rig->from, 8);
    struct ibv_send_wr *bad, wr = {.sg_list = &old, .num_sge = 1, .opcode = IBV_WR_ATOMIC_CMP_AND_SWP,
                                   .send_flags = IBV_SEND_SIGNALED,
                                   .wr.atomic = {(uintptr_t)rig->to->addr, compare, swap, rig->to->rkey}};
    CHECK(ibv_post_send(rig->a, &wr, &bad) == 0 && next_completion(rig->cq).status == IBV_WC_SUCCESS);
    return *(uint64_t *)rig->from->addr;
}

/* Any write to the page would fail, even of the bytes that it has. */
static void failed_compare_writes_nothing(void) {
    struct rig rig = new_rig();
    struct ibv_device_attr device;
    CHECK(ibv_query_device(rig.context, &device) == 0 && device.atomic_cap == IBV_ATOMIC_HCA);
    CHECK(compare_and_swap(&rig, 0, 5) == 0);
    CHECK(mprotect(rig.to->addr, BYTES, PROT_READ) == 0);
    CHECK(compare_and_swap(&rig, 4, 6) == 5 && *(uint64_t *)rig.to->addr == 5);
}

static void last_byte_of_a_write_lands_last(void) {
    struct rig rig = new_rig();
    char *to = rig.to->addr;
    for (int round = 1; round < 120; round++) {
        uint32_t length = 1 + round * round * 17 % BYTES;
        memset(rig.from->addr, round, length);
        CHECK(post(rig.a, IBV_WR_RDMA_WRITE, part_of(rig.from, length), rig.to, IBV_SEND_SIGNALED) == 0);
        while (__atomic_load_n(&to[length - 1], __ATOMIC_ACQUIRE) != round) sched_yield();
        CHECK(memcmp(to, rig.from->addr, length) == 0);
        CHECK(next_completion(rig.cq).status == IBV_WC_SUCCESS);
    }
}

static void writes_before_a_protected_page_succeed(void) {
    enum { WRITES = 6, GOOD = 3, SIZE = 64, PAGE = 1 << 16 };
    struct rig rig = new_rig();
    char *to = (char *)rig.to->addr + PAGE - GOOD * SIZE;
    CHECK(write_with(&rig, rig.from, rig.to) == IBV_WC_SUCCESS);
    CHECK(mprotect(to + GOOD * SIZE, PAGE, PROT_READ) == 0);
    memset(rig.from->addr, 'w', SIZE);
    struct ibv_sge from = part_of(rig.from, SIZE);
    struct ibv_send_wr *bad, list[WRITES];
    for (int i = 0; i < WRITES; i++)
        list[i] = (struct ibv_send_wr){.next = i + 1 < WRITES ? &list[i + 1] : NULL, .sg_list = &from, .num_sge = 1,
                                       .opcode = IBV_WR_RDMA_WRITE, .send_flags = IBV_SEND_SIGNALED,
                                       .wr.rdma = {(uintptr_t)(to + i * SIZE), rig.to->rkey}};
    CHECK(ibv_post_send(rig.a, list, &bad) == 0);
    for (int i = 0; i < GOOD; i++) CHECK(next_completion(rig.cq).status == IBV_WC_SUCCESS);
    CHECK(next_completion(rig.cq).status == IBV_WC_REM_ACCESS_ERR);
    CHECK(is_all(to, GOOD * SIZE, 'w'));
}

static void handles_of_another_context_name_nothing(void) {
    struct rig rig = new_rig();
    struct ibv_context *other = open_device();
    struct ibv_pd pd = {.context = other, .handle = rig.pd->handle};
    struct ibv_qp qp = {.context = other, .handle = rig.a->handle};
    CHECK(!ibv_reg_mr(&pd, rig.to->addr, BYTES, 0) && errno == ENOENT);
    CHECK(ibv_modify_qp(&qp, &(struct ibv_qp_attr){.qp_state = IBV_QPS_ERR}, IBV_QP_STATE) == ENOENT);
    struct ibv_cq cq = {.context = other, .handle = rig.cq->handle};
    CHECK(ibv_req_notify_cq(&cq, 0) == ENOENT && ibv_dealloc_pd(&pd) == ENOENT);
    CHECK(!ibv_create_cq(other, 1, NULL, rig.channel, 0) && errno == EINVAL);
    check_works(&rig);
}

/* Both domains have the same handle, each in its own context. */
static void keys_of_another_context_open_nothing(void) {
    struct rig rig = new_rig(), other = new_rig();
    memset(rig.from->addr, 1, BYTES);
    CHECK(write_with(&rig, rig.from, other.to) == IBV_WC_REM_ACCESS_ERR && *(char *)other.to->addr == 0);
    CHECK(write_with(&other, rig.from, other.to) == IBV_WC_LOC_PROT_ERR && *(char *)other.to->addr == 0);
}

/* The cases for memory checkers use the heap, since that is what they watch. */
static void received_bytes_are_initialised(void) {
    struct rig rig = new_rig();
    void *block = malloc(BYTES);
    CHECK(ibv_dereg_mr(rig.to) == 0 && (rig.to = ibv_reg_mr(rig.pd, block, BYTES, ALL_RIGHTS)));
    check_works(&rig);
    take_down(&rig);
    CHECK(ibv_close_device(rig.context) == 0);
    free(block);
}

static void read_past_a_received_block(void) {
    struct rig rig = new_rig();
    CHECK(rig.to = ibv_reg_mr(rig.pd, malloc(BYTES), BYTES, ALL_RIGHTS));
    check_works(&rig);
    printf("%d\n", ((char *)rig.to->addr)[BYTES]);
}

CASES(CASE(received_bytes_are_initialised), CASE(read_past_a_received_block),
      CASE(unmapped_source_fails_locally), CASE(unmapped_target_fails_remotely),
      CASE(registration_heeds_the_pages),
      CASE(failed_compare_writes_nothing), CASE(last_byte_of_a_write_lands_last),
      CASE(writes_before_a_protected_page_succeed),
      CASE(handles_of_another_context_name_nothing), CASE(keys_of_another_context_open_nothing))
