/* Sends one request to the daemon and takes its reply, which may bring text for standard error. */
#include "verbena.h"

#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>

void print_error(const char *format, ...) {
    char line[1024] = "verbena: ";
    size_t start = strlen(line);
    int saved = errno;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + start, sizeof line - start - 1, format, arguments);
    va_end(arguments);
    strcat(line, "\n");
    syscall(SYS_write, STDERR_FILENO, line, strlen(line));
    errno = saved;
}

bool explanations_on(void) {
    const char *setting = getenv("VERBENA_EXPLAIN");
    return !setting || strcmp(setting, "0") != 0;
}

union descriptors {
    struct cmsghdr header;
    char space[CMSG_SPACE(4 * sizeof(int))];
};

static int send_request(int connection, int reply_socket, const struct call *call) {
    struct request request = {.kind = call->kind, .populated = call->populated, .program = call->program};
    struct iovec parts[] = {{&request, sizeof request}, {(void *)call->data, call->length}};
    int sent[] = {reply_socket, call->sent[0], call->sent[1], call->sent[2]};
    size_t bytes = (1 + call->sent_count) * sizeof(int);
    union descriptors control = {.header = {.cmsg_len = CMSG_LEN(bytes), .cmsg_level = SOL_SOCKET,
                                            .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), sent, bytes);
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2, .msg_control = &control,
                             .msg_controllen = CMSG_SPACE(bytes)};
    while (sendmsg(connection, &message, MSG_NOSIGNAL) < 0) {
        if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = connection, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return errno == EPIPE || errno == ENOTCONN || errno == ECONNREFUSED ? ECONNRESET : errno;
        }
    }
    return 0;
}

/* Another thread's fork may have copied the reply socket, so the connection is watched too. */
static ssize_t await_reply(int connection, int reply_socket, struct msghdr *message) {
    struct pollfd watched[] = {{.fd = reply_socket, .events = POLLIN}, {.fd = connection}};
    while (poll(watched, 2, -1) < 0 && errno == EINTR) {}
    return recvmsg(reply_socket, message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
}

static int take_reply(int connection, int reply_socket, struct call *call) {
    struct {
        struct reply reply;
        char rest[MAX_REPLY];
    } in;
    union descriptors control = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&in, sizeof in}, .msg_iovlen = 1,
                             .msg_control = &control, .msg_controllen = sizeof control};
    ssize_t rest = await_reply(connection, reply_socket, &message) - (ssize_t)sizeof in.reply;
    if (rest < 0 || in.reply.length > rest) return ECONNRESET;
    if (control.header.cmsg_type == SCM_RIGHTS)
        memcpy(&call->received, CMSG_DATA(&control.header), sizeof(int));
    if (message.msg_flags & MSG_CTRUNC) return EMFILE;

    if (in.reply.descriptor_at >= 0) memcpy(in.rest + in.reply.descriptor_at, &call->received, 4);
    if (call->answer) {
        memcpy(call->answer, in.rest, in.reply.length < call->answer_size ? in.reply.length
                                                                          : call->answer_size);
    } else if (in.reply.length > 0) {
        memcpy((void *)(uintptr_t)in.reply.address, in.rest, in.reply.length);
    }
    if (rest > in.reply.length && (call->kind == REQUEST_PROGRAM || call->kind == REQUEST_FAULT || explanations_on() || is_strict()))
        syscall(SYS_write, STDERR_FILENO, in.rest + in.reply.length, rest - in.reply.length);
    call->wanted = in.reply.wanted;
    return in.reply.error;
}

/* A program that has used up its descriptors must still be able to work and to free things. So two
 * numbers are held back, which one call at a time may give up for its reply socket. */
static pthread_mutex_t reserve_lock = PTHREAD_MUTEX_INITIALIZER;
static struct descriptor reserve[2] = {{.fd = -1}, {.fd = -1}};
static _Atomic bool has_reserve;

static int make_pair(int pair[2]) {
    return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) == 0 ? 0 : errno;
}

static void release_reserve(void) {
    for (int i = 0; has_reserve && i < 2; i++) {
        if (is_same_file(reserve[i].fd, &reserve[i])) close_quietly(reserve[i].fd);
    }
    has_reserve = false;
}

static void make_reserve(void) {
    int pair[2];
    if (has_reserve || make_pair(pair) != 0) return;
    for (int i = 0; i < 2; i++) identify(move_to_high_fd(pair[i]), &reserve[i]);
    has_reserve = true;
}

/* Another thread may have held the lock at the fork. */
void forget_reserve(void) {
    pthread_mutex_init(&reserve_lock, NULL);
    release_reserve();
}

/* Unless it is `frugal`, the reply may bring a descriptor under a number that the pair had. */
static int exchange(int connection, int pair[2], bool frugal, struct call *call) {
    int error = send_request(connection, pair[1], call);
    if (frugal) {
        syscall(SYS_dup3, pair[0], pair[1], O_CLOEXEC);
    } else {
        close_quietly(pair[1]);
    }
    if (!error) error = take_reply(connection, pair[0], call);
    close_quietly(pair[0]);
    if (frugal) close_quietly(pair[1]);
    return error;
}

static int exchange_on_reserve(int connection, struct call *call) {
    int pair[2];
    pthread_mutex_lock(&reserve_lock);
    release_reserve();
    int error = make_pair(pair);
    if (!error) error = exchange(connection, pair, true, call);
    make_reserve();
    pthread_mutex_unlock(&reserve_lock);
    return error;
}

static int call_once(int connection, struct call *call) {
    int pair[2], cancellable;
    call->received = call->wanted = -1;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);
    if (!has_reserve && !is_vfork_child() && pthread_mutex_trylock(&reserve_lock) == 0) {
        make_reserve();
        pthread_mutex_unlock(&reserve_lock);
    }
    int error = make_pair(pair);
    if (!error) {
        error = exchange(connection, pair, false, call);
    } else if (error == EMFILE && !is_vfork_child()) {
        error = exchange_on_reserve(connection, call);
    }
    pthread_setcancelstate(cancellable, NULL);
    return error;
}

/* Returns an errno. ECONNRESET means that the daemon is gone. */
int call_daemon(int connection, struct call *call) {
    int error = call_once(connection, call);
    if (call->wanted < 0 || call->sent_count >= 2) return error;
    call->sent[call->sent_count++] = call->wanted;
    return call_once(connection, call);
}
