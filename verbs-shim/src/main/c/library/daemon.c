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
static _Atomic bool has_ever_joined; /* This process, or one that it was forked from. */

/* What the daemon has been told of this process. */
static uid_t known_user;
static bool known_undumpable;

/* After a change of user, the daemon no longer takes a connection by its name. Children inherit this
 * one, and get their own from it. */
static struct descriptor for_children = {.fd = -1};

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
static int connect_to(const struct sockaddr_un *address, socklen_t length, int flags) {
    int fd = syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0), result;
    if (fd < 0) return -errno;
    while ((result = syscall(SYS_connect, fd, address, length)) != 0 && errno == EINTR) {}
    if (result == 0) return fd;
    close_quietly(fd);
    return -errno;
}

static struct ucred owner_of(int fd) {
    struct ucred owner = {.uid = -1};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &owner, &(socklen_t){sizeof owner});
    return owner;
}

/* Any user can take the service's name, so only root's socket counts, and none is waited for. */
static int connect_service(void) {
    static const struct sockaddr_un address = {AF_UNIX, "\0" SERVICE_SOCKET};
    int fd = connect_to(&address, offsetof(struct sockaddr_un, sun_path) + sizeof SERVICE_SOCKET, SOCK_NONBLOCK);
    if (fd >= 0 && owner_of(fd).uid == 0) return fd;
    close_quietly(fd);
    return -ECONNREFUSED;
}

static int connect_own_daemon(void) {
    struct sockaddr_un address;
    socklen_t length = name_daemon(&address);
    int fd = connect_to(&address, length, 0);
    if (fd < 0) return fd;
    struct ucred owner = owner_of(fd);
    if (owner.uid == geteuid()) return fd;
    print_error("Process %d of user %u holds this user's socket, @%s. Have it stopped.", owner.pid,
                owner.uid, address.sun_path + 1);
    close_quietly(fd);
    return -EACCES;
}

/* Returns a new connection to the daemon of an old one, or minus an errno. */
static int connect_through(int old) {
    struct call call = {.kind = REQUEST_CONNECT};
    int error = call_daemon(old, &call);
    return error ? -error : call.received;
}

static bool is_alive(const struct descriptor *socket) {
    struct pollfd watched = {.fd = socket->fd};
    return socket->fd >= 0 && is_same_file(socket->fd, socket) && poll(&watched, 1, 0) <= 0;
}

static int connect_daemon(void) {
    if (is_alive(&for_children)) return connect_through(for_children.fd);
    int fd = fabric_node() ? -1 : connect_service();
    return fd >= 0 ? fd : connect_own_daemon();
}

/* Returns an option that the program wants the daemon to have. A fabric has its own options. */
static const char *requested_option(const char *variable) {
    const char *value = fabric_node() ? NULL : getenv(variable);
    return value ? value : "";
}

static int register_process(int fd) {
    char text[MAX_REQUEST];
    const char *model = getenv("VERBENA_MODEL");
    int length = snprintf(text, sizeof text, VERBENA_VERSION "/" PROTOCOL_VERSION "%c%.512s%c%.1024s%c%.1s%c%.300s%c%.32s",
                          0, requested_option("VERBENA_INTERFACE"), 0, requested_option("VERBENA_RECORD"), 0,
                          requested_option("VERBENA_RECORD_PAYLOADS"), 0, requested_option("VERBENA_METRICS"), 0,
                          model ? model : "");
    struct call call = {.kind = REQUEST_PROGRAM, .program = (uintptr_t)&registration, .data = text,
                        .length = length, .answer = &registration, .answer_size = sizeof registration};
    known_user = geteuid();
    call.populated = known_undumpable = !is_dumpable();
    call.sent_count = open_memory_files(call.sent);
    int error = call_daemon(fd, &call);
    for (int i = 0; i < call.sent_count; i++) close_quietly(call.sent[i]);
    if (!error) open_unmap_log(call.received);
    close_quietly(call.received);
    /* The tracer is set only on request, since it replaces any tracer that the program has allowed. */
    if (!error && registration.tracer) prctl(PR_SET_PTRACER, registration.tracer, 0, 0, 0);
    return error;
}

/* A test must not pass for want of its faults, so a program whose faults are refused gets no device. */
static int request_faults(int fd) {
    const char *faults = requested_option("VERBENA_FAULT");
    if (strlen(faults) > MAX_FAULTS) {
        print_error("VERBENA_FAULT is longer than %d bytes.", MAX_FAULTS);
        return ENODEV;
    }
    struct call call = {.kind = REQUEST_FAULT, .program = registration.program, .data = faults, .length = strlen(faults)};
    int error = *faults ? call_daemon(fd, &call) : 0;
    return error == 0 || error == ECONNRESET ? error : ENODEV;
}

static void show_log(int log) {
    char text[2048];
    ssize_t length = pread(log, text, sizeof text, 0);
    print_error("The daemon did not start%s", length > 0 ? ":" : ". Run `verbena daemon` to see why.");
    if (length > 0) syscall(SYS_write, STDERR_FILENO, text, length);
}

/* Containers can share a network namespace, and so a daemon, and yet not their files. */
static int check_root(uid_t owner) {
    struct stat status;
    if (syscall(SYS_newfstatat, AT_FDCWD, registration.root, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        status.st_uid == owner)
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
    if (!error) error = check_root(owner_of(fd).uid);
    if (!error) error = request_faults(fd);
    if (!error) {
        identify(move_to_high_fd(fd), &connection);
        token = registration.program;
        has_ever_joined = true;
        if (is_strict()) start_strict(connection, token);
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
    forget_memory_files();
    forget_reserve();
}

static void prepare(void) {
    process = getpid();
    pthread_atfork(NULL, NULL, after_fork);
}

/* The process ID is taken at load time, since the first use may come in a child of vfork. */
__attribute__((constructor)) static void prepare_early(void) {
    pthread_once(&once, prepare);
}

pid_t own_process(void) {
    return process;
}

/* After vfork, a child's descriptors are its own, and the library's tables are still its parent's. */
bool is_vfork_child(void) {
    return process != getpid();
}

/* Has the daemon look at the unmap log. Returns false if it is gone. It takes no lock. */
bool wake_daemon(void) {
    struct request wake = {.kind = REQUEST_WAKE};
    return is_same_file(connection.fd, &connection) &&
           (syscall(SYS_sendto, connection.fd, &wake, sizeof wake, MSG_DONTWAIT | MSG_NOSIGNAL, NULL, 0) > 0 ||
            errno == EAGAIN);
}

static void report_credentials_locked(void) {
    int changed_user = geteuid() != known_user;
    if (!changed_user && (known_undumpable || is_dumpable())) return;
    call_daemon(connection.fd, &(struct call){.kind = REQUEST_PROTECT, .program = token, .data = &changed_user,
                                              .length = sizeof changed_user});
    known_user = geteuid();
    known_undumpable = true;
    int fd = changed_user && !is_alive(&for_children) ? connect_through(connection.fd) : -1;
    if (fd >= 0) identify(move_to_high_fd(fd), &for_children);
}

static int join_locked(void) {
    if (join_error) return join_error;
    if (is_alive(&connection)) {
        report_credentials_locked(); /* A raw system call passes the hooks by. */
        return 0;
    }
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

bool has_joined_daemon(void) {
    return token && !is_vfork_child();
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

/* Returns a connection for a device file, or minus an errno. */
int open_connection(void) {
    if (is_vfork_child()) after_fork();
    int cancellable = lock_connection(), error = join_locked();
    int fd = error ? -error : connect_through(connection.fd);
    unlock_connection(cancellable);
    return fd == -ECONNRESET ? -ENODEV : fd;
}

/* A child may have inherited device files, and so joins their daemon while that still admits it. */
void join_ancestors_daemon(void) {
    struct registration joined;
    if (has_ever_joined && !token && for_children.fd < 0) join_daemon(&joined);
}

/* Tells the daemon, if there is one, that this process has changed its user or become undumpable. */
void report_credentials(void) {
    if (!token) return;
    int cancellable = lock_connection();
    if (is_alive(&connection)) report_credentials_locked();
    unlock_connection(cancellable);
}
