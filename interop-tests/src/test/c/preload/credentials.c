/* Changes its user, or makes itself undumpable, as servers do. */
#include "rig.h"

#include <rdma/rdma_cma.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum { NOBODY = 65534 };

/* The argument names the call. */
static void change(void) {
    if (strcmp(argument, "prctl") == 0) {
        CHECK(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0);
    } else if (strcmp(argument, "seteuid") == 0) {
        CHECK(setegid(NOBODY) == 0 && seteuid(NOBODY) == 0);
    } else if (strcmp(argument, "syscall") == 0) {
        CHECK(syscall(SYS_setuid, NOBODY) == 0);
    } else {
        CHECK(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    }
}

static void check_all_can_be_opened(void) {
    check_new_device_works();
    struct rdma_event_channel *channel = rdma_create_event_channel();
    struct rdma_cm_id *id;
    CHECK(channel && rdma_create_id(channel, &id, NULL, RDMA_PS_TCP) == 0);
    CHECK(fopen("/sys/class/infiniband/rxe0/ports/1/counters/port_xmit_data", "r"));
    CHECK(access("/dev/infiniband/uverbs0", R_OK | W_OK) == 0);
    CHECK(prctl(PR_GET_DUMPABLE, 0, 0, 0, 0) != 1);
}

static bool holds_a_process_memory(void) {
    for (int fd = 0; fd < 1024; fd++) {
        char path[32], target[64] = "";
        sprintf(path, "/proc/self/fd/%d", fd);
        if (readlink(path, target, sizeof target - 1) > 0 && strstr(target, "/mem") && strstr(target, "/proc/"))
            return true;
    }
    return false;
}

/* Returns in the child, when the parent has ended. */
static void detach(void) {
    int parent_alive[2];
    char byte;
    CHECK(pipe(parent_alive) == 0);
    if (fork() != 0) _exit(0);
    close(parent_alive[1]);
    CHECK(read(parent_alive[0], &byte, 1) == 0 && !holds_a_process_memory());
}

static void check_works_with_own_memory(struct rig *rig) {
    rig->from = new_region(rig->pd);
    rig->to = new_region(rig->pd);
    check_works(rig);
}

static void change_open(void) {
    change();
    check_all_can_be_opened();
}

static void open_change(void) {
    struct rig rig = new_rig();
    change();
    check_all_can_be_opened();
    check_works(&rig);
}

static void change_fork_open(void) {
    change();
    detach();
    check_all_can_be_opened();
}

static void open_change_fork(void) {
    struct rig rig = new_rig();
    change();
    detach();
    check_works_with_own_memory(&rig);
    check_all_can_be_opened();
}

static void open_fork_change(void) {
    struct rig rig = new_rig();
    detach();
    change();
    check_works_with_own_memory(&rig);
    check_all_can_be_opened();
}

static pid_t feigned_pid;

/* The library calls this one too. */
pid_t getpid(void) {
    return feigned_pid ? feigned_pid : syscall(SYS_getpid);
}

/* The library does not notice this child, and so sends the parent's token with its commands. */
static void child_poses_as_parent(void) {
    struct rig rig = new_rig();
    feigned_pid = getpid();
    pid_t child = _Fork();
    if (child == 0) {
        CHECK(!ibv_reg_mr(rig.pd, rig.from->addr, BYTES, ALL_RIGHTS) && errno == EIO);
        _exit(0);
    }
    check_succeeds(child);
    check_works(&rig);
}

CASES(CASE(change_open), CASE(open_change), CASE(change_fork_open), CASE(open_change_fork),
      CASE(open_fork_change), CASE(child_poses_as_parent))
