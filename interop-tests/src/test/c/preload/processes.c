/* The library under fork, dup, exec and threads. */
#include "rig.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* The child's memory is at the parent's addresses too, with other bytes in it. */
static void write_from_child(pid_t (*split)(void)) {
    struct rig rig = new_rig();
    pid_t child = split();
    if (child == 0) {
        memset(rig.from->addr, 'c', BYTES);
        struct ibv_mr *own = ibv_reg_mr(rig.pd, rig.from->addr, BYTES, 0);
        CHECK(own && write_with(&rig, own, rig.to) == IBV_WC_SUCCESS);
        CHECK(*(char *)rig.to->addr == 0);
        check_new_device_works();
        _exit(0);
    }
    check_succeeds(child);
    CHECK(*(char *)rig.to->addr == 'c');
    check_works(&rig);
}

static void forked_child_registers_its_own_memory(void) {
    write_from_child(fork);
}

static void so_does_one_that_ran_no_fork_handlers(void) {
    write_from_child(_Fork);
}

static void child_outlives_the_parent_that_opened(void) {
    int report[2], parent_alive[2];
    char byte;
    CHECK(pipe(report) == 0);
    if (fork() == 0) {
        struct rig rig = new_rig();
        CHECK(pipe(parent_alive) == 0);
        if (fork() != 0) _exit(0);
        close(parent_alive[1]);
        CHECK(read(parent_alive[0], &byte, 1) == 0);
        rig.from = new_region(rig.pd);
        rig.to = new_region(rig.pd);
        check_works(&rig);
        CHECK(write(report[1], "y", 1) == 1);
        _exit(0);
    }
    close(report[1]);
    CHECK(read(report[0], &byte, 1) == 1);
}

static void vfork_and(int close_this, const char *look_at) {
    pid_t child = vfork();
    if (child == 0) {
        close(close_this);
        _exit(access(look_at, F_OK) != 0);
    }
    check_succeeds(child);
}

static void child_of_vfork_leaves_the_parent_as_it_was(void) {
    vfork_and(-1, "/sys/class/infiniband");
    check_new_device_works();
    int before = count_descriptors();
    check_new_device_works();
    CHECK(count_descriptors() == before);
    struct rig rig = new_rig();
    vfork_and(rig.context->cmd_fd, "/");
    check_works(&rig);
}

static void duplicates_are_the_device(void) {
    struct rig rig = new_rig();
    int *fd = &rig.context->cmd_fd;
    for (int way = 0; way < 4; way++) {
        int copy = way == 0   ? dup(*fd)
                   : way == 1 ? dup2(*fd, 100)
                   : way == 2 ? dup3(*fd, 101, O_CLOEXEC)
                              : fcntl(*fd, F_DUPFD, 900);
        struct stat status;
        CHECK(close(*fd) == 0 && fstat(copy, &status) == 0 && S_ISCHR(status.st_mode));
        *fd = copy;
        CHECK(ibv_alloc_pd(rig.context));
        check_works(&rig);
    }
}

static void number_that_is_reused_is_not_the_device(void) {
    for (int unseen = 0; unseen < 2; unseen++) {
        int fd = open_device()->cmd_fd, ends[2];
        char text[8] = "";
        CHECK(pipe(ends) == 0);
        if (unseen) {
            CHECK(syscall(SYS_dup3, ends[1], fd, 0) == fd);
        } else {
            CHECK(dup2(ends[1], fd) == fd);
        }
        CHECK(write(fd, "plain", 5) == 5 && read(ends[0], text, 7) == 5 && !strcmp(text, "plain"));
    }
}

static void exec_with_objects(void) {
    struct rig rig = new_rig();
    CHECK(dup2(rig.context->cmd_fd, 50) == 50);
    execl("/proc/self/exe", "processes", "after_exec", NULL);
    CHECK(false);
}

static void after_exec(void) {
    CHECK(write(50, "lost", 4) == -1);
    check_new_device_works();
    await_test();
}

static atomic_int working;

static void *work(void *context) {
    for (int round = 0; round < 10; round++) {
        struct rig rig = rig_on(context);
        for (int i = 0; i < 10; i++) check_works(&rig);
        take_down(&rig);
    }
    working--;
    return NULL;
}

/* The children use no library, whose locks another thread may have held, but only the hooks. */
static void threads_share_a_context_while_one_forks(void) {
    struct ibv_context *context = open_device();
    int before = count_descriptors();
    pthread_t threads[6];
    working = 6;
    for (int i = 0; i < 6; i++) CHECK(pthread_create(&threads[i], NULL, work, context) == 0);
    for (int forks = 0; working > 0 && forks < 200; forks++) {
        pid_t child = fork();
        if (child == 0) _exit(open("/dev/infiniband/uverbs0", O_RDWR) < 0);
        check_succeeds(child);
    }
    for (int i = 0; i < 6; i++) pthread_join(threads[i], NULL);
    CHECK(count_descriptors() == before);
}

static void starting_the_daemon_makes_no_child(void) {
    sigset_t pending;
    sigemptyset(&pending);
    sigaddset(&pending, SIGCHLD);
    sigprocmask(SIG_BLOCK, &pending, NULL);
    check_new_device_works();
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
    CHECK(sigpending(&pending) == 0 && !sigismember(&pending, SIGCHLD));
}

/* The kernel then refuses process_vm_readv, as it does under Yama or seccomp. */
static void memory_is_reached_without_the_right_to_trace(void) {
    struct rig rig = new_rig();
    CHECK(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0);
    check_works(&rig);
}

static void other_calls_are_unchanged(void) {
    int before = count_descriptors();
    struct stat status;
    CHECK(!dlerror() && !dlopen("/no/such/library", RTLD_NOW));
    errno = EDOM;
    CHECK(access("/sys/class", F_OK) == 0 && lstat("/dev/null", &status) == 0 && errno == EDOM);
    CHECK(dlerror());
    CHECK(open("/dev/infinity", O_RDONLY) == -1 && errno == ENOENT);
    umask(0);
    CHECK(close(open("made", O_CREAT | O_WRONLY, 0641)) == 0);
    CHECK(stat("made", &status) == 0 && (status.st_mode & 0777) == 0641);
    CHECK(count_descriptors() == before);
}

CASES(CASE(forked_child_registers_its_own_memory), CASE(so_does_one_that_ran_no_fork_handlers),
      CASE(child_outlives_the_parent_that_opened), CASE(child_of_vfork_leaves_the_parent_as_it_was),
      CASE(duplicates_are_the_device), CASE(number_that_is_reused_is_not_the_device),
      CASE(exec_with_objects), CASE(after_exec), CASE(threads_share_a_context_while_one_forks),
      CASE(starting_the_daemon_makes_no_child), CASE(memory_is_reached_without_the_right_to_trace),
      CASE(other_calls_are_unchanged))
