/* The supervisor of `verbena run --strict`. It outlives the program, so that a report fails the job whichever of
 * its processes it concerns, and however that one ends. */
#define _GNU_SOURCE
#include "strict_job.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "library/protocol.h"

/* The first entries of `watched`. Each of the rest is the daemon's socket for one process. */
enum { SIGNALS, LISTENER, FIRST_PROCESS };
enum { LAST_REPORT_MILLIS = 3000 };

static struct pollfd *watched;
static int count, findings;
static bool used_device, had_traffic;

static bool watch(int fd) {
    struct pollfd *more = fd < 0 ? NULL : realloc(watched, (count + 1) * sizeof *watched);
    if (!more) return false;
    watched = more;
    watched[count++] = (struct pollfd){.fd = fd, .events = POLLIN};
    return true;
}

static socklen_t name_job(struct sockaddr_un *address, const char *job) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    return offsetof(struct sockaddr_un, sun_path) + 1 + sprintf(address->sun_path + 1, STRICT_SOCKET, job);
}

static struct ucred peer_of(int fd) {
    struct ucred peer = {.uid = -1};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer;
}

static void accept_process(void) {
    int fd = accept4(watched[LISTENER].fd, NULL, NULL, SOCK_NONBLOCK);
    if (fd < 0 && errno != EAGAIN && errno != ECONNABORTED) {
        fprintf(stderr, "verbena: strict: Cannot follow more of the job's processes: %m.\n");
        findings++;
        watched[LISTENER].fd = -1;
    }
    uid_t user = peer_of(fd).uid;
    if ((user == geteuid() || user == 0 || geteuid() == 0) && watch(fd))
        used_device = true;
    else
        close(fd);
}

static void read_report(int index) {
    char message[MAX_REPLY];
    int length = recv(watched[index].fd, message, sizeof message, 0);
    if (length > 0) {
        findings += *message == REPORT_FINDING;
        had_traffic |= *message == REPORT_TRAFFIC;
        if (length > 1) fprintf(stderr, "verbena: %.*s\n", length - 1, message + 1);
    } else if (length == 0 || errno != EAGAIN) {
        close(watched[index].fd);
        watched[index] = watched[--count];
    }
}

/* Returns whether anything happened in time. */
static bool serve(int millis) {
    int ready = poll(watched, count, millis);
    for (int index = count - 1; ready > 0 && index >= FIRST_PROCESS; index--) {
        if (watched[index].revents) read_report(index);
    }
    if (ready > 0 && watched[LISTENER].revents) accept_process();
    return ready > 0;
}

/* The daemon lists a process's leaks a moment after its end. One that the job left running is not waited for. */
static bool awaits_report(void) {
    for (int index = FIRST_PROCESS; index < count; index++) {
        if (kill(peer_of(watched[index].fd).pid, 0) != 0 && errno == ESRCH) return true;
    }
    return false;
}

static int await_program(pid_t child) {
    for (;;) {
        struct signalfd_siginfo signal;
        int status;
        serve(-1);
        while (read(watched[SIGNALS].fd, &signal, sizeof signal) > 0) {
            /* A key of the terminal has signalled the program already. */
            bool by_key = signal.ssi_code == SI_KERNEL && (signal.ssi_signo == SIGINT || signal.ssi_signo == SIGQUIT);
            if (signal.ssi_signo != SIGCHLD && !by_key) kill(child, signal.ssi_signo);
        }
        if (waitpid(child, &status, WNOHANG) == child) return status;
    }
}

static _Noreturn void end_like(int status) {
    if (WIFEXITED(status)) exit(WEXITSTATUS(status) == 0 && findings ? STRICT_FAILURE : WEXITSTATUS(status));
    sigset_t none;
    sigemptyset(&none);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    raise(WTERMSIG(status));
    exit(128 + WTERMSIG(status));
}

static _Noreturn void supervise(pid_t child, const char *program, bool needs_traffic) {
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors.rlim_max, descriptors.rlim_max});
    signal(SIGPIPE, SIG_IGN);
    /* A pipe's other end must see the program close these. */
    int null = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO; fd++) {
        if (fd != watched[SIGNALS].fd && fd != watched[LISTENER].fd) dup2(null, fd);
    }
    int status = await_program(child);
    watched[SIGNALS].fd = -1;
    while (serve(awaits_report() ? LAST_REPORT_MILLIS : 0)) {}
    if (needs_traffic && !had_traffic && status == 0) {
        findings++;
        fprintf(stderr, "verbena: strict (no-rdma): %s[%d]: %s. Any data that the job moved went another way, such "
                        "as TCP or shared memory.\n", program, child,
                used_device ? "ibv_post_send: No queue pair of the job on this host sent or received a message"
                            : "ibv_open_device: No process of the job on this host used a device");
    }
    if (findings) fprintf(stderr, "verbena: strict: %s failed, with %d report%s.\n", program, findings, findings == 1 ? "" : "s");
    end_like(status);
}

/* A job within a job answers for its own traffic. */
static void relieve_outer_job(const char *job) {
    struct sockaddr_un address;
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0);
    if (connect(fd, (struct sockaddr *)&address, name_job(&address, job)) == 0)
        send(fd, &(char){REPORT_TRAFFIC}, 1, MSG_NOSIGNAL);
    close(fd);
}

bool start_strict_job(const char *program, bool needs_traffic) {
    if (getenv("VERBENA_STRICT")) relieve_outer_job(getenv("VERBENA_STRICT"));
    unsigned long long number;
    char job[32];
    if (getrandom(&number, sizeof number, 0) != sizeof number) return false;
    sprintf(job, "%016llx", number);
    setenv("VERBENA_STRICT", job, 1);

    static const int taken[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    sigset_t signals, before;
    sigemptyset(&signals);
    for (size_t i = 0; i < sizeof taken / sizeof *taken; i++) sigaddset(&signals, taken[i]);
    sigprocmask(SIG_BLOCK, &signals, &before);
    void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);

    struct sockaddr_un address;
    if (!watch(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK)) ||
        !watch(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) ||
        bind(watched[LISTENER].fd, (struct sockaddr *)&address, name_job(&address, job)) != 0 ||
        listen(watched[LISTENER].fd, SOMAXCONN) != 0)
        return false;
    pid_t supervisor = getpid(), child = fork();
    if (child > 0) supervise(child, program, needs_traffic);
    if (child < 0) return false;
    /* Whoever kills the supervisor takes it for the program. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != supervisor) _exit(1);
    signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return true;
}
