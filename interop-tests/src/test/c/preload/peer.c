/* Answers each line of its input with a line, as JavaPeer.java does. Its port is that of rxe0. */
#include "offer.h"

#include <arpa/inet.h>
#include <pthread.h>

enum { MESSAGE = 20000 };

static struct ibv_context *context;
static struct connection by_port[1 << 16];

static void *accept_all(void *listener) {
    while (accept_offering(listener, map_memory(PROT_READ | PROT_WRITE))) {}
    return NULL;
}

static const char *serve(const char *port) {
    struct rdma_cm_id *listener = listen_on(port);
    if (!listener) return "in use";
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, accept_all, listener) == 0);
    return "ok";
}

static void transfer(struct connection *peer, enum ibv_wr_opcode opcode) {
    CHECK(post(peer->id->qp, opcode, part_of(peer->local, MESSAGE), &peer->remote, IBV_SEND_SIGNALED) == 0);
    CHECK(next_completion(peer->id->send_cq).status == IBV_WC_SUCCESS);
}

/* Writes new bytes to the peer, and reads them back. */
static const char *check(struct connection *peer) {
    char sent[MESSAGE];
    for (int at = 0; at < MESSAGE; at++) sent[at] = random();
    memcpy(peer->local->addr, sent, MESSAGE);
    transfer(peer, IBV_WR_RDMA_WRITE);
    memset(peer->local->addr, 0, MESSAGE);
    transfer(peer, IBV_WR_RDMA_READ);
    return memcmp(peer->local->addr, sent, MESSAGE) == 0 ? "ok" : "other bytes came back";
}

static const char *next_event(void) {
    enum ibv_event_type type = next_async_event(context).event_type;
    if (type == IBV_EVENT_PORT_ACTIVE) return "PORT_ACTIVE";
    if (type == IBV_EVENT_PORT_ERR) return "PORT_ERROR";
    return type == IBV_EVENT_GID_CHANGE ? "GID_CHANGE" : ibv_event_type_str(type);
}

static struct ibv_port_attr port(void) {
    struct ibv_port_attr attr;
    CHECK(ibv_query_port(context, 1, &attr) == 0);
    return attr;
}

static const char *state_name(enum ibv_port_state state) {
    if (state == IBV_PORT_ACTIVE) return "ACTIVE";
    return state == IBV_PORT_DOWN ? "DOWN" : ibv_port_state_str(state);
}

/* Prints INDEX=ADDRESS for each entry that is in use. */
static void print_gids(void) {
    for (int index = 0, length = port().gid_tbl_len; index < length; index++) {
        union ibv_gid gid;
        char text[INET6_ADDRSTRLEN];
        CHECK(ibv_query_gid(context, 1, index, &gid) == 0 && inet_ntop(AF_INET6, &gid, text, sizeof text));
        if (!is_all(&gid, sizeof gid, 0)) printf("%s%d=%s", index ? " " : "", index, strchr(text, '.') ? text + strlen("::ffff:") : text);
    }
    puts("");
}

static void obey(void) {
    context = open_device();
    srandom(getpid());
    for (char line[256], verb[16], first[64], second[16]; fgets(line, sizeof line, stdin);) {
        CHECK(sscanf(line, "%15s %63s %15s", verb, first, second) >= 1);
        if (!strcmp(verb, "pid")) printf("%d\n", getpid());
        else if (!strcmp(verb, "listen")) puts(serve(first));
        else if (!strcmp(verb, "check")) puts(check(&by_port[atoi(first)]));
        else if (!strcmp(verb, "resolve")) puts(device_of(resolved_id(first, "1")));
        else if (!strcmp(verb, "event")) puts(next_event());
        else if (!strcmp(verb, "state")) puts(state_name(port().state));
        else if (!strcmp(verb, "mtu")) printf("%d\n", 128 << port().active_mtu);
        else if (!strcmp(verb, "gids")) print_gids();
        else {
            CHECK(!strcmp(verb, "connect"));
            by_port[atoi(second)] = connect_to(first, second);
            puts("ok");
        }
    }
}

CASES(CASE(obey))
