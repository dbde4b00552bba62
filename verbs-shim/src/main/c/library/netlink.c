/* Serves NETLINK_RDMA. The program gets a socket of NETLINK_USERSOCK, on which the kernel does not
 * listen, so that all calls but the sending of a request work as they are.
 *
 * All ways to send are served but libnl's, a sendmsg that names the kernel. That is refused, so that
 * rdma-core looks in sysfs, as it does on an old kernel. */
#include "verbena.h"

#include <linux/netlink.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>

HOOK(int, socket, (int domain, int type, int protocol)) {
    bool is_rdma = domain == AF_NETLINK && protocol == NETLINK_RDMA;
    return NEXT(socket)(domain, type, is_rdma ? NETLINK_USERSOCK : protocol);
}

/* Messages on their way to the program's socket, from one of our own. */
struct delivery {
    int from;
    struct sockaddr_nl to;
    size_t sent, length;
    char messages[];
};

/* Returns false if the program's socket is full. Otherwise the delivery is over, and has been freed. */
static bool deliver(struct delivery *delivery, int flags) {
    while (delivery->sent < delivery->length) {
        struct nlmsghdr *message = (void *)(delivery->messages + delivery->sent);
        message->nlmsg_pid = delivery->to.nl_pid;
        if (syscall(SYS_sendto, delivery->from, message, message->nlmsg_len, flags, &delivery->to,
                    sizeof delivery->to) >= 0) {
            delivery->sent += message->nlmsg_len;
        } else if (errno == EAGAIN) {
            return false;
        } else if (errno != EINTR) {
            break;
        }
    }
    close_quietly(delivery->from);
    free(delivery);
    return true;
}

static void *deliver_rest(void *delivery) {
    deliver(delivery, 0);
    return NULL;
}

/* A long dump does not fit into the socket, so a thread sends the rest as the program reads. */
static int start_delivery(struct delivery *delivery) {
    if (deliver(delivery, MSG_DONTWAIT)) return 0;
    pthread_t thread;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&thread, NULL, deliver_rest, delivery);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error) return pthread_detach(thread);
    close_quietly(delivery->from);
    free(delivery);
    return ENOBUFS;
}

/* Adds the message that ends a dump, or that reports an error or a success. */
static void add_ending(struct delivery *delivery, struct nlmsghdr request, int error) {
    bool done = !error && (request.nlmsg_flags & NLM_F_DUMP) == NLM_F_DUMP;
    if (!error && !done && !(request.nlmsg_flags & NLM_F_ACK)) return;
    struct nlmsghdr *ending = (void *)(delivery->messages + delivery->length);
    *ending = (struct nlmsghdr){.nlmsg_len = NLMSG_LENGTH(done ? sizeof(int) : sizeof(struct nlmsgerr)),
                                .nlmsg_type = done ? NLMSG_DONE : NLMSG_ERROR,
                                .nlmsg_flags = done ? NLM_F_MULTI : NLM_F_CAPPED, .nlmsg_seq = request.nlmsg_seq};
    *(struct nlmsgerr *)NLMSG_DATA(ending) = (struct nlmsgerr){-error, request};
    delivery->length += ending->nlmsg_len;
}

/* The daemon's messages come in a file. Returns an errno. */
static int answer(int fd, const void *data, size_t size) {
    struct nlmsghdr request;
    if (size < sizeof request) return EINVAL;
    memcpy(&request, data, sizeof request);
    struct call call = {.kind = REQUEST_NETLINK, .data = data, .length = size, .received = -1};
    int refusal = ask_daemon(&call);
    off_t length = refusal ? 0 : lseek(call.received, 0, SEEK_END);
    struct delivery *delivery = calloc(1, sizeof *delivery + length + NLMSG_LENGTH(sizeof(struct nlmsgerr)));
    bool ready = delivery && (refusal || pread(call.received, delivery->messages, length, 0) == length) &&
                 getsockname(fd, (void *)&delivery->to, &(socklen_t){sizeof delivery->to}) == 0 &&
                 (delivery->from = syscall(SYS_socket, AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_USERSOCK)) >= 0;
    close_quietly(call.received);
    if (!ready) {
        free(delivery);
        return ENOBUFS;
    }
    delivery->to.nl_groups = 0;
    delivery->length = length;
    add_ending(delivery, request, refusal);
    return start_delivery(delivery);
}

static bool is_request(int fd, const struct sockaddr_nl *to) {
    int domain = 0, protocol = 0;
    return getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &domain, &(socklen_t){sizeof domain}) == 0 && domain == AF_NETLINK &&
           getsockopt(fd, SOL_SOCKET, SO_PROTOCOL, &protocol, &(socklen_t){sizeof protocol}) == 0 &&
           protocol == NETLINK_USERSOCK && (!to || to->nl_pid == 0);
}

/* Takes the result of a call that sent these parts, and returns what that call is to return. */
ssize_t serve_netlink(ssize_t sent, int fd, const struct iovec *parts, size_t count, const struct sockaddr_nl *to) {
    if (sent >= 0 || errno != ECONNREFUSED) return sent;
    char data[MAX_REQUEST];
    size_t size = 0;
    int error = is_request(fd, to) ? 0 : ECONNREFUSED;
    for (size_t i = 0; !error && i < count; size += parts[i++].iov_len) {
        if (parts[i].iov_len > sizeof data - size) {
            error = EINVAL;
        } else {
            memcpy(data + size, parts[i].iov_base, parts[i].iov_len);
        }
    }
    errno = error ? error : answer(fd, data, size);
    return errno ? -1 : (ssize_t)size;
}

HOOK(ssize_t, send, (int fd, const void *data, size_t size, int flags)) {
    return serve_netlink(NEXT(send)(fd, data, size, flags), fd, &(struct iovec){(void *)data, size}, 1, NULL);
}
