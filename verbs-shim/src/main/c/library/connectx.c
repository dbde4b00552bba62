/* Wraps libmlx5's operations. Its doorbell is a store, which the daemon finds only when it next looks,
 * so a post through the verbs also rings as rxe's provider does. */
#include "verbena.h"

#include "abi.h"

/* libmlx5 chooses these for each queue, and the wrappers above them keep one of each for all queues. */
struct poll_functions {
    int (*start_poll)(struct cq *, void *);
    int (*next_poll)(struct cq *);
};

static int (*_Atomic provider_post_send)(struct qp *, struct send_wr *, struct send_wr **);
static int (*_Atomic provider_wr_complete)(struct qp *);
static int (*_Atomic provider_req_notify_cq)(struct cq *, int);
static struct cq *(*_Atomic provider_create_cq_ex)(struct context *, void *);

bool is_connectx(const struct context *context) {
    return strncmp(((struct device *)context->device)->name, "mlx5_", 5) == 0;
}

/* The post has happened, so a doorbell that fails can only leave it to the daemon's own look. But a forked child
 * may have posted to its copy of the parent's ring, which only the daemon can tell. Returns EPERM then. */
static int ring(struct qp *qp) {
    struct doorbell_command command = {{UVERBS_POST_SEND, sizeof command / 4, 0}, .qp_handle = qp->handle};
    struct file *file = file_at(qp->context->cmd_fd);
    if (!file || (file->opener == own_process() && write_fast_path(file, &command, sizeof command)) || file->daemon_gone)
        return 0;
    int saved = errno;
    bool foreign = write_node(qp->context->cmd_fd, file, &command, sizeof command) < 0 && errno == EPERM;
    errno = saved;
    return foreign ? EPERM : 0;
}

static int post_send(struct qp *qp, struct send_wr *list, struct send_wr **bad) {
    int error = provider_post_send(qp, list, bad);
    if ((error && *bad == list) || !ring(qp)) return error;
    *bad = list;
    return EPERM;
}

static int wr_complete(struct qp *qp) {
    int error = provider_wr_complete(qp);
    return error ? error : ring(qp);
}

/* libmlx5 sets this function anew as a queue pair reaches RTS. */
void wrap_wr_complete(struct qp *qp) {
    if (!qp->wr_complete || qp->wr_complete == wr_complete) return;
    provider_wr_complete = qp->wr_complete;
    qp->wr_complete = wr_complete;
}

/* An arming for solicited events must not narrow one for any, and the doorbell record keeps only the last. */
static int req_notify_cq(struct cq *cq, int solicited_only) {
    struct file *file = file_at(cq->context->cmd_fd);
    if (file && cq->handle < MAX_HANDLES &&
        atomic_fetch_or(&file->control->armed[cq->handle], solicited_only ? 0 : ARMED_ANY) & ARMED_ANY)
        solicited_only = 0;
    return provider_req_notify_cq(cq, solicited_only);
}

static struct poll_functions *functions_of(struct cq *cq) {
    struct file *file = file_at(cq->context->cmd_fd);
    return file && file->poll_functions && cq->handle < MAX_HANDLES ? &file->poll_functions[cq->handle] : NULL;
}

static int start_poll(struct cq *cq, void *attributes) {
    struct poll_functions *own = functions_of(cq);
    return own ? own->start_poll(cq, attributes) : EBADF;
}

static int next_poll(struct cq *cq) {
    struct poll_functions *own = functions_of(cq);
    return own ? own->next_poll(cq) : EBADF;
}

static struct cq *create_cq_ex(struct context *context, void *attributes) {
    struct cq *cq = provider_create_cq_ex(context, attributes);
    if (!cq) return NULL;
    struct poll_functions *own = functions_of(cq);
    if (!own) {
        ((int (*)(struct cq *))in_libibverbs("ibv_destroy_cq"))(cq);
        return no_object(ENOMEM);
    }
    *own = (struct poll_functions){cq->start_poll, cq->next_poll};
    cq->start_poll = start_poll;
    cq->next_poll = next_poll;
    return cq;
}

void wrap_connectx(struct extended_context *extended) {
    struct file *file = file_at(extended->context.cmd_fd);
    if (!file->poll_functions) file->poll_functions = calloc(MAX_HANDLES, sizeof *file->poll_functions);
    file->opener = own_process();
    provider_create_cq_ex = extended->create_cq_ex;
    extended->create_cq_ex = create_cq_ex;
    provider_req_notify_cq = extended->context.req_notify_cq;
    extended->context.req_notify_cq = req_notify_cq;
    provider_post_send = extended->context.post_send;
    extended->context.post_send = post_send;
}

/* A program that reads its CQEs itself calls nothing that would bring the explanation of an error. */
HOOK(void, abort, (void)) {
    collect_all_notes();
    NEXT(abort)();
    __builtin_unreachable();
}

HOOK(void, __assert_fail, (const char *condition, const char *file, unsigned line, const char *function)) {
    collect_all_notes();
    NEXT(__assert_fail)(condition, file, line, function);
    __builtin_unreachable();
}

__attribute__((destructor)) static void collect_at_exit(void) {
    collect_all_notes();
}
