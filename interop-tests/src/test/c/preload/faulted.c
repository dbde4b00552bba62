/* Shows what `verbena fault` does to a program. */
#include "rig.h"

#include <time.h>

enum { DATAGRAMS = 200, GRH = 40 };

static long millis(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

/* Prints the numbers of the datagrams that arrive, in their order, until the link has been silent for a while. */
static void count_datagrams(void) {
    struct rig rig = new_rig();
    struct ibv_cq *cq = ibv_create_cq(rig.context, 2 * DATAGRAMS, NULL, NULL, 0);
    struct ibv_qp_init_attr init = {.send_cq = cq, .recv_cq = cq, .cap = {DATAGRAMS, 2 * DATAGRAMS, 1, 1, 0}, .qp_type = IBV_QPT_UD};
    struct ibv_qp *from = ibv_create_qp(rig.pd, &init), *to = ibv_create_qp(rig.pd, &init);
    struct ibv_ah_attr path = own_address(rig.context);
    struct ibv_ah *address = ibv_create_ah(rig.pd, &path);
    connect_qp(from, 0);
    connect_qp(to, 0);
    for (int i = 0; i < 2 * DATAGRAMS; i++) post_receive(to, rig.to, 0);
    for (int i = 0; i < DATAGRAMS; i++) {
        struct ibv_send_wr *bad, wr = {.opcode = IBV_WR_SEND_WITH_IMM, .imm_data = i, .wr.ud = {address, to->qp_num, 1}};
        CHECK(ibv_post_send(from, &wr, &bad) == 0);
    }
    for (long last = millis(), patience = PATIENCE_MILLIS; millis() - last < patience;) {
        struct ibv_wc wc;
        if (ibv_poll_cq(cq, 1, &wc) == 0) continue;
        CHECK(wc.status == IBV_WC_SUCCESS && wc.byte_len == GRH);
        printf("%d ", wc.imm_data);
        last = millis();
        patience = 500;
    }
}

static void copy_and_check(struct rig *rig, enum ibv_wr_opcode opcode, int round) {
    unsigned *source = (opcode == IBV_WR_RDMA_READ ? rig->to : rig->from)->addr;
    for (size_t i = 0; i < BYTES / sizeof *source; i++) source[i] = i * 31 + round;
    if (opcode == IBV_WR_SEND) post_receive(rig->b, rig->to, 0);
    CHECK(post(rig->a, opcode, part_of(rig->from, BYTES), rig->to, IBV_SEND_SIGNALED) == 0);
    for (int i = opcode == IBV_WR_SEND ? 2 : 1; i > 0; i--) CHECK(next_completion(rig->cq).status == IBV_WC_SUCCESS);
    CHECK(memcmp(rig->from->addr, rig->to->addr, BYTES) == 0);
}

/* Moves 1.5 MiB in six messages, one at a time, and prints how long that took. */
static void copy(void) {
    static const enum ibv_wr_opcode opcodes[] = {IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ, IBV_WR_SEND};
    struct rig rig = new_rig();
    long start = millis();
    for (int round = 0; round < 6; round++) copy_and_check(&rig, opcodes[round % 3], round);
    printf("%ld ms\n", millis() - start);
}

static enum ibv_port_state port_state(struct rig *rig) {
    struct ibv_port_attr port;
    CHECK(ibv_query_port(rig->context, 1, &port) == 0);
    return port.state;
}

static void lose_port(void) {
    struct rig rig = new_rig();
    puts("ready");
    CHECK(next_async_event(rig.context).event_type == IBV_EVENT_PORT_ERR && port_state(&rig) == IBV_PORT_DOWN);
    CHECK(write_with(&rig, rig.from, rig.to) == IBV_WC_RETRY_EXC_ERR);
    puts("down");
    CHECK(next_async_event(rig.context).event_type == IBV_EVENT_PORT_ACTIVE && port_state(&rig) == IBV_PORT_ACTIVE);
    connect_pair(rig.a, rig.b);
    check_works(&rig);
}

static void lose_queue_pair(void) {
    struct rig rig = new_rig(), other = rig_on(rig.context);
    post_receive(rig.b, rig.to, 9);
    printf("%#x ready\n", rig.b->qp_num);
    struct ibv_async_event event = next_async_event(rig.context);
    CHECK(event.event_type == IBV_EVENT_QP_FATAL && event.element.qp == rig.b);
    struct ibv_wc wc = next_completion(rig.cq);
    CHECK(wc.status == IBV_WC_WR_FLUSH_ERR && wc.wr_id == 9);
    check_works(&other);
}

static void lose_device(void) {
    struct rig rig = new_rig();
    post_receive(rig.b, rig.to, 9);
    puts("ready");
    CHECK(next_async_event(rig.context).event_type == IBV_EVENT_DEVICE_FATAL);
    CHECK(next_completion(rig.cq).status == IBV_WC_WR_FLUSH_ERR);
    CHECK(write_with(&rig, rig.from, rig.to) == IBV_WC_WR_FLUSH_ERR);
    CHECK(!ibv_alloc_pd(rig.context) && errno == EIO);
    move(rig.a, IBV_QPS_ERR);
    take_down(&rig);
    CHECK(ibv_close_device(rig.context) == 0);
    check_new_device_works();
}

static void stand_by(void) {
    struct rig rig = new_rig();
    printf("%#x %d ", rig.a->qp_num, getpid());
    await_test();
    check_works(&rig);
    CHECK(port_state(&rig) == IBV_PORT_ACTIVE && !is_readable(rig.context->async_fd, 0));
}

CASES(CASE(count_datagrams), CASE(copy), CASE(lose_port), CASE(lose_queue_pair), CASE(lose_device), CASE(stand_by))
