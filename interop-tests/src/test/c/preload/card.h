/* Drives a ConnectX's queues with no verbs, as UCX does: WQEs are built here, and CQEs read here. */
#ifndef CARD_H
#define CARD_H

#include "rig.h"

#include <infiniband/mlx5dv.h>
#include <sched.h>
#include <time.h>

enum { SEGMENT = 16, MOST_SEGMENTS = 64 };

struct wqe {
    union {
        struct mlx5_wqe_ctrl_seg control;
        uint8_t bytes[MOST_SEGMENTS * SEGMENT];
    };
    unsigned segments;
};

struct send_queue {
    struct ibv_qp *qp;
    struct mlx5dv_qp ring;
    uint16_t posted;
};

struct completion_queue {
    struct mlx5dv_cq ring;
    uint32_t consumed;
};

static inline struct send_queue send_queue_of(struct ibv_qp *qp) {
    struct send_queue queue = {.qp = qp};
    CHECK(mlx5dv_init_obj(&(struct mlx5dv_obj){.qp = {qp, &queue.ring}}, MLX5DV_OBJ_QP) == 0);
    return queue;
}

static inline struct completion_queue completion_queue_of(struct ibv_cq *cq) {
    struct completion_queue queue = {0};
    CHECK(mlx5dv_init_obj(&(struct mlx5dv_obj){.cq = {cq, &queue.ring}}, MLX5DV_OBJ_CQ) == 0);
    return queue;
}

static inline void *append(struct wqe *wqe, size_t bytes) {
    void *at = wqe->bytes + wqe->segments * SEGMENT;
    wqe->segments += (bytes + SEGMENT - 1) / SEGMENT;
    wqe->control.qpn_ds = (wqe->control.qpn_ds & htobe32(~0xffu)) | htobe32(wqe->segments);
    return at;
}

static inline struct wqe new_wqe(struct send_queue *queue, uint8_t opcode, uint8_t opmod) {
    struct wqe wqe = {.segments = 1};
    mlx5dv_set_ctrl_seg(&wqe.control, queue->posted, opcode, opmod, queue->qp->qp_num, MLX5_WQE_CTRL_CQ_UPDATE, 1, 0, 0);
    return wqe;
}

static inline void add_remote(struct wqe *wqe, struct ibv_mr *mr, size_t offset) {
    *(struct mlx5_wqe_raddr_seg *)append(wqe, SEGMENT) =
        (struct mlx5_wqe_raddr_seg){.raddr = htobe64((uintptr_t)mr->addr + offset), .rkey = htobe32(mr->rkey)};
}

static inline void add_pointer(struct wqe *wqe, struct ibv_mr *mr, size_t offset, uint32_t length) {
    mlx5dv_set_data_seg(append(wqe, SEGMENT), length, mr->lkey, (uintptr_t)mr->addr + offset);
}

static inline void add_inline(struct wqe *wqe, char value, uint32_t length) {
    uint32_t *count = append(wqe, sizeof *count + length);
    *count = htobe32(length | MLX5_INLINE_SEG);
    memset(count + 1, value, length);
}

/* The doorbell record first, and then a store to the UAR page. */
static inline void ring(struct send_queue *queue, struct wqe *wqe) {
    __atomic_store_n(&queue->ring.dbrec[MLX5_SND_DBR], htobe32(queue->posted), __ATOMIC_SEQ_CST);
    uint64_t first;
    memcpy(&first, wqe->bytes, sizeof first);
    __atomic_store_n((uint64_t *)queue->ring.bf.reg, first ? first : 1, __ATOMIC_SEQ_CST);
}

static inline void copy_to_ring(struct send_queue *queue, struct wqe *wqe) {
    for (unsigned at = 0; at < wqe->segments * SEGMENT; at += MLX5_SEND_WQE_BB) {
        char *block = (char *)queue->ring.sq.buf + queue->posted++ % queue->ring.sq.wqe_cnt * MLX5_SEND_WQE_BB;
        memcpy(block, wqe->bytes + at, MLX5_SEND_WQE_BB);
    }
}

static inline void post_wqe(struct send_queue *queue, struct wqe *wqe) {
    copy_to_ring(queue, wqe);
    ring(queue, wqe);
}

static inline struct mlx5_cqe64 *take_cqe(struct completion_queue *queue) {
    size_t end = (queue->consumed % queue->ring.cqe_cnt + 1) * queue->ring.cqe_size;
    struct mlx5_cqe64 *cqe = (struct mlx5_cqe64 *)((char *)queue->ring.buf + end) - 1;
    uint8_t last = __atomic_load_n(&cqe->op_own, __ATOMIC_ACQUIRE);
    if (last >> 4 == MLX5_CQE_INVALID || (last & 1) != (queue->consumed / queue->ring.cqe_cnt & 1)) return NULL;
    queue->ring.dbrec[0] = htobe32(++queue->consumed & 0xffffff);
    return cqe;
}

static inline struct mlx5_cqe64 next_cqe(struct completion_queue *queue) {
    struct mlx5_cqe64 *cqe;
    for (time_t deadline = time(NULL) + PATIENCE_MILLIS / 1000; !(cqe = take_cqe(queue)); sched_yield())
        CHECK(time(NULL) < deadline);
    return *cqe;
}

#endif
