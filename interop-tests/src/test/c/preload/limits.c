/* Takes much of the daemon, or loses it. */
#include "rig.h"

#include <sys/resource.h>

enum { ADVERTISED = 65536, IDLE_CONTEXTS = 100 };

static struct ibv_qp *try_qp(struct ibv_pd *pd, struct ibv_cq *cq) {
    struct ibv_qp_init_attr init = {.send_cq = cq, .recv_cq = cq, .cap = {1, 1, 1, 1, 0}, .qp_type = IBV_QPT_RC};
    return ibv_create_qp(pd, &init);
}

/* Each queue pair is used, so that it has all its parts. */
static void greedy(void) {
    struct rig rig = new_rig(), added = rig;
    int count = 0;
    for (; (added.a = try_qp(rig.pd, rig.cq)); count++) {
        connect_qp(added.a, added.a->qp_num);
        CHECK(write_with(&added, rig.from, rig.to) == IBV_WC_SUCCESS);
    }
    CHECK(errno == ENOMEM && count > 100 && count < ADVERTISED / 2);
    await_test();
    check_works(&rig);
}

/* The argument is the kind of object. */
static void all_that_is_advertised(void) {
    static void *objects[ADVERTISED];
    struct ibv_context *context = open_device();
    struct ibv_device_attr device;
    struct ibv_pd *pd = ibv_alloc_pd(context);
    bool cqs = strcmp(argument, "cq") == 0, qps = strcmp(argument, "qp") == 0;
    struct ibv_cq *cq = qps ? ibv_create_cq(context, 1, NULL, NULL, 0) : NULL;
    CHECK(ibv_query_device(context, &device) == 0);
    CHECK((cqs ? device.max_cq : qps ? device.max_qp : device.max_srq) == ADVERTISED);
    for (int i = 0; i < ADVERTISED; i++) {
        objects[i] = cqs   ? (void *)ibv_create_cq(context, 1, NULL, NULL, 0)
                     : qps ? (void *)try_qp(pd, cq)
                           : (void *)ibv_create_srq(pd, &(struct ibv_srq_init_attr){.attr = {1, 1, 0}});
        if (!objects[i]) printf("made only %d\n", i);
        CHECK(objects[i]);
    }
    await_test();
}

/* The argument is the digit that tells its groups from another program's. */
static void multicast_groups(void) {
    struct rig rig = new_rig();
    struct ibv_qp *qp = new_qp(&rig, IBV_QPT_UD, NULL);
    union ibv_gid group = {.raw = {[10] = 0xff, 0xff, 239, 1, atoi(argument), 0}};
    while (ibv_attach_mcast(qp, &group, 0) == 0) group.raw[15]++;
    printf("attached to %d\n", group.raw[15]--);
    CHECK(ibv_detach_mcast(qp, &group, 0) == 0 && ibv_attach_mcast(qp, &group, 0) == 0);
    await_test();
}

static void idle_contexts_are_heard(void) {
    static struct rig rigs[IDLE_CONTEXTS];
    struct rig busy = new_rig();
    for (int i = 0; i < IDLE_CONTEXTS; i++) rigs[i] = new_rig();
    for (int round = 0; round < 2; round++) {
        outlast_retries(&busy);
        connect_pair(busy.a, busy.b);
        for (int i = 0; i < IDLE_CONTEXTS; i++) {
            /* In the second round the daemon is awake, and watches only another context. */
            if (round == 1) check_works(&busy);
            check_works(&rigs[i]);
        }
    }
}

/* The count of channels is the same in each round, so no failed call has lost a descriptor. */
static void own_descriptors_run_out(void) {
    struct rig rig = new_rig();
    static struct ibv_comp_channel *channels[600];
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){600, 600}) == 0);
    for (int round = 0, first = 0; round < 3; round++) {
        int count = 0;
        while ((channels[count] = ibv_create_comp_channel(rig.context))) count++;
        CHECK(errno == EMFILE && open("/dev/null", O_RDONLY) < 0);
        CHECK(round ? count == first : (first = count) > 500);

        struct ibv_qp *qp = new_qp(&rig, IBV_QPT_RC, NULL);
        struct ibv_mr *mr = new_region(rig.pd);
        check_works(&rig);
        CHECK(ibv_destroy_qp(qp) == 0 && ibv_dereg_mr(mr) == 0);
        while (count > 0) CHECK(ibv_destroy_comp_channel(channels[--count]) == 0);
    }
}

static void killed_daemon(void) {
    struct rig rig = new_rig();
    struct ibv_async_event event;
    check_works(&rig);
    CHECK(!is_readable(rig.context->async_fd, 0));
    await_test();
    CHECK(next_async_event(rig.context).event_type == IBV_EVENT_DEVICE_FATAL);
    for (int i = 0; i < 2; i++) {
        errno = 0;
        CHECK(ibv_get_async_event(rig.context, &event) == -1 && errno == EIO);
    }
    CHECK(!ibv_alloc_pd(rig.context) && errno == EIO);
    for (int i = 0; i < 1000; i++) CHECK(munmap(map_memory(PROT_READ), BYTES) == 0);
}

CASES(CASE(greedy), CASE(all_that_is_advertised), CASE(multicast_groups),
      CASE(idle_contexts_are_heard), CASE(own_descriptors_run_out), CASE(killed_daemon))
