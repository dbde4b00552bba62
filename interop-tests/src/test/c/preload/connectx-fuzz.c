/* Gives the software ConnectX WQEs and commands that are nearly right. The argument is SEED,ROUNDS.
 * Each WQE must get its CQE, and the device must neither read nor write outside the regions. */
#include "card.h"

#include <rdma/mlx5-abi.h>

enum { PAGE = 4096, SECRET = 0xa5, REGIONS = 2, TYPES = 3 };

/* Pages 1 and 3 are registered. The others hold only SECRET. */
static uint8_t *arena;
static struct ibv_mr *regions[REGIONS];
static struct ibv_mw *window;

static uint32_t below(uint32_t limit) {
    return random() % limit;
}

static int start(struct rig *rig) {
    unsigned seed;
    int rounds;
    CHECK(argument && sscanf(argument, "%u,%d", &seed, &rounds) == 2);
    printf("seed %u\n", seed);
    srandom(seed);
    *rig = new_rig();
    memset(arena = (uint8_t *)map_memory(PROT_READ | PROT_WRITE), SECRET, 5 * PAGE);
    for (int i = 0; i < REGIONS; i++) {
        uint8_t *page = memset(arena + (2 * i + 1) * PAGE, 0, PAGE);
        CHECK(regions[i] = ibv_reg_mr(rig->pd, page, PAGE, ALL_RIGHTS | IBV_ACCESS_MW_BIND));
    }
    CHECK(window = ibv_alloc_mw(rig->pd, IBV_MW_TYPE_2));
    return rounds;
}

static void check_arena(void) {
    for (int page = 0; page < 5; page += 2) CHECK(is_all(arena + page * PAGE, PAGE, (char)SECRET));
    for (int i = 0; i < REGIONS; i++) CHECK(!memmem(regions[i]->addr, PAGE, arena, 6));
}

/* Most ranges end near the region's end, on one side of it or the other. */
static size_t some_offset(uint32_t length) {
    return below(4) ? below(PAGE - length + 1) & ~7u : PAGE - length + 8 * below(3);
}

static void spoil(void *start, size_t size) {
    uint8_t *bytes = start;
    for (int left = below(2) ? 0 : 1 + below(3); left > 0; left--) {
        uint8_t *one = bytes + below(size);
        *one = below(3) == 0 ? below(256) : below(2) ? *one ^ 1u << below(8) : *one + below(3) - 1;
    }
}

static void add_umr(struct wqe *wqe) {
    uint32_t length = below(PAGE);
    size_t offset = some_offset(length);
    wqe->control.imm = htobe32(window->rkey);
    ((struct mlx5_wqe_umr_ctrl_seg *)append(wqe, 48))->flags = MLX5_WQE_UMR_CTRL_FLAG_INLINE | below(2) << 3;
    *(struct mlx5_wqe_mkey_context_seg *)append(wqe, 64) = (struct mlx5_wqe_mkey_context_seg){
        .free = below(2) << 6, .access_flags = below(256), .qpn_mkey = htobe32(window->rkey), .len = htobe64(length),
        .start_addr = below(2) ? 0 : htobe64((uintptr_t)regions[0]->addr + offset)};
    add_pointer(wqe, regions[0], offset, length);
}

static struct wqe some_wqe(struct send_queue *queue, const struct mlx5_wqe_av *peer) {
    static const uint8_t opcodes[] = {0x00, 0x01, 0x08, 0x09, 0x0a, 0x0b, 0x10, 0x11, 0x12, 0x14, 0x15, 0x25};
    bool datagram = queue->qp->qp_type == IBV_QPT_UD;
    uint8_t opcode = datagram && below(4) ? MLX5_OPCODE_SEND : opcodes[below(sizeof opcodes)];
    bool masked = opcode == 0x14 || opcode == 0x15, atomic = masked || opcode == 0x11 || opcode == 0x12;
    uint32_t width = masked && below(2) ? 4 : 8, length = atomic ? width : 1 + below(below(2) ? 64 : 1300);
    struct wqe wqe = new_wqe(queue, opcode, masked ? 8 + width / 8 : 0);
    if (opcode == MLX5_OPCODE_UMR) return add_umr(&wqe), wqe;
    if (datagram) memcpy(append(&wqe, sizeof *peer), peer, sizeof *peer);
    if (opcode == 0x08 || opcode == 0x09 || opcode >= 0x10) add_remote(&wqe, regions[below(REGIONS)], some_offset(length));
    if (atomic) append(&wqe, opcode == 0x14 ? 4 * width : SEGMENT);
    if (!atomic && !below(3)) add_inline(&wqe, 1, below(300));
    for (int left = atomic ? 1 : below(3); left > 0; left--) add_pointer(&wqe, regions[below(REGIONS)], some_offset(length), length);
    return wqe;
}

static void post_some_receive(struct send_queue *queue, uint16_t *posted) {
    struct mlx5_wqe_data_seg *list = (void *)((char *)queue->ring.rq.buf + *posted % queue->ring.rq.wqe_cnt * queue->ring.rq.stride);
    for (int i = 0; i < 2; i++) mlx5dv_set_data_seg(list + i, 2000, regions[i]->lkey, (uintptr_t)regions[i]->addr + some_offset(2000));
    if (!below(4)) spoil(list, 2 * SEGMENT);
    queue->ring.dbrec[MLX5_RCV_DBR] = htobe32(*posted += below(50) ? 1 : 1 + below(60000));
}

static void wqes(void) {
    struct rig rig;
    int rounds = start(&rig), succeeded = 0;
    struct ibv_cq_init_attr_ex unread = {.cqe = 1, .comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS, .flags = IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN};
    struct ibv_cq *sent = ibv_create_cq(rig.context, 4000, NULL, NULL, 0), *received = ibv_cq_ex_to_cq(ibv_create_cq_ex(rig.context, &unread));
    CHECK(sent && received);
    struct completion_queue completions = completion_queue_of(sent);
    completion_queue_of(received); /* libmlx5 leaves a queue alone once it has shown it. */
    struct ibv_ah_attr path = own_address(rig.context);
    struct mlx5dv_ah address;
    CHECK(mlx5dv_init_obj(&(struct mlx5dv_obj){.ah = {ibv_create_ah(rig.pd, &path), &address}}, MLX5DV_OBJ_AH) == 0);
    struct ibv_qp *near[TYPES], *far[TYPES];
    for (int i = 0; i < TYPES; i++) {
        rig.cq = sent, near[i] = new_qp(&rig, IBV_QPT_RC + i, NULL);
        rig.cq = received, far[i] = new_qp(&rig, IBV_QPT_RC + i, NULL);
    }
    while (rounds > 0) {
        int type = below(2) ? 0 : below(TYPES);
        connect_pair(near[type], far[type]);
        while (take_cqe(&completions)) {}
        struct send_queue sends = send_queue_of(near[type]), receives = send_queue_of(far[type]);
        struct mlx5_wqe_av peer = *address.av;
        peer.dqp_dct = htobe32(far[type]->qp_num | MLX5_EXTENDED_UD_AV);
        peer.key.qkey.qkey = htobe32(1);
        uint16_t posted = 0;
        bool healthy = true;
        for (int left = DEPTH; healthy && left > 0; left--, rounds--) {
            post_some_receive(&receives, &posted);
            struct wqe wqe = some_wqe(&sends, &peer);
            spoil(wqe.bytes, wqe.segments * SEGMENT);
            wqe.control.fm_ce_se |= MLX5_WQE_CTRL_CQ_UPDATE;
            copy_to_ring(&sends, &wqe);
            bool exact = below(50) && wqe.bytes[7] == wqe.segments;
            if (!exact) sends.posted += below(2) ? below(4) : below(60000);
            ring(&sends, &wqe);
            healthy = next_cqe(&completions).op_own >> 4 == MLX5_CQE_REQ;
            succeeded += healthy;
            healthy &= exact;
            check_arena();
        }
        move(near[type], IBV_QPS_RESET);
    }
    printf("%d WQEs succeeded\n", succeeded);
    CHECK(succeeded > 0);
    check_new_device_works();
}

/* Mostly memory that the program does not care about; else a page of SECRET that it cannot write, or nothing. */
static uint64_t some_address(char *scratch) {
    return below(8) ? (uintptr_t)scratch + 8 * below(BYTES / 16) : below(2) ? (uintptr_t)arena + 4 * PAGE : (uint64_t)random() << below(40);
}

/* Returns the first word of the response, which is a handle, or -1. */
static int write_command(struct ibv_context *context, uint32_t number, const void *core, size_t size, const void *own, size_t own_size) {
    uint32_t response[32] = {0};
    uint64_t words[40] = {number | (uint64_t)(8 + size + own_size) / 4 << 32 | (uint64_t)(sizeof response / 4) << 48};
    memcpy(mempcpy(words + 1, core, size), own, own_size);
    words[1] = (uintptr_t)response;
    return write(context->cmd_fd, words, 8 + size + own_size - (below(20) ? 0 : 4 * below(8))) < 0 ? -1 : (int)response[0];
}

static void destroy(struct ibv_context *context, uint32_t number, int handle) {
    struct ib_uverbs_destroy_qp any = {.qp_handle = handle};
    for (int attempt = 0; handle >= 0 && attempt < 5 && write_command(context, number, &any, sizeof any, "", 0) < 0; attempt++) {}
}

/* A queue pair in ERROR has the device read its rings and records, which are noise, and write CQEs. */
static int make_queues(struct rig *rig, char *scratch) {
    struct ibv_context *context = rig->context;
    struct ib_uverbs_create_cq cq = {.cqe = (1 << below(9)) - 1, .comp_channel = below(2) ? -1 : rig->channel->fd};
    struct mlx5_ib_create_cq cq_own = {some_address(scratch), some_address(scratch), .cqe_size = 64 << below(2)};
    struct ib_uverbs_create_srq srq = {.pd_handle = rig->pd->handle, .max_wr = (1 << below(7)) - 1, .max_sge = below(34)};
    struct mlx5_ib_create_srq srq_own = {some_address(scratch), some_address(scratch), .uidx = 0};
    struct mlx5_ib_create_qp qp_own = {some_address(scratch), some_address(scratch), 1 << below(8), 1 << below(6), 4 + below(6), .uidx = 0};
    struct mlx5_ib_resize_cq resize_own = {some_address(scratch), .cqe_size = 64};
    spoil(&cq_own.cqe_size, 8), spoil(&srq_own.flags, 12), spoil(&qp_own.sq_wqe_count, 20), spoil(&resize_own.cqe_size, 2);
    int cq_handle = write_command(context, IB_USER_VERBS_CMD_CREATE_CQ, &cq, sizeof cq, &cq_own, sizeof cq_own);
    int srq_handle = write_command(context, IB_USER_VERBS_CMD_CREATE_SRQ, &srq, sizeof srq, &srq_own, sizeof srq_own);
    struct ib_uverbs_create_qp qp = {.pd_handle = rig->pd->handle, .send_cq_handle = cq_handle, .recv_cq_handle = cq_handle,
                                     .srq_handle = srq_handle, .is_srq = !below(4), .qp_type = IBV_QPT_RC + below(3)};
    int qp_handle = write_command(context, IB_USER_VERBS_CMD_CREATE_QP, &qp, sizeof qp, &qp_own, sizeof qp_own);
    struct ib_uverbs_resize_cq resize = {.cq_handle = cq_handle, .cqe = (1 << below(9)) - 1};
    write_command(context, IB_USER_VERBS_CMD_RESIZE_CQ, &resize, sizeof resize, &resize_own, sizeof resize_own);
    struct {
        struct ib_uverbs_cmd_hdr header;
        struct ib_uverbs_modify_qp core;
    } modify = {{IB_USER_VERBS_CMD_MODIFY_QP, sizeof modify / 4, 0},
                {.qp_handle = qp_handle, .qp_state = IBV_QPS_INIT, .port_num = 1,
                 .attr_mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | (qp.qp_type == IBV_QPT_UD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS)}};
    bool stopped = write(context->cmd_fd, &modify, sizeof modify) > 0;
    modify.core = (struct ib_uverbs_modify_qp){.qp_handle = qp_handle, .attr_mask = IBV_QP_STATE, .qp_state = IBV_QPS_ERR};
    stopped &= write(context->cmd_fd, &modify, sizeof modify) > 0 && write(context->cmd_fd, &modify, sizeof modify) > 0;
    destroy(context, IB_USER_VERBS_CMD_DESTROY_QP, qp_handle);
    destroy(context, IB_USER_VERBS_CMD_DESTROY_SRQ, srq_handle);
    destroy(context, IB_USER_VERBS_CMD_DESTROY_CQ, cq_handle);
    return stopped;
}

static void send_firmware_command(struct ibv_context *context) {
    uint8_t in[64] = {1, below(2), 0, 0, 0, 0, 0, below(12)}, out[5000];
    size_t room = below(2) ? below(300) : below(sizeof out - 1);
    spoil(in, 16);
    memset(out, SECRET, sizeof out);
    if (below(4)) {
        int error = mlx5dv_devx_general_cmd(context, in, below(4) ? 16 : below(sizeof in), out, room);
        CHECK(room == 0 || error == (out[0] ? EREMOTEIO : 0));
    } else {
        CHECK(!mlx5dv_devx_obj_create(context, in, below(sizeof in), out, room));
    }
    CHECK(is_all(out + room, sizeof out - room, (char)SECRET));
}

static void commands(void) {
    struct rig rig;
    int rounds = start(&rig), stopped = 0;
    CHECK(mprotect(arena + 4 * PAGE, PAGE, PROT_READ) == 0);
    char *scratch = map_memory(PROT_READ | PROT_WRITE);
    for (; rounds > 0; rounds--) {
        for (int i = 0; i < BYTES; i += 4) scratch[i + 3] = below(2) ? below(8) : below(256);
        stopped += make_queues(&rig, scratch);
        send_firmware_command(rig.context);
        check_arena();
    }
    printf("%d queue pairs ran\n", stopped);
    CHECK(stopped > 0);
    check_works(&rig);
    check_new_device_works();
}

CASES(CASE(wqes), CASE(commands))
