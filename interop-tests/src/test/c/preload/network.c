/* Talks to a copy of itself in the network namespace "b". It needs root. */
#include "rig.h"

#include <arpa/inet.h>
#include <sched.h>

enum { DEAD_HOSTS = 60, FIRST_DEAD = 100, CONNECTIONS = 32, ROCE_PORT = 4791, QKEY = 1, MTU = 1024 };

/* One end of a connection. In a request, `receives` is how many to wait for, in place of a new end. */
struct end {
    enum ibv_qp_type type;
    union ibv_gid gid;
    uint32_t number, flow_label, receives;
    struct ibv_mr memory;
};

struct connection {
    struct ibv_qp *qp;
    struct end far;
};

static struct rig rig;
static int to_peer;

static struct ibv_ah_attr path_to(union ibv_gid gid, uint32_t flow_label) {
    struct ibv_ah_attr path = own_address(rig.context);
    path.grh.dgid = gid;
    path.grh.flow_label = flow_label;
    return path;
}

static struct end end_of(struct ibv_qp *qp, uint32_t flow_label) {
    return (struct end){qp->qp_type, own_address(rig.context).grh.dgid, qp->qp_num, flow_label, 0, *rig.to};
}

static void set_up(void) {
    rig = new_rig();
    CHECK(rig.cq = ibv_create_cq(rig.context, 1024, NULL, NULL, 0));
}

static _Noreturn void be_peer(int fd) {
    set_up();
    for (struct end far; read(fd, &far, sizeof far) == sizeof far;) {
        for (uint32_t i = 0; i < far.receives; i++) CHECK(next_completion(rig.cq).status == IBV_WC_SUCCESS);
        if (far.receives == 0) {
            struct ibv_qp *qp = new_qp(&rig, far.type, NULL);
            connect_over(qp, far.number, path_to(far.gid, far.flow_label), TIMEOUT);
            for (int i = 0; i < DEPTH && far.type == IBV_QPT_UD; i++) post_receive(qp, rig.to, i);
            far = end_of(qp, far.flow_label);
        }
        CHECK(write(fd, &far, sizeof far) == sizeof far);
    }
    _exit(0);
}

static void enter(int namespace) {
    CHECK(setns(namespace, CLONE_NEWNET) == 0);
}

/* If asked, it opens a socket that sees the UDP packets that reach the peer. */
static void start_peer(int *capture) {
    int ends[2], home = open("/proc/self/ns/net", O_RDONLY);
    CHECK(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
    enter(open("/run/netns/b", O_RDONLY));
    if (capture) *capture = socket(AF_INET, SOCK_RAW, IPPROTO_UDP);
    if (fork() == 0) {
        close(ends[0]);
        be_peer(ends[1]);
    }
    enter(home);
    close(ends[1]);
    to_peer = ends[0];
    set_up();
}

static struct end ask_peer(struct end end) {
    CHECK(write(to_peer, &end, sizeof end) == sizeof end && read(to_peer, &end, sizeof end) == sizeof end);
    return end;
}

static struct connection connect_to_peer(enum ibv_qp_type type, uint32_t flow_label) {
    struct ibv_qp *qp = new_qp(&rig, type, NULL);
    struct end far = ask_peer(end_of(qp, flow_label));
    connect_over(qp, far.number, path_to(far.gid, flow_label), TIMEOUT);
    return (struct connection){qp, far};
}

static void start_write(struct connection *connection, uint32_t length) {
    CHECK(post(connection->qp, IBV_WR_RDMA_WRITE, part_of(rig.from, length), &connection->far.memory,
               IBV_SEND_SIGNALED) == 0);
}

static void check_succeed(int count) {
    while (count-- > 0) CHECK(next_completion(rig.cq).status == IBV_WC_SUCCESS);
}

static struct ibv_ah_attr path_to_neighbour(int last_byte) {
    struct ibv_ah_attr path = own_address(rig.context);
    path.grh.dgid.raw[15] = last_byte;
    return path;
}

static void write_to_neighbour(int last_byte) {
    struct connection silent = {new_qp(&rig, IBV_QPT_RC, NULL), {.memory = *rig.to}};
    connect_over(silent.qp, 0x100, path_to_neighbour(last_byte), TIMEOUT);
    start_write(&silent, 65536);
}

static void dead_neighbours(void) {
    start_peer(NULL);
    struct connection healthy = connect_to_peer(IBV_QPT_RC, 0);
    for (int i = 0; i < DEAD_HOSTS; i++) write_to_neighbour(FIRST_DEAD + i);
    start_write(&healthy, 65536);
    for (int failed = 0, written = 0; failed < DEAD_HOSTS || written < 100;) {
        struct ibv_wc wc = next_completion(rig.cq);
        bool alive = wc.qp_num == healthy.qp->qp_num;
        CHECK(wc.status == (alive ? IBV_WC_SUCCESS : IBV_WC_RETRY_EXC_ERR));
        if (alive) start_write(&healthy, 65536);
        written += alive;
        failed += !alive;
    }
}

/* The argument is the last byte of the address of a host that is off, or has no device. */
static void silent_host(void) {
    set_up();
    write_to_neighbour(atoi(argument));
    CHECK(next_completion(rig.cq).status == IBV_WC_RETRY_EXC_ERR);
}

static void send_datagrams(struct connection *from, struct ibv_ah_attr path, int count) {
    struct ibv_sge data = part_of(rig.from, MTU);
    struct ibv_send_wr *bad, wr = {.sg_list = &data, .num_sge = 1, .opcode = IBV_WR_SEND,
                                   .send_flags = IBV_SEND_SIGNALED,
                                   .wr.ud = {ibv_create_ah(rig.pd, &path), from->far.number, QKEY}};
    CHECK(wr.wr.ud.ah);
    for (int i = 0; i < count; i++) {
        if (i >= DEPTH) check_succeed(1);
        CHECK(ibv_post_send(from->qp, &wr, &bad) == 0);
    }
    check_succeed(count < DEPTH ? count : DEPTH);
}

static void datagrams_to_dead_and_live_hosts(void) {
    start_peer(NULL);
    struct connection live = connect_to_peer(IBV_QPT_UD, 0);
    for (int i = 0; i < DEPTH; i++) {
        send_datagrams(&live, path_to_neighbour(FIRST_DEAD + i), 300);
        send_datagrams(&live, path_to(live.far.gid, 0), 1);
    }
    ask_peer((struct end){.receives = DEPTH});
}

/* The argument is how many to send. */
static void flood_of_datagrams(void) {
    start_peer(NULL);
    struct connection live = connect_to_peer(IBV_QPT_UD, 0);
    send_datagrams(&live, path_to(live.far.gid, 0), atoi(argument));
}

/* Reads up to a packet for the queue pair. The IPv4 header has 20 bytes. */
static uint16_t source_port_towards(int capture, uint32_t queue_pair) {
    struct {
        char ip[20];
        uint16_t source, destination, length, checksum;
        uint32_t opcode_and_pkey, queue_pair;
    } packet;
    do CHECK(recv(capture, &packet, sizeof packet, MSG_DONTWAIT) == sizeof packet);
    while (ntohs(packet.destination) != ROCE_PORT || (ntohl(packet.queue_pair) & 0xffffff) != queue_pair);
    return ntohs(packet.source);
}

/* This is Linux's rdma_calc_flow_label. */
static uint32_t flow_label_of(uint32_t number, uint32_t peer) {
    uint64_t product = (uint64_t)number * peer;
    product ^= product >> 20;
    product ^= product >> 40;
    return product & 0xfffff;
}

static void source_ports_are_those_of_linux(void) {
    int at_peer, here = socket(AF_INET, SOCK_RAW, IPPROTO_UDP);
    start_peer(&at_peer);
    for (uint32_t i = 0; i < 16; i++) {
        uint32_t given = i % 2 ? 0x12345 * i & 0xfffff : 0;
        struct connection connection = connect_to_peer(IBV_QPT_RC, given);
        uint32_t near = connection.qp->qp_num, far = connection.far.number;
        uint16_t expected = ibv_flow_label_to_udp_sport(given ? given : flow_label_of(near, far));
        start_write(&connection, 8);
        check_succeed(1);
        CHECK(source_port_towards(at_peer, far) == expected && source_port_towards(here, near) == expected);
    }
}

static int count_udp_sockets(void) {
    FILE *statistics = fopen("/proc/net/udp", "r");
    int lines = 0;
    for (int next; (next = getc(statistics)) != EOF;) lines += next == '\n';
    fclose(statistics);
    return lines - 1;
}

static void sockets_are_bounded(void) {
    enum { COUNT = 1000, MOST_SOCKETS = 512 };
    static struct connection connections[COUNT];
    start_peer(NULL);
    for (int i = 0; i < COUNT; i++) connections[i] = connect_to_peer(IBV_QPT_RC, 1 + i);
    for (int i = 0; i < COUNT; i++) start_write(&connections[i], 8);
    check_succeed(COUNT);
    CHECK(count_udp_sockets() <= MOST_SOCKETS);
}

static void use_all(struct connection *connections) {
    for (int round = 0; round < 4; round++) {
        for (int i = 0; i < CONNECTIONS; i++) {
            CHECK(post(connections[i].qp, round % 2 ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE,
                       part_of(rig.from, 16384), &connections[i].far.memory, IBV_SEND_SIGNALED) == 0);
        }
        check_succeed(CONNECTIONS);
    }
}

static void connections_outlast_a_change(void) {
    struct connection connections[CONNECTIONS];
    start_peer(NULL);
    for (int i = 0; i < CONNECTIONS; i++) connections[i] = connect_to_peer(IBV_QPT_RC, 0);
    use_all(connections);
    await_test();
    use_all(connections);
}

CASES(CASE(dead_neighbours), CASE(silent_host), CASE(datagrams_to_dead_and_live_hosts), CASE(flood_of_datagrams),
      CASE(source_ports_are_those_of_linux), CASE(sockets_are_bounded), CASE(connections_outlast_a_change))
