/* Makes polling an empty completion queue yield the core, which the daemon may need to fill it.
 * The provider polls shared memory and calls nothing, so its function pointers are wrapped. */
#include "verbena.h"

#include <linux/futex.h>
#include <sched.h>
#include <time.h>

#include "abi.h"

enum { OTHER_WORK_NANOS = 5000, SLEEP_AFTER_NANOS = 60000, MAX_SLEEP_NANOS = 300000 };
enum { TIME_SLICE_NANOS = 500000, MIN_CONTENTION_NANOS = 2000000, MAX_CONTENTION_NANOS = 512000000 };

static int (*_Atomic provider_poll_cq)(struct cq *, int, void *);
static int (*_Atomic provider_start_poll)(struct cq *, void *);
static struct cq *(*_Atomic provider_create_cq_ex)(struct context *, void *);

static int64_t nanos(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* What a thread has learned from its empty polls. */
static _Thread_local struct {
    struct control *control;
    uint32_t progress;
    int64_t since, last;                 /* The first and the latest with nothing else between. */
    int64_t woken;                       /* When its last sleep ended. */
    int64_t contended_until, contention; /* Until when, and for how long, yields are avoided. */
} idle;

/* A yield hands a CPU-bound process a whole time slice. If that recurs at once, yields pause ever longer. */
static int64_t yield(int64_t now) {
    sched_yield();
    int64_t end = nanos();
    if (end - now > TIME_SLICE_NANOS) {
        bool again = now - idle.contended_until < TIME_SLICE_NANOS;
        idle.contention = !again ? MIN_CONTENTION_NANOS
                          : idle.contention < MAX_CONTENTION_NANOS ? 4 * idle.contention : idle.contention;
        idle.contended_until = end + idle.contention;
    }
    return end;
}

/* The sleep is short, and no longer than the wait so far, since the thread may be watching for other things. */
static int64_t sleep_until_completion(struct control *control, int64_t waited) {
    struct timespec timeout = {.tv_nsec = waited < SLEEP_AFTER_NANOS ? SLEEP_AFTER_NANOS
                                          : waited < MAX_SLEEP_NANOS ? waited : MAX_SLEEP_NANOS};
    int saved = errno;
    control->napping = 1;
    syscall(SYS_futex, &control->progress, FUTEX_WAIT, idle.progress, &timeout, NULL, 0);
    errno = saved;
    return idle.woken = nanos();
}

/* A thread sleeps if it does nothing but poll, and its core is wanted. Unlike one that yields, it gets the
 * core back as soon as it is woken. */
static void yield_or_sleep(struct control *control) {
    int64_t now = nanos();
    uint32_t progress = control->progress;
    if (control != idle.control || progress != idle.progress || now - idle.last > OTHER_WORK_NANOS)
        idle.since = now;
    idle.control = control;
    idle.progress = progress;
    int64_t waited = now - idle.since;
    /* One that works between its polls sleeps now and then too, or it would be a CPU-bound process to its peer. */
    if (now < idle.contended_until)
        idle.last = waited == 0 && now - idle.woken < SLEEP_AFTER_NANOS ? now : sleep_until_completion(control, waited);
    else if (waited >= SLEEP_AFTER_NANOS && atomic_load_explicit(&control->crowded, memory_order_relaxed))
        idle.last = sleep_until_completion(control, waited);
    else
        idle.last = yield(now);
}

static struct file *file_of(struct cq *cq) {
    struct file *file = file_at(cq->context->cmd_fd);
    return file && file->node == UVERBS ? file : NULL;
}

/* UCX arms a queue that it has found empty, and sleeps without polling again. "Empty" is recorded
 * ahead of the poll that confirms it, so each completion is either polled or marked as missed. */
static void record_poll(struct file *file, struct cq *cq, bool empty) {
    if (!cq->channel || cq->handle >= MAX_HANDLES) return;
    _Atomic uint8_t *state = &file->control->armed[cq->handle];
    uint8_t old = *state, new;
    do new = (old & (MAY_ARM | ARMED_SOLICITED | ARMED_ANY)) | (empty ? POLLED_EMPTY : 0);
    while (new != old && !atomic_compare_exchange_weak(state, &old, new));
}

/* Returns whether the queue can still fill. */
static bool after_poll(struct file *file, struct cq *cq, bool empty) {
    if (!empty) record_poll(file, cq, false);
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
        record_poll(file, cq, true);
        count = provider_poll_cq(cq, most, completions);
    }
    return after_poll(file, cq, count == 0) ? count : -EIO;
}

static int start_poll(struct cq *cq, void *attributes) {
    int error = provider_start_poll(cq, attributes);
    struct file *file = file_of(cq);
    if (!file) return error;
    if (error == ENOENT) {
        yield_or_sleep(file->control);
        record_poll(file, cq, true);
        error = provider_start_poll(cq, attributes);
    }
    return after_poll(file, cq, error == ENOENT) ? error : EIO;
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
