/* XRC, which the library supplies. */
#include "rig.h"

/* An XRC domain with a receiver and two shared queues, and a sender that is connected to it. */
struct xrc {
    struct rig rig;
    struct ibv_xrcd *domain;
    struct ibv_qp *sender, *receiver;
    struct ibv_srq *queues[2];
    struct ibv_cq *received;
};

static struct ibv_xrcd *open_domain(struct ibv_context *context, int fd, int flags) {
    return ibv_open_xrcd(context, &(struct ibv_xrcd_init_attr){IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS, fd,
                                                               flags});
}

static struct ibv_srq *new_queue(struct ibv_xrcd *domain, struct ibv_pd *pd, struct ibv_cq *cq) {
    struct ibv_srq_init_attr_ex init = {
        .attr = {63, 1}, .srq_type = IBV_SRQT_XRC, .pd = pd, .xrcd = domain, .cq = cq,
        .comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD | IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ};
    struct ibv_srq *srq = ibv_create_srq_ex(pd->context, &init);
    CHECK(srq);
    return srq;
}

static uint32_t number_of(struct ibv_srq *srq) {
    uint32_t number;
    CHECK(ibv_get_srq_num(srq, &number) == 0);
    return number;
}

static void give_receive(struct ibv_srq *srq, struct ibv_mr *mr, uint64_t id) {
    struct ibv_sge all = part_of(mr, BYTES);
    struct ibv_recv_wr *bad, wr = {.wr_id = id, .sg_list = &all, .num_sge = 1};
    CHECK(ibv_post_srq_recv(srq, &wr, &bad) == 0);
}

static struct xrc new_xrc(int fd, uint64_t send_ops) {
    struct xrc xrc = {.rig = new_rig()};
    struct ibv_context *context = xrc.rig.context;
    CHECK(xrc.domain = open_domain(context, fd, O_CREAT));
    CHECK(xrc.received = ibv_create_cq(context, 128, NULL, NULL, 0));
    for (int i = 0; i < 2; i++) xrc.queues[i] = new_queue(xrc.domain, xrc.rig.pd, xrc.received);
    struct ibv_qp_init_attr_ex receiving = {.qp_type = IBV_QPT_XRC_RECV, .comp_mask = IBV_QP_INIT_ATTR_XRCD,
                                            .xrcd = xrc.domain};
    struct ibv_qp_init_attr_ex sending = {
        .qp_type = IBV_QPT_XRC_SEND, .send_cq = xrc.rig.cq, .cap = {63, 0, 1}, .pd = xrc.rig.pd,
        .send_ops_flags = send_ops,
        .comp_mask = IBV_QP_INIT_ATTR_PD | (send_ops ? IBV_QP_INIT_ATTR_SEND_OPS_FLAGS : 0)};
    CHECK(xrc.receiver = ibv_create_qp_ex(context, &receiving));
    CHECK(xrc.sender = ibv_create_qp_ex(context, &sending));
    connect_pair(xrc.sender, xrc.receiver);
    return xrc;
}

static enum ibv_wc_status send_to(struct xrc *xrc, uint32_t queue) {
    struct ibv_sge data = part_of(xrc->rig.from, 5000);
    struct ibv_send_wr *bad, wr = {.sg_list = &data, .num_sge = 1, .opcode = IBV_WR_SEND,
                                   .send_flags = IBV_SEND_SIGNALED, .qp_type.xrc.remote_srqn = queue};
    CHECK(ibv_post_send(xrc->sender, &wr, &bad) == 0);
    return next_completion(xrc->rig.cq).status;
}

static void each_request_of_a_list_reaches_the_queue_that_it_names(void) {
    enum { COUNT = 40 };
    struct xrc xrc = new_xrc(-1, 0);
    struct ibv_sge data = part_of(xrc.rig.from, 100);
    struct ibv_send_wr *bad, list[COUNT + 1];
    for (int i = 0; i <= COUNT; i++) {
        give_receive(xrc.queues[i % 2], xrc.rig.to, i);
        list[i] = (struct ibv_send_wr){.next = i < COUNT ? list + i + 1 : NULL, .sg_list = &data, .num_sge = 1,
                                       .opcode = IBV_WR_SEND_WITH_IMM, .imm_data = i,
                                       .qp_type.xrc.remote_srqn = number_of(xrc.queues[i % 2])};
    }
    list[COUNT].send_flags = IBV_SEND_INLINE;
    list[COUNT].sg_list = &(struct ibv_sge){data.addr, 5000, 0};
    CHECK(ibv_post_send(xrc.sender, list, &bad) == EINVAL && bad == list + COUNT && list[0].send_flags == 0);
    for (unsigned i = 0; i < COUNT; i++) {
        struct ibv_wc wc = next_completion(xrc.received);
        CHECK(wc.status == IBV_WC_SUCCESS && wc.wr_id == i && wc.imm_data == i && wc.qp_num == xrc.receiver->qp_num);
    }
    CHECK(ibv_post_send(xrc.receiver, list, &bad) == EINVAL);
    CHECK(send_to(&xrc, number_of(new_queue(open_domain(xrc.rig.context, -1, O_CREAT), xrc.rig.pd, xrc.received))) ==
          IBV_WC_REM_INV_REQ_ERR);
    CHECK(next_async_event(xrc.rig.context).element.qp == xrc.receiver);
}

static void built_requests_take_the_number_before_or_after_their_data(void) {
    struct xrc xrc = new_xrc(-1, IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD);
    struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(xrc.sender);
    struct ibv_mr *from = xrc.rig.from, *to = xrc.rig.to;
    uint64_t *counter = (uint64_t *)to->addr + 1;
    for (uint64_t round = 0; round < 100; round++) {
        give_receive(xrc.queues[round % 2], to, round);
        ibv_wr_start(qp);
        qp->wr_flags = 0;
        ibv_wr_send(qp);
        ibv_wr_set_inline_data(qp, &round, sizeof round);
        ibv_wr_set_xrc_srqn(qp, number_of(xrc.queues[round % 2]));
        qp->wr_flags = IBV_SEND_SIGNALED;
        ibv_wr_atomic_fetch_add(qp, to->rkey, (uintptr_t)counter, 1);
        ibv_wr_set_xrc_srqn(qp, number_of(xrc.queues[0]));
        ibv_wr_set_sge(qp, from->lkey, (uintptr_t)from->addr, 8);
        CHECK(ibv_wr_complete(qp) == 0);
        CHECK(next_completion(xrc.rig.cq).status == IBV_WC_SUCCESS && *(uint64_t *)from->addr == round);
        CHECK(next_completion(xrc.received).wr_id == round && *(uint64_t *)to->addr == round);
    }
}

static struct ibv_qp *open_receiver(struct ibv_xrcd *domain, uint32_t number) {
    return ibv_open_qp(domain->context, &(struct ibv_qp_open_attr){
        IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE, number, domain, NULL, IBV_QPT_XRC_RECV});
}

static void processes_share_a_domain_and_its_receiver_by_a_file(void) {
    int file = fileno(tmpfile()), numbers[2];
    struct xrc xrc = new_xrc(file, 0);
    CHECK(!open_domain(xrc.rig.context, file, O_CREAT | O_EXCL) && errno == EINVAL);
    CHECK(!open_domain(xrc.rig.context, fileno(tmpfile()), 0) && errno == EAGAIN);
    CHECK(!open_domain(xrc.rig.context, 999, O_CREAT) && errno == EBADF);
    CHECK(!open_receiver(open_domain(xrc.rig.context, -1, O_CREAT), xrc.receiver->qp_num) && errno == EINVAL);
    CHECK(pipe(numbers) == 0);
    pid_t child = fork();
    if (child == 0) {
        struct rig own = new_rig();
        struct ibv_xrcd *domain = open_domain(own.context, file, 0);
        CHECK(domain);
        struct ibv_qp *receiver = open_receiver(domain, xrc.receiver->qp_num);
        struct ibv_qp_attr attr;
        CHECK(receiver && ibv_query_qp(receiver, &attr, IBV_QP_DEST_QPN, &(struct ibv_qp_init_attr){0}) == 0);
        CHECK(attr.dest_qp_num == xrc.sender->qp_num);
        struct ibv_srq *srq = new_queue(domain, own.pd, own.cq);
        give_receive(srq, own.to, 1);
        uint32_t number = number_of(srq);
        CHECK(write(numbers[1], &number, sizeof number) == sizeof number);
        CHECK(next_completion(own.cq).status == IBV_WC_SUCCESS && is_all(own.to->addr, 5000, 42));
        _exit(0);
    }
    close(numbers[1]);
    uint32_t number;
    CHECK(read(numbers[0], &number, sizeof number) == sizeof number);
    CHECK(ibv_close_xrcd(xrc.domain) == EBUSY);
    CHECK(ibv_destroy_qp(xrc.receiver) == 0 && ibv_destroy_srq(xrc.queues[0]) == 0 &&
          ibv_destroy_srq(xrc.queues[1]) == 0);
    CHECK(ibv_close_xrcd(xrc.domain) == 0);
    memset(xrc.rig.from->addr, 42, 5000);
    CHECK(send_to(&xrc, number) == IBV_WC_SUCCESS);
    check_succeeds(child);
    /* The domain ends with the last process that had it. */
    for (struct ibv_xrcd *left; (left = open_domain(xrc.rig.context, file, 0));) CHECK(ibv_close_xrcd(left) == 0);
    CHECK(errno == EAGAIN);
}

CASES(CASE(each_request_of_a_list_reaches_the_queue_that_it_names),
      CASE(built_requests_take_the_number_before_or_after_their_data),
      CASE(processes_share_a_domain_and_its_receiver_by_a_file))
