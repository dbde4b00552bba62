/* The software ConnectX, through libmlx5's direct verbs. */
#include "card.h"

enum { QUERY_HCA_CAP = 0x100, QUERY_ADAPTER = 0x101, CREATE_CQ = 0x400, BAD_OP = 2, BAD_PARAM = 3 };

/* A rig whose first queue pair, and whose completion queue, are driven by hand. */
struct card {
    struct rig rig;
    struct send_queue sends;
    struct completion_queue completions;
};

static struct card new_card(void) {
    struct card card = {.rig = new_rig()};
    card.sends = send_queue_of(card.rig.a);
    card.completions = completion_queue_of(card.rig.cq);
    return card;
}

static void check_completes(struct card *card, struct wqe *wqe) {
    uint16_t index = card->sends.posted;
    post_wqe(&card->sends, wqe);
    struct mlx5_cqe64 cqe = next_cqe(&card->completions);
    CHECK(cqe.op_own >> 4 == MLX5_CQE_REQ && be16toh(cqe.wqe_counter) == index);
    CHECK(be32toh(cqe.sop_drop_qpn) == ((be32toh(wqe->control.opmod_idx_opcode) & 0xff) << 24 | card->rig.a->qp_num));
}

/* Sizes of 1 to 16 blocks start at every place in the ring, and the counter passes 65535. */
static void wqes_of_several_blocks_wrap_round_the_ring(void) {
    struct card card = new_card();
    char *from = card.rig.from->addr, *to = card.rig.to->addr;
    for (int i = 0; i < BYTES; i++) from[i] = i % 251;
    for (uint32_t round = 0; round < 8000; round++) {
        uint32_t header = 1 + round * 37 % 950, payload = 1 + round * 13 % 5000;
        struct wqe wqe = new_wqe(&card.sends, MLX5_OPCODE_RDMA_WRITE, 0);
        add_remote(&wqe, card.rig.to, 0);
        add_inline(&wqe, round, header);
        add_pointer(&wqe, card.rig.from, round, payload);
        check_completes(&card, &wqe);
        CHECK(is_all(to, header, round) && memcmp(to + header, from + round, payload) == 0);
    }
}

static void doorbells_that_overwrite_each_other_are_all_served(void) {
    enum { COUNT = 50 };
    struct card card = new_card();
    struct send_queue queues[COUNT];
    for (int i = 0; i < COUNT; i++) {
        queues[i] = send_queue_of(new_qp(&card.rig, IBV_QPT_RC, NULL));
        queues[i].ring.bf.reg = queues[0].ring.bf.reg;
        connect_qp(queues[i].qp, queues[i].qp->qp_num);
    }
    /* By now the daemon sleeps, and nothing but a store will tell it. */
    CHECK(!is_readable(card.rig.channel->fd, 200));
    for (int round = 0; round < 100; round++) {
        for (int i = 0; i < COUNT; i++) {
            struct wqe wqe = new_wqe(&queues[i], MLX5_OPCODE_NOP, 0);
            post_wqe(&queues[i], &wqe);
        }
        for (int i = 0; i < COUNT; i++) CHECK(next_cqe(&card.completions).op_own >> 4 == MLX5_CQE_REQ);
    }
}

static void run_masked(struct card *card, uint8_t opcode, int width, const void *operands, size_t size) {
    struct wqe wqe = new_wqe(&card->sends, opcode, width == 4 ? 8 : 9);
    add_remote(&wqe, card->rig.to, 0);
    memcpy(append(&wqe, size), operands, size);
    add_pointer(&wqe, card->rig.from, 0, width);
    check_completes(card, &wqe);
}

/* An old value of 4 bytes comes big-endian, and one of 8 in the host's order. */
static void masked_atomics_are_wqes(void) {
    struct card card = new_card();
    uint64_t *word = card.rig.to->addr, *old = card.rig.from->addr;
    *word = 0x11223344556677ff;
    uint32_t add[] = {htobe32(0x0101), htobe32(0x80)};
    run_masked(&card, MLX5_OPCODE_ATOMIC_MASKED_FA, 4, add, sizeof add);
    CHECK(*word == 0x1122334455667800 && *old == htobe32(0x556677ff));
    uint32_t narrow[] = {htobe32(0xaaaaaaaa), htobe32(0x7800), htobe32(0xff0000), htobe32(0xff00)};
    run_masked(&card, MLX5_OPCODE_ATOMIC_MASKED_CS, 4, narrow, sizeof narrow);
    CHECK(*word == 0x1122334455aa7800);
    uint64_t wide[] = {0, htobe64(0x11ULL << 56), htobe64(0xffULL << 32), htobe64(0xffULL << 56)};
    run_masked(&card, MLX5_OPCODE_ATOMIC_MASKED_CS, 8, wide, sizeof wide);
    CHECK(*word == 0x1122330055aa7800 && *old == 0x1122334455aa7800);
}

/* The argument names the field to spoil. The program then aborts, as many do, and calls no verb first. */
static void malformed_wqe(void) {
    struct card card = new_card();
    struct wqe wqe = new_wqe(&card.sends, MLX5_OPCODE_NOP, 0);
    check_completes(&card, &wqe);
    wqe = new_wqe(&card.sends, strcmp(argument, "opcode") ? MLX5_OPCODE_RDMA_WRITE : MLX5_OPCODE_TSO, 0);
    if (strcmp(argument, "ds")) add_remote(&wqe, card.rig.to, 0);
    if (!strcmp(argument, "wqe_index")) wqe.bytes[2]++;
    if (!strcmp(argument, "qpn")) wqe.bytes[6]++;
    if (!strcmp(argument, "byte_count")) add_pointer(&wqe, card.rig.from, 0, 0);
    if (!strcmp(argument, "inline")) *(uint32_t *)append(&wqe, SEGMENT) = htobe32(MLX5_INLINE_SEG | 13);
    copy_to_ring(&card.sends, &wqe);
    if (!strcmp(argument, "doorbell")) card.sends.posted += 1000;
    ring(&card.sends, &wqe);
    struct mlx5_cqe64 cqe = next_cqe(&card.completions);
    struct mlx5_err_cqe error;
    memcpy(&error, &cqe, sizeof error);
    CHECK(error.op_own >> 4 == MLX5_CQE_REQ_ERR && be16toh(error.wqe_counter) == 1);
    printf("QP 0x%06x has syndrome %d\n", card.rig.a->qp_num, error.syndrome);
    abort();
}

static void resizing_keeps_the_completions_that_wait(void) {
    struct rig rig = new_rig();
    for (int round = 0; round < 40; round++) {
        for (int i = 0; i < 7; i++) post_receive(rig.b, rig.to, i);
        move(rig.b, IBV_QPS_ERR);
        CHECK(ibv_resize_cq(rig.cq, 3) == EINVAL && ibv_resize_cq(rig.cq, round % 2 ? 7 : 100) == 0);
        for (uint64_t i = 0; i < 7; i++) CHECK(next_completion(rig.cq).wr_id == i);
        connect_pair(rig.a, rig.b);
        check_works(&rig);
    }
}

static void *allocate_ring(struct ibv_pd *pd, void *last, size_t size, size_t alignment, uint64_t type) {
    (void)pd, (void)size, (void)alignment;
    return type != MLX5DV_RES_TYPE_DBR ? *(void **)last = map_memory(PROT_READ | PROT_WRITE) : IBV_ALLOCATOR_USE_DEFAULT;
}

static void keep_ring(struct ibv_pd *pd, void *context, void *ring, uint64_t type) {
    (void)pd, (void)context, (void)ring, (void)type;
}

/* Returns a domain whose queues' rings are mappings of their own, and notes the latest. */
static struct ibv_pd *mapping_rings(struct rig *rig, char **latest) {
    struct ibv_parent_domain_init_attr parent = {
        .pd = rig->pd, .comp_mask = IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS | IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT,
        .alloc = allocate_ring, .free = keep_ring, .pd_context = latest};
    return ibv_alloc_parent_domain(rig->context, &parent);
}

static void a_send_ring_that_was_unmapped_fails_once(void) {
    struct card card = new_card();
    char *mapping = NULL;
    struct ibv_qp_init_attr init = {.send_cq = card.rig.cq, .recv_cq = card.rig.cq, .qp_type = IBV_QPT_RC,
                                    .cap = {.max_send_wr = 4, .max_send_sge = 1}};
    struct send_queue lost = send_queue_of(ibv_create_qp(mapping_rings(&card.rig, &mapping), &init));
    connect_qp(lost.qp, lost.qp->qp_num);
    struct wqe wqe = new_wqe(&lost, MLX5_OPCODE_NOP, 0);
    copy_to_ring(&lost, &wqe);
    CHECK(mapping && munmap(mapping, BYTES) == 0);
    ring(&lost, &wqe);
    CHECK(next_cqe(&card.completions).op_own >> 4 == MLX5_CQE_REQ_ERR);
    for (int round = 0; round < 100; round++) {
        wqe = new_wqe(&card.sends, MLX5_OPCODE_NOP, 0);
        check_completes(&card, &wqe);
    }
}

static void a_ring_that_was_unmapped_is_not_written(void) {
    struct rig rig = new_rig();
    char *ring = NULL;
    struct ibv_cq_init_attr_ex init = {.cqe = DEPTH, .comp_mask = IBV_CQ_INIT_ATTR_MASK_PD,
                                       .parent_domain = mapping_rings(&rig, &ring)};
    CHECK(rig.cq = ibv_cq_ex_to_cq(ibv_create_cq_ex(rig.context, &init)));
    rig.a = new_qp(&rig, IBV_QPT_RC, NULL);
    connect_pair(rig.a, rig.b);
    CHECK(ring && write_with(&rig, rig.from, rig.to) == IBV_WC_SUCCESS);

    /* The ring's pages are there, but not resident. */
    struct completion_queue completions = completion_queue_of(rig.cq);
    struct mlx5_cqe64 *second = (struct mlx5_cqe64 *)completions.ring.buf + 1;
    CHECK(madvise(ring, BYTES, MADV_DONTNEED) == 0 && ibv_query_port(rig.context, 1, &(struct ibv_port_attr){0}) == 0);
    CHECK(post(rig.a, IBV_WR_RDMA_WRITE, part_of(rig.from, 8), rig.to, IBV_SEND_SIGNALED) == 0);
    CHECK(ibv_query_port(rig.context, 1, &(struct ibv_port_attr){0}) == 0);
    while (!__atomic_load_n(&second->sop_drop_qpn, __ATOMIC_ACQUIRE)) sched_yield();

    CHECK(mmap(ring, BYTES, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == ring);
    memset(ring, 7, BYTES);
    CHECK(post(rig.a, IBV_WR_RDMA_WRITE, part_of(rig.from, 8), rig.to, IBV_SEND_SIGNALED) == 0);
    CHECK(next_async_event(rig.context).event_type == IBV_EVENT_CQ_ERR && is_all(ring, BYTES, 7));
}

static void a_forked_child_can_post_only_to_its_own_queues(void) {
    struct rig rig = new_rig();
    pid_t child = fork();
    if (child == 0) {
        CHECK(post(rig.a, IBV_WR_RDMA_WRITE, part_of(rig.from, 8), rig.to, IBV_SEND_SIGNALED) == EPERM);
        check_new_device_works();
        _exit(0);
    }
    check_succeeds(child);
    check_works(&rig);
}

static void a_sender_can_block_its_own_multicast(void) {
    struct rig rig = new_rig();
    struct ibv_qp_init_attr_ex init = {
        .send_cq = rig.cq, .recv_cq = rig.cq, .cap = {4, 4, 1, 1, 0}, .qp_type = IBV_QPT_UD, .pd = rig.pd,
        .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_CREATE_FLAGS, .create_flags = IBV_QP_CREATE_BLOCK_SELF_MCAST_LB};
    struct ibv_qp *members[] = {ibv_create_qp_ex(rig.context, &init), new_qp(&rig, IBV_QPT_UD, NULL)};
    struct ibv_ah_attr path = {.grh = {.dgid.raw = {[10] = 0xff, 0xff, 239, 1, 2, 3}, .sgid_index = 3, .hop_limit = 1},
                               .is_global = 1, .port_num = 1};
    for (int i = 0; i < 2; i++) {
        CHECK(members[i] && ibv_attach_mcast(members[i], &path.grh.dgid, 0) == 0);
        connect_qp(members[i], 0);
        for (int count = 0; count < 2; count++) post_receive(members[i], rig.to, i);
    }
    struct ibv_sge message = part_of(rig.from, 8);
    struct ibv_send_wr *bad, wr = {.sg_list = &message, .num_sge = 1, .opcode = IBV_WR_SEND,
                                   .wr.ud = {ibv_create_ah(rig.pd, &path), 0xffffff, 1}};
    CHECK(ibv_post_send(members[0], &wr, &bad) == 0 && next_completion(rig.cq).wr_id == 1);
    CHECK(ibv_post_send(members[1], &wr, &bad) == 0);
    struct ibv_wc first = next_completion(rig.cq), second = next_completion(rig.cq);
    CHECK(first.wr_id + second.wr_id == 1 && first.src_qp == members[1]->qp_num && second.src_qp == first.src_qp);
}

/* libmlx5 has a start_poll for each kind of queue, which takes its lock or does not. */
static void extended_queues_of_different_kinds_are_polled_side_by_side(void) {
    struct rig rig = new_rig();
    struct ibv_cq_init_attr_ex plain = {.cqe = DEPTH}, timed = {
        .cqe = DEPTH, .wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK,
        .comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS, .flags = IBV_CREATE_CQ_ATTR_SINGLE_THREADED};
    struct ibv_cq_ex *queues[] = {ibv_create_cq_ex(rig.context, &timed), ibv_create_cq_ex(rig.context, &plain)};
    for (int round = 0; round < 4; round++) {
        struct ibv_cq_ex *cq = queues[round % 2];
        CHECK(rig.cq = ibv_cq_ex_to_cq(cq));
        rig.a = new_qp(&rig, IBV_QPT_RC, NULL);
        connect_pair(rig.a, rig.b);
        time_t before = time(NULL);
        CHECK(post(rig.a, IBV_WR_RDMA_WRITE, part_of(rig.from, 8), rig.to, IBV_SEND_SIGNALED) == 0);
        while (ibv_start_poll(cq, &(struct ibv_poll_cq_attr){0}) == ENOENT) {}
        time_t completed = cq == queues[0] ? (time_t)(ibv_wc_read_completion_wallclock_ns(cq) / 1000000000) : before;
        CHECK(cq->status == IBV_WC_SUCCESS && completed >= before && completed <= time(NULL) + 1);
        ibv_end_poll(cq);
    }
}

static int command(struct ibv_context *context, uint16_t opcode, uint16_t op_mod, uint8_t reply[4112]) {
    uint16_t in[8] = {htobe16(opcode), 0, 0, htobe16(op_mod)};
    memset(reply, 0xff, 4112);
    return mlx5dv_devx_general_cmd(context, in, sizeof in, reply, 4112);
}

/* The offsets are those of Linux's mlx5_ifc.h. */
static void firmware_answers_queries_and_refuses_the_rest(void) {
    struct ibv_context *context = open_device();
    uint8_t reply[4112], *page = reply + 16;
    CHECK(command(context, QUERY_HCA_CAP, 1, reply) == 0 && reply[0] == 0 && is_all(page + 256, 3840, 0));
    CHECK(page[0x88 / 8] == 15 && page[0x238 / 8] == 0x0f); /* log_max_qp_sz; xrc, ud, uc and rc */
    CHECK(page[0x218 / 8] == 0x06);                         /* roce and atomic, but not dct or qos */
    CHECK(command(context, QUERY_HCA_CAP, 3 << 1 | 1, reply) == 0 && page[0x98 / 8] == 0xf && page[0xb8 / 8] == 12);
    CHECK(command(context, QUERY_ADAPTER, 0, reply) == 0 && !strcmp((char *)page + 240, "VERBENA"));
    CHECK(!memcmp(page + 25, "\x00\x02\xc9", 3) && !strcmp((char *)page + 32, "Verbena software ConnectX"));
    CHECK(command(context, QUERY_HCA_CAP, 7 << 1 | 1, reply) == EREMOTEIO && reply[0] == BAD_PARAM);
    uint16_t create[128] = {htobe16(CREATE_CQ)};
    CHECK(!mlx5dv_devx_obj_create(context, create, sizeof create, reply, 16) && reply[0] == BAD_OP);
    CHECK(!is_all(reply + 4, 4, 0));
    CHECK(!mlx5dv_devx_umem_reg(context, reply, sizeof reply, 0) && errno == EOPNOTSUPP);
}

CASES(CASE(wqes_of_several_blocks_wrap_round_the_ring), CASE(doorbells_that_overwrite_each_other_are_all_served),
      CASE(masked_atomics_are_wqes), CASE(malformed_wqe), CASE(resizing_keeps_the_completions_that_wait),
      CASE(a_ring_that_was_unmapped_is_not_written), CASE(extended_queues_of_different_kinds_are_polled_side_by_side),
      CASE(a_send_ring_that_was_unmapped_fails_once), CASE(a_forked_child_can_post_only_to_its_own_queues),
      CASE(a_sender_can_block_its_own_multicast), CASE(firmware_answers_queries_and_refuses_the_rest))
