/* UCX's fence on two rails: data goes by one, and after a READ with the placeholder key a flag by the other. */
#include "offer.h"

enum { BLOCK = 16384, BLOCKS = 15, FLAG = BLOCKS * BLOCK };

static const char PORT[] = "7471", FIRST[] = "10.47.1.2", SECOND[] = "10.47.2.2";

/* The flag is the number of blocks that must have arrived. */
static void check_blocks_at_each_flag(void) {
    char *memory = map_memory(PROT_READ | PROT_WRITE);
    struct rdma_cm_id *listener = listen_on(PORT);
    CHECK(listener);
    puts("listening");
    puts(device_of(accept_offering(listener, memory)));
    puts(device_of(accept_offering(listener, memory)));
    for (int block = 0; block < BLOCKS; block++) {
        while (__atomic_load_n(memory + FLAG, __ATOMIC_ACQUIRE) <= block) usleep(100);
        CHECK(is_all(memory + block * BLOCK, BLOCK, block + 1));
    }
    puts("all arrived");
    pause();
}

static void write_at(struct connection *peer, int offset, int length, char value, int flags) {
    struct ibv_mr to = {.addr = (char *)peer->remote.addr + offset, .rkey = peer->remote.rkey};
    memset(peer->local->addr, value, length);
    CHECK(post(peer->id->qp, IBV_WR_RDMA_WRITE, part_of(peer->local, length), &to, flags) == 0);
}

static void put_fence_and_flag(void) {
    struct connection data = connect_to(FIRST, PORT), flags = connect_to(SECOND, PORT);
    struct ibv_mr placeholder = {.rkey = 0xff};
    for (int block = 0; block < BLOCKS; block++) {
        write_at(&data, block * BLOCK, BLOCK, block + 1, 0);
        CHECK(post(data.id->qp, IBV_WR_RDMA_READ, part_of(data.local, 8), &placeholder, IBV_SEND_SIGNALED) == 0);
        CHECK(next_completion(data.id->send_cq).status == IBV_WC_SUCCESS);
        write_at(&flags, FLAG, 1, block + 1, IBV_SEND_SIGNALED);
        CHECK(next_completion(flags.id->send_cq).status == IBV_WC_SUCCESS);
    }
}

CASES(CASE(check_blocks_at_each_flag), CASE(put_fence_and_flag))
