/* What the programs here share. Each runs the case that its first argument names, and ends with
 * status 1 at the first check that fails. */
#ifndef RIG_H
#define RIG_H

#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition)                                                                      \
    do {                                                                                      \
        if (!(condition)) {                                                                   \
            printf("%s:%d: not %s (errno: %m)\n", __FILE__, __LINE__, #condition);            \
            _exit(1);                                                                         \
        }                                                                                     \
    } while (0)

#define CASES(...)                                                                            \
    int main(int count, char **arguments) {                                                   \
        static const struct test_case cases[] = {__VA_ARGS__, {0}};                           \
        return run_case(cases, count, arguments);                                             \
    }
#define CASE(name) {#name, name}

enum { GID = 1, BYTES = 1 << 18, DEPTH = 15, TIMEOUT = 14, PATIENCE_MILLIS = 30000 };
enum {
    ALL_RIGHTS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
                 IBV_ACCESS_REMOTE_ATOMIC
};

struct test_case {
    const char *name;
    void (*run)(void);
};

/* The case's own argument, if it has one. */
static const char *argument;

static inline int run_case(const struct test_case *cases, int count, char **arguments) {
    setvbuf(stdout, NULL, _IONBF, 0);
    CHECK(count >= 2);
    argument = arguments[2];
    while (cases->name && strcmp(cases->name, arguments[1]) != 0) cases++;
    CHECK(cases->name);
    cases->run();
    /* The buffer is written last at exit, after any explanation that the library still had to print. */
    static char last_line[BUFSIZ];
    setvbuf(stdout, last_line, _IOFBF, sizeof last_line);
    puts("passed");
    return 0;
}

/* Two RC queue pairs that are connected to each other, and all that they need. */
struct rig {
    struct ibv_context *context;
    struct ibv_pd *pd;
    struct ibv_comp_channel *channel;
    struct ibv_cq *cq;
    struct ibv_mr *from, *to;
    struct ibv_qp *a, *b;
};

static inline struct ibv_context *open_device(void) {
    struct ibv_device **devices = ibv_get_device_list(NULL);
    CHECK(devices && devices[0]);
    struct ibv_context *context = ibv_open_device(devices[0]);
    CHECK(context);
    ibv_free_device_list(devices);
    return context;
}

static inline char *map_memory(int protection) {
    char *memory = mmap(NULL, BYTES, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

static inline struct ibv_mr *new_region(struct ibv_pd *pd) {
    struct ibv_mr *mr = ibv_reg_mr(pd, map_memory(PROT_READ | PROT_WRITE), BYTES, ALL_RIGHTS);
    CHECK(mr);
    return mr;
}

static inline struct ibv_qp *new_qp(struct rig *rig, enum ibv_qp_type type, struct ibv_srq *srq) {
    struct ibv_qp_init_attr init = {.send_cq = rig->cq, .recv_cq = rig->cq, .srq = srq,
                                    .cap = {DEPTH, DEPTH, 2, 2, 64}, .qp_type = type};
    struct ibv_qp *qp = ibv_create_qp(rig->pd, &init);
    CHECK(qp);
    return qp;
}

static inline void move(struct ibv_qp *qp, enum ibv_qp_state state) {
    CHECK(ibv_modify_qp(qp, &(struct ibv_qp_attr){.qp_state = state}, IBV_QP_STATE) == 0);
}

static inline struct ibv_ah_attr own_address(struct ibv_context *context) {
    struct ibv_ah_attr path = {.grh = {.sgid_index = GID, .hop_limit = 1}, .is_global = 1, .port_num = 1};
    CHECK(ibv_query_gid(context, 1, GID, &path.grh.dgid) == 0);
    return path;
}

static inline void connect_over(struct ibv_qp *qp, uint32_t peer, struct ibv_ah_attr path, uint8_t timeout) {
    struct ibv_qp_attr attr = {
        .qp_state = IBV_QPS_INIT, .port_num = 1, .qp_access_flags = ALL_RIGHTS, .qkey = 1,
        .path_mtu = IBV_MTU_1024, .dest_qp_num = peer, .ah_attr = path,
        .max_dest_rd_atomic = 4, .max_rd_atomic = 4, .min_rnr_timer = 1, .timeout = timeout,
        .retry_cnt = 7, .rnr_retry = 7};
    bool ud = qp->qp_type == IBV_QPT_UD, rc = !ud && qp->qp_type != IBV_QPT_UC;
    int init = IBV_QP_PKEY_INDEX | IBV_QP_PORT | (ud ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
    int rtr = (ud ? 0 : IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN) |
              (rc ? IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER : 0);
    int rts = IBV_QP_SQ_PSN |
              (rc ? IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC : 0);
    CHECK(ibv_modify_qp(qp, &attr, IBV_QP_STATE | init) == 0);
    attr.qp_state = IBV_QPS_RTR;
    CHECK(ibv_modify_qp(qp, &attr, IBV_QP_STATE | rtr) == 0);
    attr.qp_state = IBV_QPS_RTS;
    CHECK(ibv_modify_qp(qp, &attr, IBV_QP_STATE | rts) == 0);
}

static inline void connect_qp(struct ibv_qp *qp, uint32_t peer) {
    connect_over(qp, peer, own_address(qp->context), TIMEOUT);
}

static inline void connect_pair(struct ibv_qp *a, struct ibv_qp *b) {
    move(a, IBV_QPS_RESET);
    move(b, IBV_QPS_RESET);
    connect_qp(a, b->qp_num);
    connect_qp(b, a->qp_num);
}

static inline struct rig rig_on(struct ibv_context *context) {
    struct rig rig = {.context = context};
    CHECK(rig.pd = ibv_alloc_pd(context));
    CHECK(rig.channel = ibv_create_comp_channel(context));
    CHECK(rig.cq = ibv_create_cq(context, 4 * DEPTH, NULL, rig.channel, 0));
    rig.from = new_region(rig.pd);
    rig.to = new_region(rig.pd);
    rig.a = new_qp(&rig, IBV_QPT_RC, NULL);
    rig.b = new_qp(&rig, IBV_QPT_RC, NULL);
    connect_pair(rig.a, rig.b);
    return rig;
}

static inline struct rig new_rig(void) {
    return rig_on(open_device());
}

/* All but the context. */
static inline void take_down(struct rig *rig) {
    CHECK(ibv_destroy_qp(rig->a) == 0 && ibv_destroy_qp(rig->b) == 0);
    CHECK(ibv_destroy_cq(rig->cq) == 0 && ibv_destroy_comp_channel(rig->channel) == 0);
    CHECK(ibv_dereg_mr(rig->from) == 0 && ibv_dereg_mr(rig->to) == 0);
    CHECK(ibv_dealloc_pd(rig->pd) == 0);
}

static inline struct ibv_sge part_of(struct ibv_mr *mr, uint32_t length) {
    return (struct ibv_sge){(uintptr_t)mr->addr, length, mr->lkey};
}

/* Returns an errno. */
static inline int post(struct ibv_qp *qp, enum ibv_wr_opcode opcode, struct ibv_sge local,
                       struct ibv_mr *remote, int flags) {
    struct ibv_send_wr *bad, wr = {.sg_list = &local, .num_sge = 1, .opcode = opcode, .send_flags = flags};
    if (remote) {
        wr.wr.rdma.remote_addr = (uintptr_t)remote->addr;
        wr.wr.rdma.rkey = remote->rkey;
    }
    return ibv_post_send(qp, &wr, &bad);
}

static inline void post_receive(struct ibv_qp *qp, struct ibv_mr *mr, uint64_t id) {
    struct ibv_sge all = part_of(mr, BYTES);
    struct ibv_recv_wr *bad, wr = {.wr_id = id, .sg_list = &all, .num_sge = 1};
    CHECK((qp->srq ? ibv_post_srq_recv(qp->srq, &wr, &bad) : ibv_post_recv(qp, &wr, &bad)) == 0);
}

static inline struct ibv_wc next_completion(struct ibv_cq *cq) {
    struct ibv_wc wc;
    int count;
    while ((count = ibv_poll_cq(cq, 1, &wc)) == 0) {}
    CHECK(count == 1);
    return wc;
}

static inline enum ibv_wc_status write_with(struct rig *rig, struct ibv_mr *from, struct ibv_mr *to) {
    CHECK(post(rig->a, IBV_WR_RDMA_WRITE, part_of(from, 4096), to, IBV_SEND_SIGNALED) == 0);
    return next_completion(rig->cq).status;
}

/* Sends a message that no earlier call has sent, and checks what arrives. */
static inline void check_works(struct rig *rig) {
    char *from = rig->from->addr;
    memset(from, from[0] % 100 + 1, 5000);
    post_receive(rig->b, rig->to, 7);
    CHECK(post(rig->a, IBV_WR_SEND, part_of(rig->from, 5000), NULL, IBV_SEND_SIGNALED) == 0);
    for (int i = 0; i < 2; i++) CHECK(next_completion(rig->cq).status == IBV_WC_SUCCESS);
    CHECK(memcmp(from, rig->to->addr, 5000) == 0);
}

static inline void check_new_device_works(void) {
    struct rig rig = new_rig();
    check_works(&rig);
    take_down(&rig);
    CHECK(ibv_close_device(rig.context) == 0);
}

/* Returns when a WRITE that nobody answers has used up its retries. It ends the rig's connection. */
static inline void outlast_retries(struct rig *rig) {
    connect_pair(rig->a, rig->b);
    move(rig->b, IBV_QPS_RESET);
    CHECK(write_with(rig, rig->from, rig->to) == IBV_WC_RETRY_EXC_ERR);
}

static inline bool is_all(const void *memory, size_t length, char value) {
    const char *bytes = memory;
    return bytes[0] == value && memcmp(bytes, bytes + 1, length - 1) == 0;
}

/* Asks both poll and epoll, which must agree. */
static inline bool is_readable(int fd, int millis) {
    int epoll = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event event = {.events = EPOLLIN};
    CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event) == 0);
    int ready = epoll_wait(epoll, &event, 1, millis);
    CHECK(poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, ready ? millis : 0) == ready);
    close(epoll);
    return ready == 1;
}

static inline struct ibv_async_event next_async_event(struct ibv_context *context) {
    struct ibv_async_event event;
    CHECK(is_readable(context->async_fd, PATIENCE_MILLIS));
    CHECK(ibv_get_async_event(context, &event) == 0);
    ibv_ack_async_event(&event);
    return event;
}

static inline void check_succeeds(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static inline int count_descriptors(void) {
    DIR *directory = opendir("/proc/self/fd");
    int count = 0;
    while (readdir(directory)) count++;
    closedir(directory);
    return count;
}

/* The test goes on when it reads "ready", and then lets us go on by ending our input. */
static inline void await_test(void) {
    puts("ready");
    while (getchar() != EOF) {}
}

#endif
