/* ucx-checks KIND poll|sleep [SERVER]: one kind of UCX's operations with every byte checked, which
 * ucx_perftest does not do. KIND is tag, am, put, get, atomics or fence. The server has no SERVER. */
#include <netdb.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucp/api/ucp.h>
#include <unistd.h>

#define CHECK(condition)                                                 \
    do {                                                                 \
        if (!(condition)) {                                              \
            fprintf(stderr, "line %d: not %s\n", __LINE__, #condition);  \
            _exit(1);                                                    \
        }                                                                \
    } while (0)

enum { WORDS = 1 << 18, ROUNDS = 20, FLAG = WORDS, DATA_TAG = 1, MEETING_TAG = 2 };

static const ucp_request_param_t PLAIN;
static bool is_server, sleeps;
static ucp_worker_h worker;
static ucp_ep_h peer;
static ucp_rkey_h rkey;
static uint64_t remote, memory[WORDS + 1];

static uint64_t word(int round, int index) {
    uint64_t mixed = ((uint64_t)round << 32 | (index + 1)) * 0x9E3779B97F4A7C15u;
    return mixed ^ mixed >> 29;
}

static void fill(int round, int words) {
    for (int i = 0; i < words; i++) memory[i] = word(round, i);
}

/* The end of a transfer is the likeliest part to be late, so the check starts there. */
static void check(int round, int words) {
    for (int i = words - 1; i >= 0; i--) CHECK(memory[i] == word(round, i));
}

static void progress(void) {
    if (!ucp_worker_progress(worker) && sleeps) CHECK(ucp_worker_wait(worker) == UCS_OK);
}

static void await(ucs_status_ptr_t request) {
    CHECK(!UCS_PTR_IS_ERR(request));
    if (!request) return;
    while (ucp_request_check_status(request) == UCS_INPROGRESS) progress();
    CHECK(ucp_request_check_status(request) == UCS_OK);
    ucp_request_free(request);
}

/* Returns when both ends have called it, and all that they began before is done. */
static void meet(void) {
    await(ucp_ep_flush_nbx(peer, &PLAIN));
    await(ucp_tag_send_nbx(peer, NULL, 0, MEETING_TAG, &PLAIN));
    await(ucp_tag_recv_nbx(worker, NULL, 0, MEETING_TAG, ~0UL, &PLAIN));
}

static void tag(int words) {
    if (!is_server) fill(words, words);
    await(is_server ? ucp_tag_recv_nbx(worker, memory, words * 8, DATA_TAG, ~0UL, &PLAIN)
                    : ucp_tag_send_nbx(peer, memory, words * 8, DATA_TAG, &PLAIN));
    check(words, words);
}

static bool am_came;
static ucs_status_ptr_t am_request;

static ucs_status_t on_am(void *unused, const void *header, size_t header_size, void *data, size_t size,
                          const ucp_am_recv_param_t *how) {
    (void)unused, (void)header, (void)header_size;
    am_came = true;
    am_request = NULL;
    if (how->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) {
        am_request = ucp_am_recv_data_nbx(worker, data, memory, size, &PLAIN);
        return UCS_INPROGRESS;
    }
    memcpy(memory, data, size);
    return UCS_OK;
}

static void am(int words) {
    if (!is_server) fill(words, words);
    while (is_server && !am_came) progress();
    am_came = false;
    await(is_server ? am_request : ucp_am_send_nbx(peer, 0, NULL, 0, memory, words * 8, &PLAIN));
    check(words, words);
}

static void put(int words) {
    if (!is_server) {
        fill(words, words);
        await(ucp_put_nbx(peer, memory, words * 8, remote, rkey, &PLAIN));
    }
    meet();
    check(words, words);
}

static void get(int words) {
    if (is_server) fill(words, words);
    meet();
    if (!is_server) await(ucp_get_nbx(peer, memory, words * 8, remote, rkey, &PLAIN));
    check(words, words);
}

/* Returns the old value. For a compare-and-swap, the operand is compared and `swap` is stored. */
static uint64_t atomic(ucp_atomic_op_t operation, uint64_t operand, uint64_t swap) {
    ucp_request_param_t how = {.op_attr_mask = UCP_OP_ATTR_FIELD_DATATYPE | UCP_OP_ATTR_FIELD_REPLY_BUFFER,
                               .datatype = ucp_dt_make_contig(8), .reply_buffer = &swap};
    await(ucp_atomic_op_nbx(peer, operation, &operand, 1, remote, rkey, &how));
    return swap;
}

static void atomics(int round) {
    uint64_t first = word(round, 0), second = word(round, 1);
    memory[0] = first;
    meet();
    if (!is_server) {
        for (int i = 0; i < ROUNDS; i++) CHECK(atomic(UCP_ATOMIC_OP_ADD, 3, 0) == first + 3 * i);
        CHECK(atomic(UCP_ATOMIC_OP_CSWAP, first, 0) == first + 3 * ROUNDS);
        CHECK(atomic(UCP_ATOMIC_OP_CSWAP, first + 3 * ROUNDS, 7) == first + 3 * ROUNDS);
        CHECK(atomic(UCP_ATOMIC_OP_SWAP, second, 0) == 7);
    }
    meet();
    CHECK(!is_server || memory[0] == second);
}

/* Only the fence stands between the data and its flag, and the server checks as soon as it sees the flag. */
static void fence(int words) {
    if (is_server) {
        while (__atomic_load_n(&memory[FLAG], __ATOMIC_ACQUIRE) != (uint64_t)words) ucp_worker_progress(worker);
        check(words, WORDS);
        return;
    }
    fill(words, WORDS);
    memory[FLAG] = words;
    ucs_status_ptr_t data = ucp_put_nbx(peer, memory, WORDS * 8, remote, rkey, &PLAIN);
    CHECK(ucp_worker_fence(worker) == UCS_OK);
    await(ucp_put_nbx(peer, &memory[FLAG], 8, remote + FLAG * 8, rkey, &PLAIN));
    await(data);
}

static int connect_socket(const char *server) {
    struct addrinfo *at, hints = {.ai_flags = AI_PASSIVE, .ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
    CHECK(getaddrinfo(server, "13338", &hints, &at) == 0);
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (server) {
        CHECK(connect(fd, at->ai_addr, at->ai_addrlen) == 0);
        return fd;
    }
    CHECK(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0);
    CHECK(bind(fd, at->ai_addr, at->ai_addrlen) == 0 && listen(fd, 1) == 0);
    return accept(fd, NULL, NULL);
}

/* Gives the peer these bytes, and returns its own. UCX goes on meanwhile, since the peer may need it. */
static void *exchange(int fd, const void *own, size_t size) {
    CHECK(write(fd, &size, sizeof size) == sizeof size && write(fd, own, size) == (ssize_t)size);
    while (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 1) == 0) ucp_worker_progress(worker);
    CHECK(recv(fd, &size, sizeof size, MSG_WAITALL) == sizeof size);
    void *theirs = malloc(size);
    CHECK(theirs && recv(fd, theirs, size, MSG_WAITALL) == (ssize_t)size);
    return theirs;
}

int main(int count, char **arguments) {
    static const struct kind {
        const char *name;
        void (*run)(int words);
    } kinds[] = {{"tag", tag}, {"am", am}, {"put", put}, {"get", get}, {"atomics", atomics}, {"fence", fence}, {0}};
    const struct kind *kind = kinds;
    while (count >= 3 && kind->name && strcmp(kind->name, arguments[1]) != 0) kind++;
    if (count < 3 || count > 4 || !kind->name) {
        fputs("usage: ucx-checks tag|am|put|get|atomics|fence poll|sleep [SERVER]\n", stderr);
        return 2;
    }
    is_server = count == 3;
    sleeps = strcmp(arguments[2], "sleep") == 0;

    ucp_context_h context;
    ucp_params_t features = {.field_mask = UCP_PARAM_FIELD_FEATURES,
                             .features = UCP_FEATURE_TAG | UCP_FEATURE_AM | UCP_FEATURE_RMA | UCP_FEATURE_AMO64 |
                                         (sleeps ? UCP_FEATURE_WAKEUP : 0)};
    CHECK(ucp_init(&features, NULL, &context) == UCS_OK);
    CHECK(ucp_worker_create(context, &(ucp_worker_params_t){0}, &worker) == UCS_OK);
    ucp_am_handler_param_t handler = {.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_CB,
                                      .cb = on_am};
    CHECK(ucp_worker_set_am_recv_handler(worker, &handler) == UCS_OK);
    ucp_mem_map_params_t range = {.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH,
                                  .address = memory, .length = sizeof memory};
    ucp_mem_h region;
    CHECK(ucp_mem_map(context, &range, &region) == UCS_OK);

    int fd = connect_socket(arguments[3]);
    ucp_address_t *address;
    void *key;
    size_t size;
    CHECK(ucp_worker_get_address(worker, &address, &size) == UCS_OK);
    ucp_ep_params_t to = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS, .address = exchange(fd, address, size)};
    CHECK(ucp_ep_create(worker, &to, &peer) == UCS_OK);
    CHECK(ucp_rkey_pack(context, region, &key, &size) == UCS_OK);
    CHECK(ucp_ep_rkey_unpack(peer, exchange(fd, key, size), &rkey) == UCS_OK);
    remote = *(uint64_t *)exchange(fd, &(uint64_t){(uintptr_t)memory}, sizeof remote);

    /* The sizes cover UCX's inline, copied and rendezvous protocols. */
    for (int words = WORDS; words > 0; words /= 4) {
        meet();
        kind->run(words);
    }
    meet();
    exchange(fd, "", 1);
    ucp_rkey_destroy(rkey);
    sleeps = false;
    await(ucp_ep_close_nbx(peer, &PLAIN));
    exchange(fd, "", 1);
    ucp_rkey_buffer_release(key);
    ucp_worker_release_address(worker, address);
    ucp_worker_destroy(worker);
    ucp_mem_unmap(context, region);
    ucp_cleanup(context);
    puts("all correct");
    return 0;
}
