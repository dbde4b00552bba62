/* Programs that work on a card only by luck, for `verbena run --strict`, and correct ones that look like them. */
#include "rig.h"

#include <rdma/rdma_cma.h>

static void finish(struct rig *rig) {
    take_down(rig);
    CHECK(ibv_close_device(rig->context) == 0);
}

static void await_success(struct ibv_cq *cq) {
    CHECK(next_completion(cq).status == IBV_WC_SUCCESS);
}

static void lkey_as_rkey(void) {
    struct rig rig = new_rig();
    struct ibv_mr offered = *rig.to;
    offered.rkey = offered.lkey;
    CHECK(write_with(&rig, rig.from, &offered) == IBV_WC_SUCCESS);
    finish(&rig);
}

static void rkey_as_lkey(void) {
    struct rig rig = new_rig();
    struct ibv_mr own = *rig.to;
    own.lkey = own.rkey;
    post_receive(rig.b, &own, 1);
    CHECK(post(rig.a, IBV_WR_SEND, part_of(rig.from, 100), NULL, 0) == 0);
    await_success(rig.cq);
    finish(&rig);
}

static void change_at_once(void) {
    struct rig rig = new_rig();
    post_receive(rig.b, rig.to, 1);
    CHECK(post(rig.a, IBV_WR_SEND, part_of(rig.from, 5000), NULL, IBV_SEND_SIGNALED) == 0);
    ((char *)rig.from->addr)[4999]++;
    for (int i = 0; i < 2; i++) await_success(rig.cq);
    finish(&rig);
}

/* The completion is there already, so on this run no harm is done. */
static void change_late(void) {
    struct rig rig = new_rig();
    CHECK(ibv_req_notify_cq(rig.cq, 0) == 0);
    CHECK(post(rig.a, IBV_WR_RDMA_WRITE, part_of(rig.from, 100), rig.to, IBV_SEND_SIGNALED) == 0);
    CHECK(is_readable(rig.channel->fd, PATIENCE_MILLIS));
    ++*(char *)rig.from->addr;
    await_success(rig.cq);
    finish(&rig);
}

/* Gives the rig a completion queue that is far smaller than its work queues. */
static struct rig rig_with_small_cq(void) {
    struct rig rig = new_rig();
    CHECK(ibv_resize_cq(rig.cq, 4) == 0);
    return rig;
}

/* The ring has room for 7, as a card's would. */
static void too_many_sends(void) {
    struct rig rig = rig_with_small_cq();
    for (int i = 0; i < 6; i++) CHECK(post(rig.a, IBV_WR_RDMA_WRITE, part_of(rig.from, 8), rig.to, IBV_SEND_SIGNALED) == 0);
    for (int i = 0; i < 6; i++) await_success(rig.cq);
    finish(&rig);
}

static void too_many_receives(void) {
    struct rig rig = rig_with_small_cq();
    for (int i = 0; i < 10; i++) post_receive(rig.b, rig.to, i);
    check_works(&rig);
    finish(&rig);
}

static void write_to_unmapped(void) {
    struct rig rig = new_rig();
    CHECK(munmap(rig.to->addr, BYTES) == 0);
    write_with(&rig, rig.from, rig.to);
    finish(&rig);
}

static void send_from_unmapped(void) {
    struct rig rig = new_rig();
    CHECK(munmap(rig.from->addr, BYTES) == 0);
    write_with(&rig, rig.from, rig.to);
    finish(&rig);
}

static void send_nothing(void) {
    struct rig rig = new_rig();
    finish(&rig);
}

static void free_nothing(void) {
    struct rig rig = new_rig();
    struct rdma_cm_id *id;
    CHECK(rdma_create_id(rdma_create_event_channel(), &id, NULL, RDMA_PS_TCP) == 0);
    check_works(&rig);
}

/* Each step here has the look of one of the mistakes above. */
static void be_correct(void) {
    struct rig rig = rig_with_small_cq();
    char *from = rig.from->addr;
    /* Deep work queues share a small completion queue, and a buffer is reused after its completion. There are
     * enough rounds for the checks to pause and resume. */
    for (int i = 0; i < 4500; i++) check_works(&rig);
    /* Inline data is copied by the post. */
    CHECK(post(rig.a, IBV_WR_RDMA_WRITE, part_of(rig.from, 8), rig.to, IBV_SEND_SIGNALED | IBV_SEND_INLINE) == 0);
    ++*from;
    await_success(rig.cq);
    finish(&rig);
}

static void reuse_correctly(void) {
    struct rig rig = rig_with_small_cq();
    char *from = rig.from->addr;
    /* A later request's completion frees the buffer of an unsignalled one. */
    CHECK(post(rig.a, IBV_WR_RDMA_WRITE, part_of(rig.from, 8), rig.to, 0) == 0);
    CHECK(write_with(&rig, rig.from, rig.to) == IBV_WC_SUCCESS);
    ++*from;
    /* So does word that the message has arrived. */
    post_receive(rig.b, rig.to, 1);
    CHECK(post(rig.a, IBV_WR_SEND, part_of(rig.from, 8), NULL, 0) == 0);
    await_success(rig.cq);
    ++*from;
    /* The device's own write to a send buffer is no change by the program. */
    ++*(char *)rig.to->addr;
    CHECK(post(rig.a, IBV_WR_RDMA_WRITE, part_of(rig.from, 8), rig.from, 0) == 0);
    CHECK(post(rig.a, IBV_WR_RDMA_READ, part_of(rig.from, 8), rig.to, IBV_SEND_SIGNALED) == 0);
    await_success(rig.cq);
    /* A registration cache unmaps first, and deregisters later. */
    CHECK(munmap(rig.to->addr, BYTES) == 0);
    finish(&rig);
}

CASES(CASE(lkey_as_rkey), CASE(rkey_as_lkey), CASE(change_at_once), CASE(change_late), CASE(too_many_sends),
      CASE(too_many_receives), CASE(write_to_unmapped), CASE(send_from_unmapped), CASE(send_nothing),
      CASE(free_nothing), CASE(be_correct), CASE(reuse_correctly))
