/* A stand-in for libmlx5 that makes rxe0 look like a ConnectX with masked atomics. It does each one
 * in this process's own memory, and completes it with an empty WRITE. It shares our reading of the
 * card, so it proves the calls and nothing about hardware. MLX5_OPERATIONS is atomic_operations. */
#include <assert.h>
#include <infiniband/mlx5dv.h>
#include <stdlib.h>

struct queue_pair {
    struct mlx5dv_qp_ex verbs;
    struct ibv_qp_ex *qp;
};

bool mlx5dv_is_supported(struct ibv_device *device) { return device != NULL; }

struct ibv_context *mlx5dv_open_device(struct ibv_device *device, struct mlx5dv_context_attr *attr) {
    assert(attr->flags == MLX5DV_CONTEXT_FLAGS_DEVX && attr->comp_mask == 0);
    return ibv_open_device(device);
}

int mlx5dv_devx_general_cmd(struct ibv_context *context, const void *in, size_t in_length, void *out,
                            size_t out_length) {
    const uint8_t *command = in;
    uint8_t *page = (uint8_t *)out + 16;
    assert(context && in_length == 16 && out_length == 16 + 4096);
    assert(command[0] == 1 && command[1] == 0 && (command[7] & 1));
    if (command[7] >> 1 == 0) {
        page[0x88 / 8] = 15; /* log_max_qp_sz */
        page[0x21e / 8] = 2; /* atomic */
    } else {
        page[0x40 / 8] = 0x40; /* Old values of 8 bytes come in the host's order. */
        page[0x98 / 8] = atoi(getenv("MLX5_OPERATIONS"));
        page[0xb8 / 8] = 4 | 8;
    }
    return 0;
}

struct ibv_qp *mlx5dv_create_qp(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr,
                                struct mlx5dv_qp_init_attr *own) {
    assert(own->send_ops_flags == MLX5DV_QP_EX_WITH_RAW_WQE);
    assert(own->create_flags == MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE);
    return ibv_create_qp_ex(context, attr);
}

static uint64_t operand(const void *operands, int bytes, int index) {
    return bytes == 8 ? be64toh(((const uint64_t *)operands)[index])
                      : be32toh(((const uint32_t *)operands)[index]);
}

static void raw_wqe(struct mlx5dv_qp_ex *verbs, const void *wqe) {
    struct ibv_qp_ex *qp = ((struct queue_pair *)verbs)->qp;
    const struct mlx5_wqe_ctrl_seg *control = wqe;
    const struct mlx5_wqe_raddr_seg *remote = (const void *)(control + 1);
    const struct mlx5_wqe_data_seg *data = (const void *)(control + (be32toh(control->qpn_ds) & 0x3f) - 1);
    const void *operands = remote + 1;
    uint32_t first = be32toh(control->opmod_idx_opcode);
    int bytes = 4 << (first >> 24 & 7);
    void *target = (void *)be64toh(remote->raddr);
    assert(be32toh(control->qpn_ds) >> 8 == qp->qp_base.qp_num && (int)be32toh(data->byte_count) == bytes);

    uint64_t old = 0, new;
    memcpy(&old, target, bytes);
    if ((first & 0xff) == MLX5_OPCODE_ATOMIC_MASKED_FA) {
        uint64_t add = operand(operands, bytes, 0), tops = operand(operands, bytes, 1);
        new = ((old & ~tops) + (add & ~tops)) ^ ((old ^ add) & tops);
    } else {
        bool equal = !((old ^ operand(operands, bytes, 1)) & operand(operands, bytes, 3));
        uint64_t mask = equal ? operand(operands, bytes, 2) : 0;
        new = (old & ~mask) | (operand(operands, bytes, 0) & mask);
    }
    memcpy(target, &new, bytes);
    uint64_t result = bytes == 8 ? old : htobe32(old);
    memcpy((void *)be64toh(data->addr), &result, bytes);

    qp->wr_flags = control->fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE ? IBV_SEND_SIGNALED : 0;
    ibv_wr_rdma_write(qp, 0, 0);
    ibv_wr_set_sge_list(qp, 0, NULL);
}

struct mlx5dv_qp_ex *mlx5dv_qp_ex_from_ibv_qp_ex(struct ibv_qp_ex *qp) {
    struct queue_pair *made = calloc(1, sizeof *made);
    made->verbs.wr_raw_wqe = raw_wqe;
    made->qp = qp;
    return &made->verbs;
}
