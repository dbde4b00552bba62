/* Supplies XRC, of which rxe's provider has only the making of shared queues. */
#include "verbena.h"

#include <malloc.h>
#include <stdio.h>

#include "abi.h"
#include "commands.h"

/* The provider's own queue pair is smaller. In one of zeros it finds no rings to post to or to unmap. */
enum { RECEIVER_BYTES = 1024 };
enum { REQUESTS_AT_ONCE = 16, OWN_SEND_FLAGS = (1 << SHIM_SRQ_NUMBER_SHIFT) - 1 };

static struct qp *(*_Atomic next_create_qp_ex)(struct context *, void *);
static int (*_Atomic next_post_send)(struct qp *, struct send_wr *, struct send_wr **);
static _Atomic size_t queue_offset, cursor_offset;

static struct xrcd *open_xrcd(struct context *context, struct xrcd_init_attr *attr) {
    if (attr->comp_mask != XRCD_FD_AND_OFLAGS)
        return no_object(attr->comp_mask > XRCD_FD_AND_OFLAGS ? EOPNOTSUPP : EINVAL);
    int file = -1;
    if (attr->fd != -1) {
        /* The daemon keeps this open, and a copy of the program's own would keep its flock too. */
        char path[32];
        snprintf(path, sizeof path, "/proc/self/fd/%d", attr->fd);
        if ((file = syscall(SYS_openat, AT_FDCWD, path, O_PATH | O_CLOEXEC)) < 0) return no_object(EBADF);
    }
    struct xrcd *xrcd = calloc(1, sizeof *xrcd);
    struct handle_resp made;
    struct open_xrcd_command command = {(uintptr_t)&made, attr->fd, attr->oflags};
    int error = xrcd ? send_command(context, UVERBS_OPEN_XRCD, &command, sizeof command, sizeof made, file) : ENOMEM;
    close_quietly(file);
    if (error) return free(xrcd), no_object(error);
    *xrcd = (struct xrcd){context, XRCD_HAS_HANDLE, made.handle};
    return xrcd;
}

static int close_xrcd(struct xrcd *xrcd) {
    int error = send_command(xrcd->context, UVERBS_CLOSE_XRCD, &xrcd->handle, sizeof xrcd->handle, 0, -1);
    if (!error) free(xrcd);
    return error;
}

static int get_srq_num(struct srq *srq, uint32_t *number) {
    if (srq->srq_type != SRQT_XRC) return EOPNOTSUPP;
    *number = srq->srq_num;
    return 0;
}

/* Makes a receiver, or with a number opens one. The provider modifies, queries and destroys it. */
static struct qp *new_receiver(struct context *context, struct xrcd *xrcd, void *qp_context, const uint32_t *number) {
    if (!xrcd || xrcd->context != context) return no_object(EINVAL);
    struct qp *qp = calloc(1, RECEIVER_BYTES);
    if (!qp) return NULL;
    struct { uint32_t handle, number; } made;
    struct create_qp_command create = {(uintptr_t)&made, (uintptr_t)qp, xrcd->handle, .qp_type = QPT_XRC_RECV};
    struct open_qp_command open = {(uintptr_t)&made, (uintptr_t)qp, xrcd->handle, number ? *number : 0, QPT_XRC_RECV,
                                   {0}};
    int error = number ? send_command(context, UVERBS_OPEN_QP, &open, sizeof open, sizeof made, -1)
                       : send_command(context, UVERBS_CREATE_QP, &create, sizeof create, sizeof made, -1);
    if (error) return free(qp), no_object(error);
    *qp = (struct qp){.context = context, .qp_context = qp_context, .handle = made.handle, .qp_num = made.number,
                      .state = number ? QPS_UNKNOWN : QPS_RESET, .qp_type = QPT_XRC_RECV,
                      .mutex = PTHREAD_MUTEX_INITIALIZER, .cond = PTHREAD_COND_INITIALIZER};
    return qp;
}

static struct qp *open_qp(struct context *context, struct qp_open_attr *attr) {
    if (attr->comp_mask > (QP_OPEN_REQUIRED | QP_OPEN_CONTEXT)) return no_object(EOPNOTSUPP);
    if ((attr->comp_mask & QP_OPEN_REQUIRED) != QP_OPEN_REQUIRED || attr->qp_type != QPT_XRC_RECV)
        return no_object(EINVAL);
    return new_receiver(context, attr->xrcd, attr->comp_mask & QP_OPEN_CONTEXT ? attr->qp_context : NULL,
                        &attr->qp_num);
}

/* Like the provider's own setters, this reaches back to the request that was built last. */
static void set_xrc_srqn(struct qp *qp, uint32_t number) {
    struct provider_send_cursor *cursor = (void *)((char *)qp + cursor_offset);
    if (cursor->error) return;
    struct ring *ring = ((struct provider_send_queue *)((char *)qp + queue_offset))->ring;
    size_t last = (cursor->next - 1) & ring->index_mask;
    struct send_wqe *wqe = (void *)(ring->data + (last << ring->log2_elem_size));
    wqe->send_flags = (wqe->send_flags & OWN_SEND_FLAGS) | number << SHIM_SRQ_NUMBER_SHIFT;
}

/* The provider's layout changes with its version. So its send queue is known by its limits, and its cursor
 * by the error that too much inline data leaves there until the next ibv_wr_start. */
static bool find_layout(struct qp *qp, const struct qp_cap *cap) {
    qp->wr_start(qp);
    qp->wr_set_inline_data(qp, NULL, SIZE_MAX);
    qp->wr_abort(qp);
    size_t size = malloc_usable_size(qp), at = sizeof *qp;
    for (; at + sizeof(struct provider_send_queue) <= size; at += sizeof(void *)) {
        struct provider_send_queue *queue = (void *)((char *)qp + at);
        if (queue->max_sge == cap->max_send_sge && queue->max_inline == cap->max_inline_data && queue->ring) break;
    }
    for (size_t next = at + sizeof(struct provider_send_queue); next + sizeof(struct provider_send_cursor) <= size;
         next += 4) {
        if (((struct provider_send_cursor *)((char *)qp + next))->error != ENOSPC) continue;
        queue_offset = at;
        cursor_offset = next;
        return true;
    }
    return false;
}

static struct qp *new_sender(struct context *context, struct qp_init_attr *attr) {
    struct qp_init_attr as_rc = *attr;
    as_rc.qp_type = QPT_RC;
    as_rc.comp_mask &= ~QP_INIT_XRCD;
    as_rc.recv_cq = attr->send_cq;
    as_rc.srq = NULL;
    as_rc.cap.max_recv_wr = SHIM_XRC_SEND_AS_RC;
    struct qp *qp = next_create_qp_ex(context, &as_rc);
    if (!qp) return NULL;
    qp->qp_type = QPT_XRC_SEND;
    qp->recv_cq = NULL;
    attr->cap = as_rc.cap;
    if (!(attr->comp_mask & QP_INIT_SEND_OPS)) return qp;
    if (find_layout(qp, &attr->cap)) {
        qp->wr_set_xrc_srqn = set_xrc_srqn;
        return qp;
    }
    print_error("This rdma-core's rxe provider is too new for ibv_wr_set_xrc_srqn. Use ibv_post_send.");
    ((int (*)(struct qp *))in_libibverbs("ibv_destroy_qp"))(qp);
    return no_object(EOPNOTSUPP);
}

static struct qp *create_qp_ex(struct context *context, void *attributes) {
    struct qp_init_attr *attr = attributes;
    if (attr->qp_type == QPT_XRC_SEND) return new_sender(context, attr);
    if (attr->qp_type != QPT_XRC_RECV) return next_create_qp_ex(context, attr);
    if (attr->comp_mask & QP_INIT_CREATE_FLAGS && attr->create_flags) return no_object(EOPNOTSUPP);
    struct qp *qp = new_receiver(context, attr->comp_mask & QP_INIT_XRCD ? attr->xrcd : NULL, attr->qp_context, NULL);
    /* A receiver has no protection domain, but librdmacm takes its identifier's from here. */
    if (qp) qp->pd = attr->pd;
    return qp;
}

/* The provider gets copies, since the program's requests are not ours to change. */
static int post_xrc(struct qp *qp, struct send_wr *list, struct send_wr **bad) {
    while (list) {
        struct send_wr copies[REQUESTS_AT_ONCE], *originals[REQUESTS_AT_ONCE], *refused = NULL;
        int count = 0;
        for (; list && count < REQUESTS_AT_ONCE; list = list->next, count++) {
            originals[count] = list;
            copies[count] = *list;
            copies[count].send_flags = (list->send_flags & OWN_SEND_FLAGS) | list->remote_srqn << SHIM_SRQ_NUMBER_SHIFT;
            copies[count].next = copies + count + 1;
        }
        copies[count - 1].next = NULL;
        int error = next_post_send(qp, copies, &refused);
        if (error) {
            *bad = originals[refused ? refused - copies : 0];
            return error;
        }
    }
    return 0;
}

static int post_send(struct qp *qp, struct send_wr *list, struct send_wr **bad) {
    return qp->qp_type == QPT_XRC_SEND && list && bad ? post_xrc(qp, list, bad) : next_post_send(qp, list, bad);
}

void supply_xrc(struct extended_context *extended) {
    next_create_qp_ex = extended->create_qp_ex;
    next_post_send = extended->context.post_send;
    extended->create_qp_ex = create_qp_ex;
    extended->context.post_send = post_send;
    extended->open_qp = open_qp;
    extended->get_srq_num = get_srq_num;
}

void supply_xrc_domains(struct extended_context *extended) {
    extended->open_xrcd = open_xrcd;
    extended->close_xrcd = close_xrcd;
}
