/* Completion channels, asynchronous events, and the queues that raise them. */
#include "rig.h"

static void send_one(struct rig *rig, int flags) {
    CHECK(post(rig->a, IBV_WR_SEND, part_of(rig->from, 8), NULL, flags) == 0);
}

static void take_notice(struct rig *rig) {
    struct ibv_cq *cq;
    void *cq_context;
    CHECK(is_readable(rig->channel->fd, PATIENCE_MILLIS));
    CHECK(ibv_get_cq_event(rig->channel, &cq, &cq_context) == 0 && cq == rig->cq);
    ibv_ack_cq_events(cq, 1);
}

/* A command is answered only after whatever the daemon was doing. */
static bool has_notice(struct rig *rig) {
    CHECK(ibv_dealloc_pd(ibv_alloc_pd(rig->context)) == 0);
    return is_readable(rig->channel->fd, 0);
}

static void channel_gives_one_notice_for_each_arming(void) {
    struct rig rig = new_rig();
    struct ibv_cq *cq;
    void *cq_context;
    check_works(&rig);
    /* The daemon looks for an arming just after it has written a completion. */
    CHECK(!has_notice(&rig) && ibv_req_notify_cq(rig.cq, 0) == 0 && !has_notice(&rig));
    check_works(&rig);
    take_notice(&rig);
    check_works(&rig);
    CHECK(!has_notice(&rig) && fcntl(rig.channel->fd, F_SETFL, O_NONBLOCK) == 0);
    CHECK(ibv_get_cq_event(rig.channel, &cq, &cq_context) == -1 && errno == EAGAIN);
}

static void solicited_only_waits_for_a_solicited_message(void) {
    struct rig rig = new_rig();
    CHECK(ibv_req_notify_cq(rig.cq, 1) == 0);
    check_works(&rig);
    CHECK(!has_notice(&rig));
    post_receive(rig.b, rig.to, 1);
    send_one(&rig, IBV_SEND_SOLICITED);
    take_notice(&rig);
}

static void solicited_only_does_not_narrow_an_earlier_arming(void) {
    struct rig rig = new_rig();
    CHECK(ibv_req_notify_cq(rig.cq, 0) == 0 && ibv_req_notify_cq(rig.cq, 1) == 0);
    check_works(&rig);
    take_notice(&rig);
    CHECK(ibv_req_notify_cq(rig.cq, 1) == 0);
    check_works(&rig);
    CHECK(!has_notice(&rig));
}

/* A queue pair that is moved to ERROR has flushed its receive by the time that the verb returns. */
static void arming_after_an_empty_poll_notices_what_came_between(void) {
    struct rig rig = new_rig();
    struct ibv_wc wc;
    post_receive(rig.a, rig.to, 1);
    post_receive(rig.b, rig.to, 2);
    CHECK(ibv_poll_cq(rig.cq, 1, &wc) == 0);
    move(rig.a, IBV_QPS_ERR);
    CHECK(!has_notice(&rig) && ibv_req_notify_cq(rig.cq, 1) == 0);
    take_notice(&rig);
    /* A program that arms and then polls gets no second notice for the same completions. */
    move(rig.b, IBV_QPS_ERR);
    CHECK(ibv_req_notify_cq(rig.cq, 0) == 0 && !has_notice(&rig));
}

static void solicited_only_passes_over_a_plain_completion_that_came_between(void) {
    struct rig rig = new_rig();
    CHECK(ibv_poll_cq(rig.cq, 1, &(struct ibv_wc){0}) == 0);
    post_receive(rig.b, rig.to, 1);
    *(char *)rig.from->addr = 1;
    send_one(&rig, 0);
    while (!*(volatile char *)rig.to->addr) CHECK(!has_notice(&rig));
    CHECK(!has_notice(&rig) && ibv_req_notify_cq(rig.cq, 1) == 0 && !has_notice(&rig));
    CHECK(ibv_req_notify_cq(rig.cq, 0) == 0);
    take_notice(&rig);
}

static void destroying_a_queue_takes_back_its_unread_notices(void) {
    struct rig rig = new_rig();
    CHECK(ibv_req_notify_cq(rig.cq, 0) == 0);
    check_works(&rig);
    CHECK(has_notice(&rig));
    CHECK(ibv_destroy_qp(rig.a) == 0 && ibv_destroy_qp(rig.b) == 0 && ibv_destroy_cq(rig.cq) == 0);
    CHECK(!has_notice(&rig));
}

static struct ibv_srq *share_receives(struct rig *rig, uint32_t depth) {
    struct ibv_srq *srq = ibv_create_srq(rig->pd, &(struct ibv_srq_init_attr){.attr = {depth, 1, 0}});
    CHECK(srq);
    rig->b = new_qp(rig, IBV_QPT_RC, srq);
    connect_pair(rig->a, rig->b);
    return srq;
}

static void receive(struct rig *rig, uint64_t id) {
    send_one(rig, 0);
    struct ibv_wc wc = next_completion(rig->cq);
    CHECK(wc.status == IBV_WC_SUCCESS && wc.wr_id == id);
}

static void shared_queue_reports_its_limit_once(void) {
    struct rig rig = new_rig();
    struct ibv_srq *srq = share_receives(&rig, 7);
    struct ibv_srq_attr attr = {.srq_limit = 3};
    for (int id = 0; id < 4; id++) post_receive(rig.b, rig.to, id);
    CHECK(ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT) == 0);
    receive(&rig, 0);
    CHECK(!is_readable(rig.context->async_fd, 0));
    receive(&rig, 1);
    struct ibv_async_event event = next_async_event(rig.context);
    CHECK(event.event_type == IBV_EVENT_SRQ_LIMIT_REACHED && event.element.srq == srq);
    receive(&rig, 2);
    CHECK(!is_readable(rig.context->async_fd, 0));
    CHECK(ibv_query_srq(srq, &attr) == 0 && attr.srq_limit == 0);
    move(rig.b, IBV_QPS_ERR);
    event = next_async_event(rig.context);
    CHECK(event.event_type == IBV_EVENT_QP_LAST_WQE_REACHED && event.element.qp == rig.b);
}

static void shared_queue_keeps_its_receives_when_resized(void) {
    struct rig rig = new_rig();
    struct ibv_srq *srq = share_receives(&rig, 3);
    for (int id = 0; id < 3; id++) post_receive(rig.b, rig.to, id);
    receive(&rig, 0);
    post_receive(rig.b, rig.to, 3);
    CHECK(ibv_modify_srq(srq, &(struct ibv_srq_attr){.max_wr = 100}, IBV_SRQ_MAX_WR) == 0);
    for (int id = 4; id < 10; id++) post_receive(rig.b, rig.to, id);
    for (int id = 1; id < 10; id++) receive(&rig, id);
}

static void receives_posted_in_error_are_flushed(void) {
    struct rig rig = new_rig();
    post_receive(rig.b, rig.to, 0);
    move(rig.b, IBV_QPS_ERR);
    for (uint64_t id = 0; id < 4; id++) {
        struct ibv_wc wc = next_completion(rig.cq);
        CHECK(wc.status == IBV_WC_WR_FLUSH_ERR && wc.wr_id == id);
        post_receive(rig.b, rig.to, id + 1);
    }
}

static void overrun_is_an_event(void) {
    struct rig rig = new_rig();
    CHECK(ibv_resize_cq(rig.cq, 1) == 0);
    for (int id = 0; id <= rig.cq->cqe; id++) post_receive(rig.b, rig.to, id);
    move(rig.b, IBV_QPS_ERR);
    struct ibv_async_event event = next_async_event(rig.context);
    CHECK(event.event_type == IBV_EVENT_CQ_ERR && event.element.cq == rig.cq);
}

static struct rig *completes_in_yield;

/* Stands in for libc's, which the library calls when a poll finds nothing. */
int sched_yield(void) {
    struct rig *rig = completes_in_yield;
    completes_in_yield = NULL;
    if (rig) {
        CHECK(post(rig->a, IBV_WR_RDMA_WRITE, part_of(rig->from, 8), rig->to, IBV_SEND_SIGNALED) == 0);
        CHECK(is_readable(rig->channel->fd, PATIENCE_MILLIS));
    }
    return 0;
}

static void poll_returns_what_came_while_it_gave_way(void) {
    struct rig rig = new_rig();
    CHECK(ibv_req_notify_cq(rig.cq, 0) == 0);
    completes_in_yield = &rig;
    CHECK(ibv_poll_cq(rig.cq, 1, &(struct ibv_wc){0}) == 1);
}

CASES(CASE(poll_returns_what_came_while_it_gave_way),
      CASE(channel_gives_one_notice_for_each_arming),
      CASE(solicited_only_waits_for_a_solicited_message),
      CASE(solicited_only_does_not_narrow_an_earlier_arming),
      CASE(arming_after_an_empty_poll_notices_what_came_between),
      CASE(solicited_only_passes_over_a_plain_completion_that_came_between),
      CASE(destroying_a_queue_takes_back_its_unread_notices),
      CASE(shared_queue_reports_its_limit_once), CASE(shared_queue_keeps_its_receives_when_resized),
      CASE(receives_posted_in_error_are_flushed), CASE(overrun_is_an_event))
