/* Plays a part in the tests of the command and of the daemon's life, which judge what it prints. */
#include "rig.h"

#include <rdma/rdma_cma.h>
#include <sys/prctl.h>

static void work(void) {
    check_new_device_works();
}

/* The argument is the name to take. */
static void hold(void) {
    if (argument) prctl(PR_SET_NAME, argument, 0, 0, 0);
    struct rig rig = new_rig();
    check_works(&rig);
    printf("queue pair %u\n", rig.a->qp_num);
    await_test();
    check_works(&rig);
}

static void hold_many(void) {
    struct rig rig = new_rig();
    struct rdma_cm_id *id;
    for (int i = 0; i < 1000; i++) new_qp(&rig, IBV_QPT_UD, NULL);
    CHECK(rdma_create_id(NULL, &id, NULL, RDMA_PS_TCP) == 0 && rdma_listen(id, 1) == 0);
    await_test();
}

static void lose_the_daemon(void) {
    struct rig rig = new_rig();
    struct rdma_event_channel *channel = rdma_create_event_channel();
    struct ibv_async_event event;
    struct rdma_cm_event *cm_event;
    struct ibv_cq *cq;
    struct ibv_wc wc;
    void *cq_context;
    puts("ready");
    puts(ibv_get_async_event(rig.context, &event) == 0 ? ibv_event_type_str(event.event_type) : "no event");
    CHECK(ibv_get_cq_event(rig.channel, &cq, &cq_context) == -1);
    CHECK(rdma_get_cm_event(channel, &cm_event) == -1 && errno == EIO);
    int count;
    while ((count = ibv_poll_cq(rig.cq, 1, &wc)) == 0) {}
    CHECK(count < 0 && !ibv_alloc_pd(rig.context) && errno == EIO);
    CHECK(post(rig.a, IBV_WR_SEND, part_of(rig.from, 8), NULL, 0) != 0);
    while (getchar() != EOF) {}
    check_new_device_works();
}

/* Makes each of three mistakes several times. */
static void err(void) {
    struct rig rig = new_rig();
    for (int round = 0; round < 3; round++) {
        CHECK(!ibv_create_cq(rig.context, 1 << (24 + round), NULL, NULL, 0) && errno == EINVAL);
        CHECK(ibv_dealloc_pd(rig.pd) == EBUSY);
    }
    for (int round = 0; round < 2; round++) {
        connect_pair(rig.a, rig.b);
        move(rig.b, IBV_QPS_RESET);
        CHECK(write_with(&rig, rig.from, rig.to) == IBV_WC_RETRY_EXC_ERR);
    }
}

static void be_refused(void) {
    struct rig rig = new_rig();
    CHECK(!ibv_reg_mr(rig.pd, rig.to->addr, 4096, IBV_ACCESS_REMOTE_WRITE) && errno == EINVAL);
    struct ibv_pd *pd = ibv_alloc_pd(rig.context);
    new_region(pd);
    CHECK(ibv_dealloc_pd(pd) == EBUSY);
}

CASES(CASE(work), CASE(be_refused), CASE(hold), CASE(hold_many), CASE(lose_the_daemon), CASE(err))
