/* Makes polling an empty completion queue yield the core, which the daemon may need to fill it.
 * The provider polls shared memory and calls nothing, so its function pointers are wrapped. */
#include "verbena.h"

#include <linux/futex.h>
#include <sched.h>
#include <time.h>

#include "abi.h"

enum { OTHER_WORK_NANOS = 5000, SLEEP_AFTER_NANOS = 60000, MAX_SLEEP_NANOS = 300000 };

static int (*_Atomic provider_poll_cq)(struct cq *, int, void *);
static int (*_Atomic provider_start_poll)(struct cq *, void *);
static struct cq *(*_Atomic provider_create_cq_ex)(struct context *, void *);

static int64_t nanos(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* A thread that has only polled an empty queue sleeps until the next completion. The sleep is
 * short, and no longer than the wait so far, since the thread may be watching for other things. */
static void yield_or_sleep(struct control *control) {
    static _Thread_local struct {
        struct control *control;
        uint32_t progress;
        int64_t since, last;
    } idle;
    if (!atomic_load_explicit(&control->crowded, memory_order_relaxed)) {
        sched_yield();
        return;
    }
    int64_t now = nanos();
    uint32_t progress = control->progress;
    if (control != idle.control || progress != idle.progress || now - idle.last > OTHER_WORK_NANOS)
        idle.since = now;
    idle.control = control;
    idle.progress = progress;

    int64_t waited = now - idle.since;
    if (waited < SLEEP_AFTER_NANOS) {
        sched_yield();
    } else {
        struct timespec timeout = {.tv_nsec = waited < MAX_SLEEP_NANOS ? waited : MAX_SLEEP_NANOS};
        int saved = errno;
        control->napping = 1;
        syscall(SYS_futex, &control->progress, FUTEX_WAIT, progress, &timeout, NULL, 0);
        errno = saved;
    }
    idle.last = nanos();
}

static struct file *file_of(struct cq *cq) {
    struct file *file = file_at(cq->context->cmd_fd);
    return file && file->node == UVERBS ? file : NULL;
}

/* Returns whether the queue can still fill. */
static bool after_poll(struct file *file, bool empty) {
    collect_notes(file);
    return !empty || !is_daemon_gone(file);
}

/* poll_cq and start_poll poll again after they yield. A stale "empty" would let a program see
 * a disconnection before the completions that came ahead of it, which crashes libfabric. */
static int poll_cq(struct cq *cq, int most, void *completions) {
    int count = provider_poll_cq(cq, most, completions);
    struct file *file = file_of(cq);
    if (!file) return count;
    if (count == 0) {
        yield_or_sleep(file->control);
        count = provider_poll_cq(cq, most, completions);
    }
    return after_poll(file, count == 0) ? count : -EIO;
}

static int start_poll(struct cq *cq, void *attributes) {
    int error = provider_start_poll(cq, attributes);
    struct file *file = file_of(cq);
    if (!file) return error;
    if (error == ENOENT) {
        yield_or_sleep(file->control);
        error = provider_start_poll(cq, attributes);
    }
    return after_poll(file, error == ENOENT) ? error : EIO;
}

static struct cq *create_cq_ex(struct context *context, void *attributes) {
    struct cq *cq = provider_create_cq_ex(context, attributes);
    if (cq) {
        provider_start_poll = cq->start_poll;
        cq->start_poll = start_poll;
    }
    return cq;
}

void wrap_polling(struct extended_context *extended) {
    provider_create_cq_ex = extended->create_cq_ex;
    extended->create_cq_ex = create_cq_ex;
    provider_poll_cq = extended->context.poll_cq;
    extended->context.poll_cq = poll_cq;
}

bool is_polling_wrapped(const struct context *context) {
    return context->poll_cq == poll_cq;
}
