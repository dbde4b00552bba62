/* The library's part of `verbena run --strict`. The checks are the daemon's, and it reports to the job's supervisor.
 * A process that has none, such as a rank on another host, prints its own reports and fails as it exits. */
#include "verbena.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "abi.h"

static int (*_Atomic provider_poll_cq)(struct cq *, int, void *);
static int (*_Atomic provider_start_poll)(struct cq *, void *);
static int (*_Atomic provider_next_poll)(struct cq *);
static struct cq *(*_Atomic provider_create_cq_ex)(struct context *, void *);

/* The process that has to ask for its own verdict, and how. */
static struct {
    pid_t process;
    struct descriptor connection;
    uint64_t token;
} unsupervised;

bool is_strict(void) {
    const char *job = getenv("VERBENA_STRICT");
    return job && *job && strcmp(job, "0") != 0;
}

/* Any user can take a name, so only a supervisor that would take our reports counts. */
static int connect_supervisor(void) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t length = offsetof(struct sockaddr_un, sun_path) + 1 +
                       sprintf(address.sun_path + 1, STRICT_SOCKET, getenv("VERBENA_STRICT"));
    int fd = syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct ucred owner;
    if (syscall(SYS_connect, fd, &address, length) == 0 &&
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &owner, &(socklen_t){sizeof owner}) == 0 &&
        (owner.uid == geteuid() || owner.uid == 0 || geteuid() == 0))
        return fd;
    close_quietly(fd);
    return -1;
}

void start_strict(struct descriptor connection, uint64_t token) {
    char text[256];
    const char *excepted = getenv("VERBENA_STRICT_EXCEPT");
    int length = snprintf(text, sizeof text, "%.48s[%d]%c%.128s", program_invocation_short_name, getpid(), 0,
                          excepted ? excepted : "");
    int supervisor = connect_supervisor();
    int error = call_daemon(connection.fd, &(struct call){.kind = REQUEST_STRICT, .program = token, .data = text,
                                                          .length = length, .sent = {supervisor},
                                                          .sent_count = supervisor >= 0});
    close_quietly(supervisor);
    if (error) print_error("%s runs without the checks of --strict: %s.", text, strerror(error));
    unsupervised.process = supervisor < 0 ? getpid() : 0;
    unsupervised.connection = connection;
    unsupervised.token = token;
}

static void ask_for_verdict(int status, void *unused) {
    (void)unused;
    uint8_t fails = false;
    if (unsupervised.process != getpid() || !is_same_file(unsupervised.connection.fd, &unsupervised.connection)) return;
    call_daemon(unsupervised.connection.fd, &(struct call){.kind = REQUEST_VERDICT, .program = unsupervised.token,
                                                           .answer = &fails, .answer_size = sizeof fails});
    /* glibc goes on with the remaining handlers, and flushes the streams. */
    if (fails && status == 0) exit(STRICT_FAILURE);
}

/* A handler that on_exit took before main runs after all destructors, which may yet free things. */
__attribute__((constructor)) static void prepare_verdict(void) {
    if (is_strict()) on_exit(ask_for_verdict, NULL);
}

/* After a poll, the daemon looks at the send buffers that completions free, before the program can know of them. */
static void report(struct cq *cq, enum request_kind kind) {
    struct file *file = file_at(cq->context->cmd_fd);
    if (!file || file->node != UVERBS || (kind == REQUEST_POLLED && !file->control->checked)) return;
    int saved = errno;
    if (!file->daemon_gone && is_same_file(file->connection.fd, &file->connection))
        call_daemon(file->connection.fd, &(struct call){.kind = kind, .program = program_token(),
                                                        .data = &cq->handle, .length = sizeof cq->handle});
    errno = saved;
}

static int poll_cq(struct cq *cq, int most, void *completions) {
    int count = provider_poll_cq(cq, most, completions);
    if (count > 0) report(cq, REQUEST_POLLED);
    return count;
}

static int start_poll(struct cq *cq, void *attributes) {
    int error = provider_start_poll(cq, attributes);
    if (!error) report(cq, REQUEST_POLLED);
    return error;
}

static int next_poll(struct cq *cq) {
    int error = provider_next_poll(cq);
    if (!error) report(cq, REQUEST_POLLED);
    return error;
}

static struct cq *create_cq_ex(struct context *context, void *attributes) {
    struct cq *cq = provider_create_cq_ex(context, attributes);
    if (cq) {
        provider_start_poll = cq->start_poll;
        provider_next_poll = cq->next_poll;
        cq->start_poll = start_poll;
        cq->next_poll = next_poll;
        report(cq, REQUEST_EXTENDED_CQ); /* libibverbs may have made it with the plain command. */
    }
    return cq;
}

void wrap_strict(struct extended_context *extended) {
    provider_create_cq_ex = extended->create_cq_ex;
    extended->create_cq_ex = create_cq_ex;
    provider_poll_cq = extended->context.poll_cq;
    extended->context.poll_cq = poll_cq;
}
