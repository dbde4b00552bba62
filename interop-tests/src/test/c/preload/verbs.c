/* What verbs answer in the corners that ordinary programs seldom reach. */
#include "rig.h"

static struct ibv_qp_ex *new_qp_ex(struct rig *rig, uint32_t *most_inline) {
    struct ibv_qp_init_attr_ex init = {
        .send_cq = rig->cq, .recv_cq = rig->cq, .cap = {DEPTH, DEPTH, 2, 2, *most_inline},
        .qp_type = IBV_QPT_RC, .pd = rig->pd, .send_ops_flags = IBV_QP_EX_WITH_SEND,
        .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS};
    CHECK(rig->a = ibv_create_qp_ex(rig->context, &init));
    connect_pair(rig->a, rig->b);
    *most_inline = init.cap.max_inline_data;
    return ibv_qp_to_qp_ex(rig->a);
}

/* Sends so many bytes of text in three parts, one of them empty. Returns an errno. */
static int send_inline(struct ibv_qp_ex *qp, char *text, size_t length) {
    struct ibv_data_buf parts[] = {{text, length / 3}, {NULL, 0}, {text + length / 3, length - length / 3}};
    ibv_wr_start(qp);
    qp->wr_flags = 0;
    ibv_wr_send(qp);
    ibv_wr_set_inline_data_list(qp, 3, parts);
    return ibv_wr_complete(qp);
}

static void inline_list_is_sent_whole_or_refused(void) {
    struct rig rig = new_rig();
    char *text = rig.from->addr;
    for (int i = 0; i < BYTES; i++) text[i] = i % 251 + 1;
    for (uint32_t asked = 64; asked <= 1024; asked *= 16) {
        uint32_t most = asked;
        struct ibv_qp_ex *qp = new_qp_ex(&rig, &most);
        CHECK(send_inline(qp, text, most + 1) == ENOSPC);
        CHECK(send_inline(qp, text, BYTES) == ENOSPC);
        uint32_t lengths[] = {0, 10, most};
        for (int i = 0; i < 3; i++) {
            post_receive(rig.b, rig.to, 0);
            CHECK(send_inline(qp, ++text, lengths[i]) == 0);
            struct ibv_wc wc = next_completion(rig.cq);
            CHECK(wc.status == IBV_WC_SUCCESS && wc.byte_len == lengths[i]);
            CHECK(memcmp(text, rig.to->addr, lengths[i]) == 0);
        }
    }
}

/* Before rdma-core 64 the provider takes each entry to be as long as the first. */
static void gather_list_has_the_length_of_its_entries(void) {
    struct rig rig = new_rig();
    struct ibv_qp_ex *qp = new_qp_ex(&rig, &(uint32_t){0});
    post_receive(rig.b, rig.to, 0);
    ibv_wr_start(qp);
    qp->wr_flags = 0;
    ibv_wr_send(qp);
    ibv_wr_set_sge_list(qp, 2, (struct ibv_sge[]){part_of(rig.from, 3), part_of(rig.from, 40)});
    CHECK(ibv_wr_complete(qp) == 0);
    CHECK(next_completion(rig.cq).byte_len == 43);
}

static void inline_read_is_a_protection_error(void) {
    struct rig rig = new_rig();
    CHECK(post(rig.a, IBV_WR_RDMA_READ, part_of(rig.from, 8), rig.to, IBV_SEND_INLINE) == 0);
    CHECK(next_completion(rig.cq).status == IBV_WC_LOC_PROT_ERR);
}

/* Only the READ is signalled, as when UCX orders one rail's puts before another's. */
static void ucxs_placeholder_read_completes_after_earlier_writes(void) {
    struct rig rig = new_rig();
    struct ibv_mr placeholder = {.rkey = 0xff};
    for (char round = 1; round <= 100; round++) {
        memset(rig.from->addr, round, BYTES);
        CHECK(post(rig.a, IBV_WR_RDMA_WRITE, part_of(rig.from, BYTES), rig.to, 0) == 0);
        CHECK(post(rig.a, IBV_WR_RDMA_READ, part_of(rig.from, 8), &placeholder, IBV_SEND_SIGNALED) == 0);
        struct ibv_wc wc = next_completion(rig.cq);
        CHECK(wc.status == IBV_WC_SUCCESS && wc.opcode == IBV_WC_RDMA_READ && wc.byte_len == 0);
        CHECK(is_all(rig.to->addr, BYTES, round));
    }
    placeholder.addr = rig.to->addr;
    CHECK(post(rig.a, IBV_WR_RDMA_READ, part_of(rig.from, 8), &placeholder, 0) == 0);
    CHECK(next_completion(rig.cq).status == IBV_WC_REM_ACCESS_ERR);
}

static void post_bind(struct ibv_qp *qp, struct ibv_mw *mw, struct ibv_mr *mr, size_t length, int flags) {
    struct ibv_send_wr *bad, wr = {
        .opcode = IBV_WR_BIND_MW, .send_flags = flags,
        .bind_mw = {mw, ibv_inc_rkey(mw->rkey), {mr, (uintptr_t)mr->addr, length, IBV_ACCESS_REMOTE_WRITE}}};
    CHECK(ibv_post_send(qp, &wr, &bad) == 0);
    mw->rkey = wr.bind_mw.rkey;
}

static void bind_after_a_failed_one_is_flushed_until_reconnected(void) {
    struct rig rig = new_rig();
    struct ibv_mr *mr = ibv_reg_mr(rig.pd, rig.to->addr, 4096, ALL_RIGHTS | IBV_ACCESS_MW_BIND);
    for (enum ibv_qp_type type = IBV_QPT_RC; type <= IBV_QPT_UC; type++) {
        struct ibv_mw *mw = ibv_alloc_mw(rig.pd, IBV_MW_TYPE_2);
        struct ibv_qp *a = new_qp(&rig, type, NULL), *b = new_qp(&rig, type, NULL);
        connect_pair(a, b);
        post_bind(a, mw, mr, 4097, 0);
        post_bind(a, mw, mr, 4096, 0);
        CHECK(next_completion(rig.cq).status == IBV_WC_MW_BIND_ERR);
        CHECK(next_completion(rig.cq).status == IBV_WC_WR_FLUSH_ERR);
        post_bind(a, mw, mr, 4096, 0);
        CHECK(next_completion(rig.cq).status == IBV_WC_WR_FLUSH_ERR);
        connect_pair(a, b);
        post_bind(a, mw, mr, 4096, IBV_SEND_SIGNALED);
        CHECK(next_completion(rig.cq).status == IBV_WC_SUCCESS);
    }
}

static void completions_have_rxes_flags(void) {
    struct rig rig = new_rig();
    post_receive(rig.b, rig.to, 0);
    CHECK(post(rig.a, IBV_WR_RDMA_WRITE_WITH_IMM, part_of(rig.from, 8), rig.to, IBV_SEND_SIGNALED) == 0);
    CHECK(next_completion(rig.cq).wc_flags == (IBV_WC_GRH | IBV_WC_WITH_IMM));
    CHECK(next_completion(rig.cq).wc_flags == IBV_WC_WITH_IMM);
    CHECK(post(rig.a, IBV_WR_RDMA_WRITE, part_of(rig.from, 8), rig.to, IBV_SEND_SIGNALED) == 0);
    CHECK(next_completion(rig.cq).wc_flags == 0);
}

static struct ibv_qp_attr query(struct ibv_qp *qp) {
    struct ibv_qp_attr attr;
    int mask = IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_RQ_PSN | IBV_QP_AV;
    CHECK(ibv_query_qp(qp, &attr, mask, &(struct ibv_qp_init_attr){0}) == 0);
    return attr;
}

/* The message has five packets. */
static void query_gives_the_present_psns_and_the_routes_hop_limit(void) {
    struct rig rig = new_rig();
    for (int type = IBV_QPT_RC; type <= IBV_QPT_UC; type++) {
        connect_pair(rig.a = new_qp(&rig, type, NULL), rig.b = new_qp(&rig, type, NULL));
        check_works(&rig);
        CHECK(query(rig.a).sq_psn == 5 && query(rig.a).rq_psn == 0);
        CHECK(query(rig.b).sq_psn == 0 && query(rig.b).rq_psn == 5);
        CHECK(query(rig.a).ah_attr.grh.hop_limit == 64);
        move(rig.a, IBV_QPS_RESET);
        CHECK(query(rig.a).sq_psn == 0);
    }
}

static void datagram_above_the_mtu_is_dropped_with_no_error(void) {
    struct rig rig = new_rig();
    struct ibv_qp *qp = new_qp(&rig, IBV_QPT_UD, NULL);
    struct ibv_ah_attr path = own_address(rig.context);
    struct ibv_sge message = part_of(rig.from, 4097);
    struct ibv_send_wr *bad, wr = {.sg_list = &message, .num_sge = 1, .opcode = IBV_WR_SEND,
                                   .send_flags = IBV_SEND_SIGNALED,
                                   .wr.ud = {ibv_create_ah(rig.pd, &path), qp->qp_num, 1}};
    connect_qp(qp, 0);
    post_receive(qp, rig.to, 0);
    CHECK(ibv_post_send(qp, &wr, &bad) == 0);
    struct ibv_wc wc = next_completion(rig.cq);
    CHECK(wc.status == IBV_WC_SUCCESS && wc.opcode == IBV_WC_SEND && query(qp).qp_state == IBV_QPS_RTS);

    message.length = 8;
    wr.send_flags = 0;
    CHECK(ibv_post_send(qp, &wr, &bad) == 0);
    wc = next_completion(rig.cq);
    CHECK(wc.byte_len == sizeof(struct ibv_grh) + 8);
    CHECK(wc.sl == 2); /* On RoCEv2 this is the IP version. */
}

static void library_answers_as_on_a_kernel(void) {
    CHECK(ibv_is_fork_initialized() == IBV_FORK_UNNEEDED);
    struct rig rig = new_rig();
    struct ibv_gid_entry entry;
    CHECK(ibv_get_device_index(rig.context->device) == 0);
    CHECK(ibv_query_gid(rig.context, 1, 7, &entry.gid) == 0 && is_all(&entry.gid, sizeof entry.gid, 0));
    CHECK(ibv_query_gid_ex(rig.context, 1, 7, &entry, 0) == ENODATA);
    CHECK(!ibv_import_device(dup(rig.context->cmd_fd)) && errno == EOPNOTSUPP);
    CHECK(!ibv_import_device(rig.context->async_fd) && errno == EINVAL);
    CHECK(!ibv_reg_mr(rig.pd, rig.to->addr, 0, 0) && errno == EINVAL);
    check_works(&rig);
}

static void parent_domain_shares_protection_and_holds_its_parts(void) {
    struct rig rig = new_rig();
    struct ibv_pd *base = rig.pd;
    struct ibv_td *td = ibv_alloc_td(rig.context, &(struct ibv_td_init_attr){0});
    CHECK(td && (rig.pd = ibv_alloc_parent_domain(rig.context,
                                                  &(struct ibv_parent_domain_init_attr){.pd = base, .td = td})));
    CHECK(!ibv_alloc_parent_domain(rig.context, &(struct ibv_parent_domain_init_attr){.pd = rig.pd}) &&
          errno == EINVAL);
    CHECK(ibv_destroy_qp(rig.a) == 0 && ibv_dereg_mr(rig.to) == 0);
    rig.a = new_qp(&rig, IBV_QPT_RC, NULL);
    rig.to = new_region(rig.pd);
    connect_pair(rig.a, rig.b);
    check_works(&rig);
    CHECK(ibv_dealloc_td(td) == EBUSY && ibv_dealloc_pd(rig.pd) == EBUSY);
    struct ibv_pd *left = ibv_alloc_parent_domain(rig.context, &(struct ibv_parent_domain_init_attr){.pd = base});
    take_down(&rig);
    CHECK(left && ibv_dealloc_td(td) == 0 && ibv_dealloc_pd(base) == EBUSY);
    CHECK(ibv_close_device(rig.context) == 0);
    check_new_device_works();
}

static void reset_removes_only_that_queue_pairs_completions(void) {
    struct rig rig = new_rig();
    struct ibv_wc wc;
    for (int round = 0; round < 20; round++) {
        for (int id = 0; id < 6; id++) post_receive(id < 3 ? rig.a : rig.b, rig.to, id);
        move(rig.a, IBV_QPS_ERR);
        move(rig.b, IBV_QPS_ERR);
        move(round % 2 ? rig.a : rig.b, IBV_QPS_RESET);
        for (unsigned id = 0; id < 3; id++) CHECK(next_completion(rig.cq).wr_id == id + round % 2 * 3);
        CHECK(ibv_poll_cq(rig.cq, 1, &wc) == 0);
        connect_pair(rig.a, rig.b);
    }
}

static uint64_t nanos_of(struct timespec time) {
    return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

/* The device's clock, and then the wall clock. */
static void read_clocks(struct ibv_context *context, uint64_t into[2]) {
    struct ibv_values_ex values = {.comp_mask = IBV_VALUES_MASK_RAW_CLOCK};
    struct timespec wall;
    CHECK(ibv_query_rt_values_ex(context, &values) == 0 && clock_gettime(CLOCK_REALTIME, &wall) == 0);
    into[0] = nanos_of(values.raw_clock);
    into[1] = nanos_of(wall);
}

static void timestamps_lie_between_the_post_and_the_poll(void) {
    struct rig rig = new_rig();
    struct ibv_device_attr_ex device;
    CHECK(ibv_query_device_ex(rig.context, NULL, &device) == 0 && device.hca_core_clock == 1000000);
    struct ibv_cq_ex *cq = ibv_create_cq_ex(rig.context, &(struct ibv_cq_init_attr_ex){
        .cqe = 3, .wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP | IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK});
    CHECK(cq);
    rig.cq = ibv_cq_ex_to_cq(cq);
    rig.a = new_qp(&rig, IBV_QPT_RC, NULL);
    connect_pair(rig.a, rig.b);
    for (int round = 0; round < 10; round++) {
        uint64_t before[2], after[2];
        read_clocks(rig.context, before);
        CHECK(post(rig.a, IBV_WR_RDMA_WRITE, part_of(rig.from, 8), rig.to, IBV_SEND_SIGNALED) == 0);
        while (ibv_start_poll(cq, &(struct ibv_poll_cq_attr){0}) == ENOENT) {}
        read_clocks(rig.context, after);
        uint64_t stamps[] = {ibv_wc_read_completion_ts(cq), ibv_wc_read_completion_wallclock_ns(cq)};
        for (int i = 0; i < 2; i++) CHECK(before[i] <= stamps[i] && stamps[i] <= after[i]);
        CHECK(ibv_next_poll(cq) == ENOENT);
        ibv_end_poll(cq);
        CHECK(ibv_start_poll(cq, &(struct ibv_poll_cq_attr){0}) == ENOENT);
    }
}

CASES(CASE(reset_removes_only_that_queue_pairs_completions),
      CASE(parent_domain_shares_protection_and_holds_its_parts), CASE(timestamps_lie_between_the_post_and_the_poll),
      CASE(inline_list_is_sent_whole_or_refused), CASE(gather_list_has_the_length_of_its_entries),
      CASE(inline_read_is_a_protection_error), CASE(query_gives_the_present_psns_and_the_routes_hop_limit),
      CASE(datagram_above_the_mtu_is_dropped_with_no_error), CASE(library_answers_as_on_a_kernel),
      CASE(ucxs_placeholder_read_completes_after_earlier_writes),
      CASE(bind_after_a_failed_one_is_flushed_until_reconnected),
      CASE(completions_have_rxes_flags))
