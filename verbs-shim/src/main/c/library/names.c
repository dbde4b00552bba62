/* Gives a fabric's adapters their names and addresses. There is no IPoIB, so a socket that names such
 * an address gets that of the machine which runs the adapter. */
#include "verbena.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <sys/socket.h>

/* 198.18.0.0/15. */
enum { FABRIC_NETWORK = 198 << 7 | 18 >> 1, FABRIC_HOST_BITS = 17 };

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

static bool locate(const char *text, struct location *found) {
    struct call call = {.kind = REQUEST_LOCATE, .data = text, .length = strlen(text),
                        .answer = found, .answer_size = sizeof *found};
    int saved = errno;
    bool known = call.length <= MAX_NODE_NAME && ask_daemon(&call) == 0;
    errno = saved;
    return known;
}

/* An adapter's name becomes its address, as text, which the C library then takes as it takes any. */
static const char *translate(const char *name, char text[INET_ADDRSTRLEN]) {
    struct location found;
    return name && fabric_node() && locate(name, &found)
               ? inet_ntop(AF_INET, found.address, text, INET_ADDRSTRLEN) : name;
}

#define NAME_HOOK(type, function, parameters, arguments) \
    HOOK(type, function, parameters) {                   \
        char text[INET_ADDRSTRLEN];                      \
        name = translate(name, text);                    \
        return NEXT(function) arguments;                 \
    }

NAME_HOOK(void *, gethostbyname, (const char *name), (name))
NAME_HOOK(void *, gethostbyname2, (const char *name, int family), (name, family))
NAME_HOOK(int, gethostbyname_r, (const char *name, void *host, char *room, size_t size, void *found, int *error),
          (name, host, room, size, found, error))

HOOK(int, getaddrinfo, (const char *name, const char *service, const struct addrinfo *hints, void *found)) {
    char text[INET_ADDRSTRLEN];
    if (!hints || !(hints->ai_flags & AI_NUMERICHOST)) name = translate(name, text);
    return NEXT(getaddrinfo)(name, service, hints, found);
}

/* Returns the IPv4 address within a socket's address, or NULL. */
static void *ipv4_of(union address *address, socklen_t length) {
    if (address->any.sa_family == AF_INET && length >= sizeof address->v4) return &address->v4.sin_addr;
    bool mapped = address->any.sa_family == AF_INET6 && length >= sizeof address->v6 &&
                  IN6_IS_ADDR_V4MAPPED(&address->v6.sin6_addr);
    return mapped ? address->v6.sin6_addr.s6_addr + 12 : NULL;
}

static bool refuse(bool binding) {
    errno = binding ? EADDRNOTAVAIL : EHOSTUNREACH;
    return false;
}

/* Points `wanted` at a changed copy, if the address is the fabric's. Returns false if it is unusable. */
static bool redirect(const void **wanted, socklen_t *length, union address *copy, bool binding) {
    const struct sockaddr *given = *wanted;
    if (!given || *length < sizeof copy->v4 || given->sa_family == AF_UNIX || !fabric_node()) return true;
    socklen_t kept = *length < sizeof *copy ? *length : sizeof *copy;
    memcpy(copy, given, kept);
    uint32_t *ipv4 = ipv4_of(copy, kept);
    if (!ipv4 || ntohl(*ipv4) >> FABRIC_HOST_BITS != FABRIC_NETWORK) return true;

    char text[INET_ADDRSTRLEN];
    struct location found;
    struct in6_addr host;
    if (!locate(inet_ntop(AF_INET, ipv4, text, sizeof text), &found)) return refuse(binding);
    memcpy(&host, binding ? found.to_bind : found.to_reach, sizeof host);
    if (copy->any.sa_family == AF_INET6) {
        copy->v6.sin6_addr = host;
    } else if (IN6_IS_ADDR_V4MAPPED(&host)) {
        memcpy(ipv4, host.s6_addr + 12, sizeof *ipv4);
    } else {
        if (explanations_on()) print_error("%s runs on an IPv6 host, which an IPv4 socket cannot reach.", text);
        return refuse(binding);
    }
    *wanted = copy;
    *length = kept;
    return true;
}

HOOK(int, bind, (int fd, const void *address, socklen_t length)) {
    union address copy;
    return redirect(&address, &length, &copy, true) ? NEXT(bind)(fd, address, length) : -1;
}

HOOK(int, connect, (int fd, const void *address, socklen_t length)) {
    union address copy;
    return redirect(&address, &length, &copy, false) ? NEXT(connect)(fd, address, length) : -1;
}

HOOK(ssize_t, sendto, (int fd, const void *data, size_t size, int flags, const void *address, socklen_t length)) {
    union address copy;
    if (!redirect(&address, &length, &copy, false)) return -1;
    ssize_t sent = NEXT(sendto)(fd, data, size, flags, address, length);
    return serve_netlink(sent, fd, &(struct iovec){(void *)data, size}, 1, length ? address : NULL);
}

HOOK(ssize_t, sendmsg, (int fd, const struct msghdr *message, int flags)) {
    if (!message) return NEXT(sendmsg)(fd, message, flags);
    if (!message->msg_name)
        return serve_netlink(NEXT(sendmsg)(fd, message, flags), fd, message->msg_iov, message->msg_iovlen, NULL);
    union address copy;
    struct msghdr changed = *message;
    const void *address = message->msg_name;
    if (!redirect(&address, &changed.msg_namelen, &copy, false)) return -1;
    changed.msg_name = (void *)address;
    return NEXT(sendmsg)(fd, &changed, flags);
}
