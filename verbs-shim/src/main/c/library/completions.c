/* What needs the provider's own view of a completion ring: timestamps, a mended ibv_next_poll, and the
 * removal of a reset queue pair's completions. The device's clock is CLOCK_MONOTONIC, and the daemon
 * writes the time behind each completion of a queue that has asked for it. */
#include "verbena.h"

#include <malloc.h>
#include <sched.h>

#include "abi.h"
#include "commands.h"

enum { LOCK_ATTEMPTS = 1000 };

static struct cq *(*_Atomic next_create_cq_ex)(struct context *, void *);
static int (*_Atomic provider_next_poll)(struct cq *);
static _Atomic size_t cursor_offset;

static struct provider_cq_cursor *cursor_of(struct cq *cq) {
    return (void *)((char *)cq + cursor_offset);
}

/* Before rdma-core 55 the provider steps past the last completion, and ibv_end_poll then steps again. The
 * ring seems full of old completions after that. So the provider is asked only when there is a next one. */
static int next_poll(struct cq *cq) {
    struct provider_cq_cursor *cursor = cursor_of(cq);
    if (((cursor->index + 1) & cursor->ring->index_mask) == cursor->ring->producer_index) return errno = ENOENT;
    return provider_next_poll(cq);
}

static struct stamped_completion *current(struct cq *cq) {
    return cursor_of(cq)->completion;
}

static uint64_t read_completion_ts(struct cq *cq) {
    return current(cq)->monotonic;
}

static uint64_t read_completion_wallclock_ns(struct cq *cq) {
    return current(cq)->wallclock;
}

/* What comes before the provider's cursor grows with libibverbs, so it is known by the size of a slot. */
static bool find_cursor(struct cq *cq) {
    if (cursor_offset) return true;
    for (size_t at = sizeof *cq; at + sizeof(struct provider_cq_cursor) <= malloc_usable_size(cq);
         at += sizeof(void *)) {
        struct provider_cq_cursor *cursor = (void *)((char *)cq + at);
        if (cursor->slot_bytes == sizeof(struct stamped_completion) && cursor->ring) {
            cursor_offset = at;
            return true;
        }
    }
    return false;
}

static int ask_for_timestamps(struct cq *cq) {
    cq->read_completion_ts = read_completion_ts;
    cq->read_completion_wallclock_ns = read_completion_wallclock_ns;
    struct handle_command command = {.handle = cq->handle};
    return send_command(cq->context, SHIM_STAMP_CQ, &command, sizeof command, 0, -1);
}

static struct cq *create_cq_ex(struct context *context, void *attributes) {
    struct cq_init_attr *attr = attributes, plain;
    bool stamped = attr->wc_flags & WC_WITH_TIMESTAMPS;
    if (stamped) {
        if (attr->comp_mask & ~CQ_INIT_FLAGS_AND_PD) return no_object(EOPNOTSUPP);
        plain = *attr;
        plain.wc_flags &= ~WC_WITH_TIMESTAMPS;
    }
    struct cq *cq = next_create_cq_ex(context, stamped ? &plain : attr);
    if (!cq) return NULL;
    bool found = find_cursor(cq);
    if (found) {
        provider_next_poll = cq->next_poll;
        cq->next_poll = next_poll;
    } else if (stamped) {
        print_error("This rdma-core's rxe provider is too new for completion timestamps. Leave them out.");
    }
    int error = !stamped ? 0 : found ? ask_for_timestamps(cq) : EOPNOTSUPP;
    if (!error) return cq;
    ((int (*)(struct cq *))in_libibverbs("ibv_destroy_cq"))(cq);
    return no_object(error);
}

static struct stamped_completion *slot(struct ring *ring, uint32_t index) {
    return (struct stamped_completion *)ring->data + (index & ring->index_mask);
}

/* The daemon writes only beyond its own index, so those that stay can move up to it. A shared queue's
 * receives stay, since nothing else would give their buffers back. */
static void remove_from_ring(struct ring *ring, struct qp *qp) {
    uint32_t from = ring->producer_index, to = from;
    for (uint32_t left = (from - ring->consumer_index) & ring->index_mask; left > 0; left--) {
        struct stamped_completion *completion = slot(ring, --from);
        if (completion->qp_num != qp->qp_num || (qp->srq && completion->opcode & WC_RECV))
            *slot(ring, --to) = *completion;
    }
    ring->consumer_index = to & ring->index_mask;
}

static void remove_completions(struct cq *cq, struct qp *qp) {
    if (!cq || !find_cursor(cq)) return;
    struct provider_cq_cursor *cursor = cursor_of(cq);
    /* The caller itself may hold the lock, between ibv_start_poll and ibv_end_poll. */
    for (int attempt = 0; pthread_spin_trylock(&cursor->lock) != 0; sched_yield())
        if (++attempt == LOCK_ATTEMPTS) return;
    struct ring *ring = cursor->ring;
    /* The program may have overwritten the ring's shape, and a failed resize leaves it no ring. */
    if (ring && sizeof *ring + (ring->index_mask + 1ULL) * sizeof(struct stamped_completion) <= cursor->mapped_bytes)
        remove_from_ring(ring, qp);
    pthread_spin_unlock(&cursor->lock);
}

/* Programs that are written for cards connect a failed queue pair anew without polling what it flushed. */
HOOK(int, ibv_modify_qp, (struct qp *qp, uint32_t *state_and_more, int mask)) {
    __auto_type real = VERB(ibv_modify_qp);
    int error = real ? real(qp, state_and_more, mask) : ENOSYS;
    if (error || !(mask & QP_STATE) || !file_at(qp->context->cmd_fd)) return error;
    if (is_connectx(qp->context)) {
        if (*state_and_more == QPS_RTS) wrap_wr_complete(qp);
    } else if (*state_and_more == QPS_RESET) {
        remove_completions(qp->send_cq, qp);
        if (qp->recv_cq != qp->send_cq && qp->qp_type != QPT_XRC_SEND) remove_completions(qp->recv_cq, qp);
    }
    return error;
}

static int query_rt_values(struct context *context, struct values *values) {
    (void)context;
    if (values->comp_mask & ~VALUES_RAW_CLOCK) return EINVAL;
    return values->comp_mask && clock_gettime(CLOCK_MONOTONIC, &values->raw_clock) != 0 ? errno : 0;
}

void wrap_extended_cq(struct extended_context *extended) {
    next_create_cq_ex = extended->create_cq_ex;
    extended->create_cq_ex = create_cq_ex;
}

void supply_clock(struct extended_context *extended) {
    extended->query_rt_values = query_rt_values;
}
