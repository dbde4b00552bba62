/* Finds the daemon, and keeps this process's own connection to it. */
#include "verbena.h"

#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>

/* A daemon that is shutting down drops a new connection, and the next attempt starts another. */
enum { ATTEMPTS = 10 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;

/* This connection closes at exit and exec, which tells the daemon that the process's memory is gone. */
static struct descriptor connection = {.fd = -1};
static struct registration registration;
static _Atomic uint64_t token;
static _Atomic pid_t process;

/* This errno says why there is no daemon. The reason was printed once, and joining is not retried. */
static int join_error;

/* Returns the adapter that this process is on, or NULL. The fabric's process is then its daemon. */
const char *fabric_node(void) {
    const char *name = getenv("VERBENA_NODE");
    return name && *name ? name : NULL;
}

/* An abstract name belongs to a network namespace, as the UDP port does, and cannot go stale. */
static socklen_t name_daemon(struct sockaddr_un *address) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    char *name = address->sun_path + 1;
    const char *node = fabric_node();
    return offsetof(struct sockaddr_un, sun_path) + 1 +
           (node ? sprintf(name, NODE_SOCKETS "%.*s", (unsigned)geteuid(), MAX_NODE_NAME + 1, node)
                 : sprintf(name, DAEMON_SOCKET, (unsigned)geteuid()));
}

/* Returns a connection, or minus an errno. */
int connect_daemon(void) {
    struct sockaddr_un address;
    socklen_t length = name_daemon(&address);
    struct ucred owner;
    socklen_t size = sizeof owner;
    int fd = syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), result;
    if (fd < 0) return -errno;
    while ((result = syscall(SYS_connect, fd, &address, length)) != 0 && errno == EINTR) {}
    if (result != 0 || getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &owner, &size) != 0) {
        close_quietly(fd);
        return -errno;
    }
    if (owner.uid != geteuid()) {
        print_error("Process %d of user %u holds this user's socket, @%s. Have it stopped.", owner.pid,
                    owner.uid, address.sun_path + 1);
        close_quietly(fd);
        return -EACCES;
    }
    return fd;
}

/* Returns an option that the program wants the daemon to have. A fabric has its own options. */
static const char *requested_option(const char *variable) {
    const char *value = fabric_node() ? NULL : getenv(variable);
    return value ? value : "";
}

static int register_process(int fd) {
    char text[MAX_REQUEST];
    int length = snprintf(text, sizeof text, VERBENA_VERSION "/" PROTOCOL_VERSION "%c%.512s%c%.1024s%c%.1s%c%.300s",
                          0, requested_option("VERBENA_INTERFACE"), 0, requested_option("VERBENA_RECORD"), 0,
                          requested_option("VERBENA_RECORD_PAYLOADS"), 0, requested_option("VERBENA_METRICS"));
    struct call call = {.kind = REQUEST_PROGRAM, .program = (uintptr_t)&registration, .data = text,
                        .length = length, .answer = &registration, .answer_size = sizeof registration};
    const char *files[] = {"/proc/self/maps", "/proc/self/mem", "/proc/self/pagemap"};
    for (int i = 0; i < 3 && call.sent_count == i; i++) {
        call.sent[i] = syscall(SYS_openat, AT_FDCWD, files[i], (i == 1 ? O_RDWR : O_RDONLY) | O_CLOEXEC);
        call.sent_count += call.sent[i] >= 0;
    }
    int error = call_daemon(fd, &call);
    for (int i = 0; i < call.sent_count; i++) close_quietly(call.sent[i]);
    if (!error) open_unmap_log(call.received);
    close_quietly(call.received);
    /* The tracer is set only on request, since it replaces any tracer that the program has allowed. */
    if (!error && registration.tracer) prctl(PR_SET_PTRACER, registration.tracer, 0, 0, 0);
    return error;
}

static void show_log(int log) {
    char text[2048];
    ssize_t length = pread(log, text, sizeof text, 0);
    print_error("The daemon did not start%s", length > 0 ? ":" : ". Run `verbena daemon` to see why.");
    if (length > 0) syscall(SYS_write, STDERR_FILENO, text, length);
}

/* Containers can share a network namespace, and so a daemon, and yet not their files. */
static int check_root(void) {
    struct stat status;
    if (syscall(SYS_newfstatat, AT_FDCWD, registration.root, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        status.st_uid == geteuid())
        return 0;
    print_error("The daemon's files are not at %s: they were removed, or it runs in another container. "
                "%s", registration.root,
                fabric_node() ? "Start the fabric anew, here."
                              : "`verbena stop` ends it, so that a new one can start here.");
    return ENODEV;
}

static int try_joining(void) {
    int log = -1, fd = connect_daemon();
    if (fd == -ECONNREFUSED && fabric_node()) {
        print_error("No fabric that is running here has the adapter '%s'.", fabric_node());
        return ENODEV;
    }
    if (fd == -ECONNREFUSED) {
        struct sockaddr_un address;
        socklen_t length = name_daemon(&address);
        int error = spawn_daemon(&address, length, &log);
        if (error) return error;
        fd = connect_daemon();
    }
    int error = fd < 0 ? -fd : register_process(fd);
    if (!error) error = check_root();
    if (!error) {
        identify(move_to_high_fd(fd), &connection);
        token = registration.program;
    } else {
        close_quietly(fd);
        if (log >= 0 && (error == ECONNRESET || error == ECONNREFUSED)) {
            show_log(log);
            error = ENODEV;
        }
    }
    close_quietly(log);
    return error;
}

static void close_process_connection(void) {
    close_unmap_log();
    if (connection.fd >= 0 && is_same_file(connection.fd, &connection)) close_quietly(connection.fd);
    connection.fd = -1;
    token = 0;
}

/* A child has memory of its own, so it joins anew when it needs to. */
static void after_fork(void) {
    pthread_mutex_init(&lock, NULL);
    process = getpid();
    close_process_connection();
}

static void prepare(void) {
    process = getpid();
    pthread_atfork(NULL, NULL, after_fork);
}

/* The process ID is taken at load time, since the first use may come in a child of vfork. */
__attribute__((constructor)) static void prepare_early(void) {
    pthread_once(&once, prepare);
}

/* After vfork, a child's descriptors are its own, and the library's tables are still its parent's. */
bool is_vfork_child(void) {
    return process != getpid();
}

static bool is_joined(void) {
    struct pollfd watched = {.fd = connection.fd};
    return connection.fd >= 0 && is_same_file(connection.fd, &connection) && poll(&watched, 1, 0) <= 0;
}

/* Has the daemon look at the unmap log. Returns false if it is gone. It takes no lock. */
bool wake_daemon(void) {
    struct request wake = {.kind = REQUEST_WAKE};
    return is_same_file(connection.fd, &connection) &&
           (syscall(SYS_sendto, connection.fd, &wake, sizeof wake, MSG_DONTWAIT | MSG_NOSIGNAL, NULL, 0) > 0 ||
            errno == EAGAIN);
}

static int join_locked(void) {
    if (join_error || is_joined()) return join_error;
    close_process_connection();
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        int error = try_joining();
        if (error != ECONNRESET && error != ECONNREFUSED) {
            if (error == ENODEV || error == EACCES) join_error = error;
            return error;
        }
        usleep(1000 << attempt);
    }
    print_error("The daemon keeps ending. Run `verbena daemon` to see why.");
    return join_error = ENODEV;
}

static int lock_connection(void) {
    int cancellable;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);
    pthread_once(&once, prepare);
    pthread_mutex_lock(&lock);
    return cancellable;
}

static void unlock_connection(int cancellable) {
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(cancellable, NULL);
}

/* Makes sure that a daemon runs and knows this process. Returns an errno. */
int join_daemon(struct registration *into) {
    int cancellable = lock_connection(), error = join_locked();
    *into = registration;
    unlock_connection(cancellable);
    return error;
}

uint64_t program_token(void) {
    struct registration joined;
    /* No child of vfork uses verbs. This child came from _Fork or clone, which run no handlers. */
    if (is_vfork_child()) after_fork();
    return token || join_daemon(&joined) != 0 ? token : joined.program;
}

int ask_daemon(struct call *call) {
    int cancellable = lock_connection(), error = join_locked();
    call->program = token;
    if (!error) error = call_daemon(connection.fd, call);
    unlock_connection(cancellable);
    return error;
}
