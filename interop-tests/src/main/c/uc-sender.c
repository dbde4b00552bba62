/* uc-sender ADDRESS WARM_UP_SECONDS SECONDS: streams 64 KiB UC WRITEs to an IPv4 host, where nothing need
 * receive them. It prints "busy" after a second, and the Gbit/s of the time after the warm-up. */
#include <arpa/inet.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))

enum { BYTES = 64 << 10, LIST = 32, LISTS = 3, IPV4_GID = 1 };

static double seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static void connect_to(struct ibv_qp *qp, const char *address) {
    struct ibv_qp_attr attr = {
        .qp_state = IBV_QPS_INIT, .port_num = 1, .path_mtu = IBV_MTU_1024, .dest_qp_num = 2,
        .ah_attr = {.grh = {.dgid.raw = {[10] = 0xFF, 0xFF}, .sgid_index = IPV4_GID}, .is_global = 1, .port_num = 1}};
    CHECK(inet_pton(AF_INET, address, attr.ah_attr.grh.dgid.raw + 12) == 1);
    CHECK(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
    attr.qp_state = IBV_QPS_RTR;
    CHECK(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN));
    attr.qp_state = IBV_QPS_RTS;
    CHECK(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN));
}

/* Sleeps between completions, so that the cores are the daemon's. Returns the Gbit/s. */
static double stream(struct ibv_qp *qp, struct ibv_send_wr *list, double length) {
    struct ibv_send_wr *bad;
    struct ibv_cq *cq = qp->send_cq;
    struct ibv_wc wc;
    void *context;
    double start = seconds(), now = start;
    long lists = 0;
    for (; now - start < length; now = seconds()) {
        CHECK(ibv_get_cq_event(cq->channel, &cq, &context) == 0 && ibv_req_notify_cq(cq, 0) == 0);
        ibv_ack_cq_events(cq, 1);
        int done = 0;
        for (; done < LISTS && ibv_poll_cq(cq, 1, &wc) == 1; done++) CHECK(wc.status == IBV_WC_SUCCESS);
        for (lists += done; done > 0; done--) CHECK(ibv_post_send(qp, list, &bad) == 0);
    }
    return 8e-9 * lists * LIST * BYTES / (now - start);
}

int main(int count, char **arguments) {
    static char bytes[BYTES];
    struct ibv_device **devices = ibv_get_device_list(NULL);
    struct ibv_context *context;
    CHECK(count == 4 && devices && devices[0] && (context = ibv_open_device(devices[0])));
    struct ibv_pd *pd = ibv_alloc_pd(context);
    struct ibv_mr *mr = ibv_reg_mr(pd, bytes, BYTES, IBV_ACCESS_LOCAL_WRITE);
    struct ibv_cq *cq = ibv_create_cq(context, LISTS, NULL, ibv_create_comp_channel(context), 0);
    struct ibv_qp *qp = ibv_create_qp(pd, &(struct ibv_qp_init_attr){
        .send_cq = cq, .recv_cq = cq, .cap = {LISTS * LIST, 1, 1, 1, 0}, .qp_type = IBV_QPT_UC});
    CHECK(mr && qp && ibv_req_notify_cq(cq, 0) == 0);
    connect_to(qp, arguments[1]);

    struct ibv_sge all = {(uintptr_t)bytes, BYTES, mr->lkey};
    struct ibv_send_wr list[LIST], *bad;
    for (int i = 0; i < LIST; i++)
        list[i] = (struct ibv_send_wr){.next = i + 1 < LIST ? &list[i + 1] : NULL, .sg_list = &all, .num_sge = 1,
                                       .opcode = IBV_WR_RDMA_WRITE, .send_flags = i + 1 < LIST ? 0 : IBV_SEND_SIGNALED};
    for (int i = 0; i < LISTS; i++) CHECK(ibv_post_send(qp, list, &bad) == 0);
    stream(qp, list, 1);
    puts("busy");
    fflush(stdout);
    stream(qp, list, atoi(arguments[2]) - 1);
    printf("%f\n", stream(qp, list, atoi(arguments[3])));
}
