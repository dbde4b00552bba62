/* A program gone wrong: it writes nonsense to its device files and rings, and leaks. */
#include "rig.h"

#include <netinet/in.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_cm.h>
#include <rdma/rdma_user_rxe.h>

enum { MAPPED = 16 << 20, PAGE = 4096 };

static uint32_t below(uint32_t bound) {
    return random() % bound;
}

/* Mostly small, so that handles, states and ports are often real ones. */
static uint32_t any_word(void) {
    static const uint32_t edges[] = {-1, 1U << 31, INT32_MAX, 0x10000, 0x01010101, 0x106, 0x111, 0x0100007F};
    uint32_t kind = below(16);
    return kind < 7 ? 0 : kind < 13 ? below(5) : kind < 15 ? edges[below(8)] : (uint32_t)random();
}

/* No reply has room, since the library would put it at whatever address the command holds. */
static void uverbs_commands(void) {
    for (int round = 0; round < 16; round++) {
        struct rig rig = new_rig();
        for (int i = 0; i < 250; i++) {
            uint32_t words[40], length = below(8) ? sizeof words : below(sizeof words);
            for (int at = 0; at < 40; at++) words[at] = any_word();
            words[0] = below(42) | (below(6) ? 0 : IB_USER_VERBS_CMD_FLAG_EXTENDED);
            words[1] = length / 4;
            if (words[0] & IB_USER_VERBS_CMD_FLAG_EXTENDED) words[4] = 0;
            if (words[0] == IB_USER_VERBS_CMD_MODIFY_SRQ) words[6] = words[7] = 0;
            CHECK(write(rig.context->cmd_fd, words, length) >= 0 || errno != EIO);
        }
        close(rig.channel->fd);
        ibv_close_device(rig.context);
    }
    check_new_device_works();
}

union cm_command {
    uint32_t words[80];
    struct rdma_ucm_create_id create;
    struct rdma_ucm_destroy_id destroy;
    struct rdma_ucm_bind_ip bind;
    struct rdma_ucm_resolve_ip resolve;
    struct rdma_ucm_connect connect;
    struct rdma_ucm_accept accept;
    struct rdma_ucm_init_qp_attr attributes;
    struct rdma_ucm_join_ip_mcast join;
    struct rdma_ucm_set_option option;
    struct rdma_ucm_migrate_id migrate;
};

static void set_address(struct sockaddr_in6 *to, uint32_t ip) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(below(2)), .sin_addr = {htonl(ip)}};
    memcpy(to, &address, sizeof address);
}

/* Any command on any identifier, so that each meets every state. */
static void fill_cm_command(union cm_command *command, uint32_t kind, int fd) {
    uint32_t id = below(5);
    *command = (union cm_command){{id}};
    switch (kind) {
    case RDMA_USER_CM_CMD_CREATE_ID:
        command->create = (struct rdma_ucm_create_id){.uid = 1, .ps = fd % 2 ? RDMA_PS_TCP : RDMA_PS_UDP};
        break;
    case RDMA_USER_CM_CMD_BIND_IP:
        command->bind.id = id;
        set_address(&command->bind.addr, INADDR_LOOPBACK);
        break;
    case RDMA_USER_CM_CMD_RESOLVE_IP:
        command->resolve = (struct rdma_ucm_resolve_ip){.id = id};
        set_address(&command->resolve.dst_addr, INADDR_LOOPBACK);
        break;
    case RDMA_USER_CM_CMD_CONNECT:
        command->connect = (struct rdma_ucm_connect){.id = id, .conn_param = {.qp_num = random(), .valid = 1}};
        break;
    case RDMA_USER_CM_CMD_ACCEPT:
        command->accept = (struct rdma_ucm_accept){.uid = 1, .id = id, .conn_param.valid = below(2)};
        break;
    case RDMA_USER_CM_CMD_JOIN_IP_MCAST:
        command->join.id = id;
        set_address(&command->join.addr, 0xEF010101);
        break;
    case RDMA_USER_CM_CMD_SET_OPTION:
        command->option = (struct rdma_ucm_set_option){below(2) * (uintptr_t)command, id, 0, below(5), below(5)};
        break;
    case RDMA_USER_CM_CMD_MIGRATE_ID:
        command->migrate = (struct rdma_ucm_migrate_id){.id = id, .fd = fd - below(2)};
        break;
    case RDMA_USER_CM_CMD_DESTROY_ID:
    case RDMA_USER_CM_CMD_QUERY_ROUTE:
    case RDMA_USER_CM_CMD_INIT_QP_ATTR:
    case RDMA_USER_CM_CMD_LEAVE_MCAST:
        command->attributes = (struct rdma_ucm_init_qp_attr){.id = kind == RDMA_USER_CM_CMD_DESTROY_ID ? below(20) : id,
                                                            .qp_state = below(8)};
    }
    for (uint32_t spoilt = below(6) ? 0 : below(10); spoilt > 0; spoilt--) command->words[below(16)] = any_word();
}

static void rdma_cm_commands(void) {
    int connects = 0;
    for (int round = 0; round < 12; round++) {
        int first = open("/dev/infiniband/rdma_cm", O_RDWR | O_NONBLOCK), fd = dup2(first, 100 + round);
        close(first);
        for (int i = 0; i < 600; i++) {
            struct {
                struct rdma_ucm_cmd_hdr header;
                union cm_command command;
            } message = {.header.cmd = i < 3 ? RDMA_USER_CM_CMD_CREATE_ID : 1 + below(20)};
            fill_cm_command(&message.command, message.header.cmd, fd);
            bool done = write(fd, &message, below(20) ? sizeof message : below(sizeof message)) >= 0;
            CHECK(done || errno != EIO);
            connects += done && message.header.cmd == RDMA_USER_CM_CMD_CONNECT;
        }
        close(fd);
    }
    CHECK(connects > 0);
    check_new_device_works();
}

struct ring {
    struct rxe_queue_buf *queue;
    uint32_t slot_bytes, slots;
};

/* Each ring starts on a page of the device file, with its shape. They fill it from its end, so the
 * newest is found first. */
static int find_rings(struct ibv_context *context, struct ring *rings, size_t bytes) {
    off_t end = lseek(context->cmd_fd, 0, SEEK_END);
    char *file = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, context->cmd_fd, end - bytes);
    int count = 0;
    CHECK(file != MAP_FAILED);
    for (size_t at = PAGE; at < bytes; at += PAGE) {
        struct rxe_queue_buf *queue = (void *)(file + at);
        if (queue->log2_elem_size < 6 || queue->log2_elem_size > 12 || !queue->index_mask) continue;
        rings[count] = (struct ring){queue, 1 << queue->log2_elem_size, queue->index_mask + 1};
        at += (size_t)rings[count].slot_bytes * rings[count].slots / PAGE * PAGE;
        count++;
    }
    return count;
}

static void fill_list(struct rxe_dma_info *dma, struct ibv_mr *mr) {
    dma->num_sge = below(3);
    dma->length = below(80);
    for (int i = 0; i < 2; i++)
        dma->sge[i] = (struct rxe_sge){(uintptr_t)mr->addr + below(4096), below(2) ? 8 : below(3000), mr->lkey};
}

/* Writes requests that are nearly right, and then spoils some. */
static void scribble(struct ring *ring, struct rig *rig, uint32_t peer, uint32_t window) {
    for (uint32_t slot = 0; slot < ring->slots; slot++) {
        uint32_t *words = (void *)(ring->queue->data + slot * ring->slot_bytes);
        struct rxe_send_wqe *send = (void *)words;
        memset(words, 0, ring->slot_bytes);
        if (ring->slot_bytes > sizeof *send) {
            send->wr.opcode = below(2) ? below(4) : below(17);
            send->wr.send_flags = below(16);
            send->wr.wr.rdma.remote_addr = (uintptr_t)rig->to->addr + 8 * below(64);
            send->wr.wr.rdma.rkey = send->wr.wr.atomic.rkey = rig->to->rkey;
            if (send->wr.opcode == IBV_WR_BIND_MW) {
                send->wr.wr.mw.length = below(4096);
                send->wr.wr.mw.mr_lkey = rig->to->lkey;
                send->wr.wr.mw.mw_rkey = window;
                send->wr.wr.mw.access = any_word();
            } else if (send->wr.opcode == IBV_WR_SEND) {
                send->wr.wr.ud.remote_qpn = peer;
                send->wr.wr.ud.remote_qkey = send->wr.wr.ud.ah_num = 1;
            }
            send->wr.ex.invalidate_rkey = window;
            fill_list(&send->dma, rig->from);
        } else if (ring->slot_bytes > sizeof(struct ib_uverbs_wc) + 16) {
            fill_list(&((struct rxe_recv_wqe *)words)->dma, rig->to);
        }
        for (uint32_t spoilt = below(3) ? 0 : below(20); spoilt > 0; spoilt--)
            words[below(ring->slot_bytes / 4)] = any_word();
    }
    ring->queue->log2_elem_size = any_word();
    ring->queue->index_mask = any_word();
    ring->queue->producer_index = random();
    ring->queue->consumer_index = random();
}

/* The provider would trust what is in the ring, so it is left out. */
static void ring_doorbell(struct ibv_qp *qp) {
    struct ib_uverbs_post_send_resp response;
    uint32_t words[8] = {IB_USER_VERBS_CMD_POST_SEND, 8, [4] = qp->handle};
    memcpy(&words[2], &(void *){&response}, sizeof(void *));
    CHECK(write(qp->context->cmd_fd, words, sizeof words) >= 0 || errno != EIO);
}

static void ring_contents(void) {
    static const enum ibv_qp_type types[] = {IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD};
    for (int type = 0; type < 3; type++) {
        struct rig rig = new_rig();
        struct ibv_ah_attr self = own_address(rig.context);
        struct ibv_mw *window = ibv_alloc_mw(rig.pd, IBV_MW_TYPE_2);
        struct ibv_cq_init_attr_ex roomy = {.cqe = 15, .comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
                                            .flags = IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN};
        struct ring rings[16];
        CHECK(rig.to = ibv_reg_mr(rig.pd, rig.to->addr, BYTES, ALL_RIGHTS | IBV_ACCESS_MW_BIND));
        CHECK(window && ibv_create_ah(rig.pd, &self));
        CHECK(rig.cq = ibv_cq_ex_to_cq(ibv_create_cq_ex(rig.context, &roomy)));
        rig.a = new_qp(&rig, types[type], NULL);
        rig.b = new_qp(&rig, types[type], NULL);
        int count = find_rings(rig.context, rings, MAPPED);
        CHECK(count == 10);
        for (int round = 0; round < 100; round++) {
            connect_pair(rig.a, rig.b);
            for (int turn = 0; turn < 3; turn++) {
                for (int i = 0; i < 5; i++) scribble(&rings[i], &rig, rig.b->qp_num, window->rkey);
                ring_doorbell(rig.a);
                ring_doorbell(rig.b);
                CHECK(ibv_dealloc_pd(ibv_alloc_pd(rig.context)) == 0);
            }
        }
    }
    check_new_device_works();
}

/* Fills deep queues, each with one store. Their peer never answers, so nothing completes. */
static void deep_queues(void) {
    struct rig rig = new_rig();
    struct ibv_qp *qps[40];
    struct ring rings[100];
    for (int i = 0; i < 40; i++) {
        struct ibv_qp_init_attr deep = {.send_cq = rig.cq, .recv_cq = rig.cq,
                                        .cap = {32767, 1, 1, 1, 0}, .qp_type = IBV_QPT_RC};
        CHECK(qps[i] = ibv_create_qp(rig.pd, &deep));
        connect_qp(qps[i], 0xABCDEF);
        CHECK(ibv_modify_qp(qps[i], &(struct ibv_qp_attr){.qp_state = IBV_QPS_SQD}, IBV_QP_STATE) == 0);
    }
    int count = find_rings(rig.context, rings, 21 * MAPPED), filled = 0;
    for (int i = 0; i < count; i++) {
        if (rings[i].slots == 32768) rings[i].queue->producer_index = 32767, filled++;
    }
    CHECK(filled == 40);
    for (int i = 0; i < 40; i++) ring_doorbell(qps[i]);

    /* A queue that may no longer grow still gets all its work done. */
    struct rig other = new_rig();
    for (int i = 0; i < DEPTH; i++)
        CHECK(post(other.a, IBV_WR_RDMA_WRITE, part_of(other.from, BYTES), other.to, IBV_SEND_SIGNALED) == 0);
    for (int i = 0; i < DEPTH; i++) CHECK(next_completion(other.cq).status == IBV_WC_SUCCESS);
}

/* The daemon has a lower limit than this program. */
static void leaked_channels(void) {
    struct rig rig = new_rig();
    while (ibv_create_comp_channel(rig.context)) {}
    CHECK(errno == EMFILE);
    while (open("/dev/infiniband/rdma_cm", O_RDWR) >= 0) {}
    CHECK(errno == EMFILE && ibv_alloc_pd(rig.context));
    await_test();
}

CASES(CASE(uverbs_commands), CASE(rdma_cm_commands), CASE(ring_contents), CASE(deep_queues),
      CASE(leaked_channels))
