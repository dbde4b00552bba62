/* Starts the daemon, in such a way that the program cannot tell: it gets no child and no signal. */
#include "verbena.h"

#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* The release is compiled with the headers of Linux 4.18. Every architecture has this number. */
#ifndef SYS_close_range
#define SYS_close_range 436
#endif

enum { LISTENER = 3, STARTED = 0, TAKEN = 1, FAILED = 2 };
enum { IOPRIO_WHO_PROCESS = 1, USUAL_TIMER_SLACK_NANOS = 50000 };

/* Forks without the handlers of fork(), so the child may make only system calls. No tracer of the
 * program follows it. qemu-user allows only the plainest clone, so there the program gets a signal. */
static pid_t raw_fork(int exit_signal) {
    pid_t child = syscall(SYS_clone, CLONE_UNTRACED | exit_signal, 0, 0, 0, 0);
    return child < 0 && errno == EINVAL ? syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : child;
}

static void close_from(int first) {
    if (syscall(SYS_close_range, first, ~0U, 0) == 0) return;
    for (int fd = first; fd < 65536; fd++) syscall(SYS_close, fd);
}

/* Only a privileged process may raise a hard limit, so the daemon checks what has remained. */
static void raise_limit(int resource) {
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    if (setrlimit(resource, &limit) == 0 || getrlimit(resource, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(resource, &limit);
}

/* The daemon outlives this program and serves others, so it takes nothing over from it. */
static _Noreturn void become_daemon(int listener, int log, char **arguments, char **environment) {
    int null = syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDONLY);
    int sources[] = {null, log, log, listener};
    for (int fd = 0; fd <= LISTENER; fd++)
        sources[fd] = syscall(SYS_fcntl, sources[fd], F_DUPFD, LISTENER + 1);
    for (int fd = 0; fd <= LISTENER; fd++) syscall(SYS_dup3, sources[fd], fd, 0);
    close_from(LISTENER + 1);
    syscall(SYS_chdir, "/");
    umask(077);
    raise_limit(RLIMIT_AS);
    raise_limit(RLIMIT_CPU);
    raise_limit(RLIMIT_DATA);
    raise_limit(RLIMIT_FSIZE);
    raise_limit(RLIMIT_NPROC);
    sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
    setpriority(PRIO_PROCESS, 0, 0);
    syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, 0);
    prctl(PR_SET_TIMERSLACK, USUAL_TIMER_SLACK_NANOS, 0, 0, 0);
    int score = syscall(SYS_openat, AT_FDCWD, "/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    syscall(SYS_write, score, "0", 1);

    cpu_set_t every_core;
    memset(&every_core, 0xff, sizeof every_core);
    sched_setaffinity(0, sizeof every_core, &every_core);
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);

    syscall(SYS_execve, arguments[0], arguments, environment);
    static const char message[] = "$VERBENA_COMMAND cannot be run.\n";
    syscall(SYS_write, STDERR_FILENO, message, sizeof message - 1);
    _exit(FAILED);
}

/* Whoever binds the name starts the one daemon, and all others queue on its socket meanwhile. */
static _Noreturn void start(const void *address, unsigned length, int log, char **arguments,
                            char **environment) {
    /* With real IDs that differ, the launcher's shell would go back to those. */
    uid_t user = geteuid();
    gid_t group = getegid();
    if ((getgid() != group && syscall(SYS_setresgid, group, group, group) != 0) ||
        (getuid() != user && syscall(SYS_setresuid, user, user, user) != 0))
        _exit(FAILED);
    int listener = syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET, 0);
    if (syscall(SYS_bind, listener, address, length) != 0)
        _exit(errno == EADDRINUSE ? TAKEN : FAILED);
    if (syscall(SYS_listen, listener, SOMAXCONN) != 0) _exit(FAILED);
    /* The daemon leaves the terminal's process group, but not its session: Linux may schedule each
     * session as a group, and a yield then passes the core only within it. */
    setpgid(0, 0);
    pid_t child = raw_fork(SIGCHLD);
    if (child == 0) become_daemon(listener, log, arguments, environment);
    _exit(child < 0 ? FAILED : STARTED);
}

static char **without_preloads(void) {
    size_t count = 0, kept = 0;
    while (environ[count]) count++;
    char **environment = calloc(count + 1, sizeof *environment);
    for (size_t i = 0; environment && i < count; i++) {
        if (strncmp(environ[i], "LD_PRELOAD=", 11) != 0) environment[kept++] = environ[i];
    }
    return environment;
}

/* Returns an errno. If this call started the daemon, `log` becomes the file of its output. */
int spawn_daemon(const void *address, unsigned length, int *log) {
    char *arguments[] = {getenv("VERBENA_COMMAND"), "daemon", "--on-demand", NULL};
    if (!arguments[0]) {
        print_error("No daemon is running, and VERBENA_COMMAND is not set. Use `verbena run`.");
        return ENODEV;
    }
    char **environment = without_preloads();
    *log = memfd_create("verbena-start", MFD_CLOEXEC);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t child = environment && *log >= 0 ? raw_fork(0) : -1;
    if (child == 0) start(address, length, *log, arguments, environment);
    int status = 0, error = errno;
    if (child > 0) waitpid(child, &status, __WALL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    free(environment);

    bool exited = child > 0 && WIFEXITED(status);
    if (exited && WEXITSTATUS(status) == STARTED) return 0;
    close_quietly(*log);
    *log = -1;
    if (exited && WEXITSTATUS(status) == TAKEN) return 0;
    print_error("Cannot start the daemon: %s.", child < 0 ? strerror(error) : "no socket or no process");
    return ENODEV;
}
