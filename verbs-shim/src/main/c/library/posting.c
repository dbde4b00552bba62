/* Replaces ibv_wr_set_inline_data_list. Before rdma-core 64 the provider does not add up the
 * lengths, so it sends no bytes, and lets a long list overrun the send queue. */
#include "verbena.h"

#include "abi.h"

static struct qp *(*_Atomic provider_create_qp_ex)(struct context *, void *);

static void set_inline_data_list(struct qp *qp, size_t count, const struct data_buffer *list) {
    char joined[MOST_INLINE_BYTES];
    size_t length = 0, i = 0;
    for (; i < count && list[i].length <= sizeof joined - length; length += list[i++].length)
        if (list[i].length) memcpy(joined + length, list[i].addr, list[i].length);
    /* The provider refuses a length above the queue pair's limit before it reads anything. */
    qp->wr_set_inline_data(qp, joined, i == count ? length : SIZE_MAX);
}

static struct qp *create_qp_ex(struct context *context, void *attributes) {
    struct qp *qp = provider_create_qp_ex(context, attributes);
    if (qp && qp->wr_set_inline_data_list) qp->wr_set_inline_data_list = set_inline_data_list;
    return qp;
}

void wrap_posting(struct extended_context *extended) {
    provider_create_qp_ex = extended->create_qp_ex;
    extended->create_qp_ex = create_qp_ex;
}
