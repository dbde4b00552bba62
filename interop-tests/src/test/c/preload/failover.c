/* Copies memory to a host that has two addresses, and moves to the second when a port goes down. */
#include "offer.h"

enum { BLOCK = 4096, BLOCKS = BYTES / BLOCK };

static const char PORT[] = "7471", FIRST[] = "10.47.1.2", SECOND[] = "10.47.2.2";

static void receive(void) {
    char *memory = map_memory(PROT_READ | PROT_WRITE);
    struct rdma_cm_id *listener = listen_on(PORT);
    CHECK(listener);
    puts("listening");
    puts(device_of(accept_offering(listener, memory)));
    struct rdma_cm_id *second = accept_offering(listener, memory);
    puts(device_of(second));
    struct rdma_cm_event *event;
    CHECK(rdma_get_cm_event(second->channel, &event) == 0 && event->event == RDMA_CM_EVENT_DISCONNECTED);
    for (int block = 0; block < BLOCKS; block++) CHECK(is_all(memory + block * BLOCK, BLOCK, block + 1));
}

/* Returns false if the port goes down before the WRITE completes. */
static bool write_block(struct connection *peer, int block) {
    struct ibv_mr to = {.addr = (char *)peer->remote.addr + block * BLOCK, .rkey = peer->remote.rkey};
    memset(peer->local->addr, block + 1, BLOCK);
    CHECK(post(peer->id->qp, IBV_WR_RDMA_WRITE, part_of(peer->local, BLOCK), &to, IBV_SEND_SIGNALED) == 0);
    struct ibv_wc wc;
    while (ibv_poll_cq(peer->id->send_cq, 1, &wc) == 0) {
        if (poll(&(struct pollfd){.fd = peer->id->verbs->async_fd, .events = POLLIN}, 1, 1)) return false;
    }
    CHECK(wc.status == IBV_WC_SUCCESS);
    return true;
}

/* Repeats the middle block until the test pulls the cable, so that a WRITE is then in flight. */
static void send_all(void) {
    struct connection first = connect_to(FIRST, PORT);
    puts(device_of(first.id));
    int block = 0;
    while (block < BLOCKS / 2) CHECK(write_block(&first, block++));
    puts("ready");
    while (write_block(&first, block)) {}
    CHECK(next_async_event(first.id->verbs).event_type == IBV_EVENT_PORT_ERR);

    struct connection second = connect_to(SECOND, PORT);
    puts(device_of(second.id));
    while (block < BLOCKS) CHECK(write_block(&second, block++));
    CHECK(rdma_disconnect(second.id) == 0);
}

CASES(CASE(receive), CASE(send_all))
