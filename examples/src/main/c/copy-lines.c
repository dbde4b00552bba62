/* Copies lines to a server over RDMA, each exactly once, however often the connection breaks.
 *   copy-lines              the server, which prints what one client sends
 *   copy-lines HOST         the client, which sends its standard input
 * docs/faults.md tests it with `verbena fault`. */
#include <err.h>
#include <poll.h>
#include <rdma/rdma_verbs.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

static const char PORT[] = "7471";

static struct line {
    unsigned number;
    char text[252];
} line;

static struct rdma_cm_id *connection;
static struct ibv_mr *region;

static struct rdma_cm_id *create_id(const char *host, struct ibv_qp_init_attr *queues) {
    struct rdma_addrinfo *address, hints = {.ai_flags = host ? 0 : RAI_PASSIVE, .ai_port_space = RDMA_PS_TCP};
    struct rdma_cm_id *id;
    if (rdma_getaddrinfo(host, PORT, &hints, &address) != 0) err(1, "rdma_getaddrinfo");
    if (rdma_create_ep(&id, address, NULL, queues) != 0) err(1, "rdma_create_ep");
    rdma_freeaddrinfo(address);
    return id;
}

static void close_connection(void) {
    rdma_destroy_qp(connection);
    rdma_dereg_mr(region);
    rdma_destroy_id(connection);
    connection = NULL;
}

static bool try_connecting(const char *host) {
    uint8_t timeout = 14; /* 67 ms, so that a dead path shows within a second. */
    connection = create_id(host, &(struct ibv_qp_init_attr){.cap = {1, 1, 1, 1, 0}, .sq_sig_all = 1});
    if (!(region = rdma_reg_msgs(connection, &line, sizeof line))) err(1, "rdma_reg_msgs");
    rdma_set_option(connection, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT, &timeout, sizeof timeout);
    if (rdma_connect(connection, NULL) == 0) return true;
    close_connection();
    return false;
}

/* A line whose send failed may have arrived all the same, so the server goes by its number. */
static void send_line(const char *host) {
    for (;;) {
        while (!connection && !try_connecting(host)) usleep(100000);
        struct ibv_wc done;
        if (rdma_post_send(connection, NULL, &line, sizeof line, region, 0) != 0 || rdma_get_send_comp(connection, &done) != 1)
            err(1, "sending");
        if (done.status == IBV_WC_SUCCESS) return;
        warnx("line %u: %s; reconnecting", line.number + 1, ibv_wc_status_str(done.status));
        close_connection();
    }
}

static void print_received(void) {
    static unsigned expected;
    struct ibv_wc done;
    ibv_req_notify_cq(connection->recv_cq, 0);
    while (ibv_poll_cq(connection->recv_cq, 1, &done) == 1 && done.status == IBV_WC_SUCCESS) {
        if (line.number == expected) {
            printf("%.*s", (int)sizeof line.text, line.text);
            fflush(stdout);
            expected++;
        }
        rdma_post_recv(connection, NULL, &line, sizeof line, region);
    }
}

/* The client may have given up on a connection that looks sound here, so a new one replaces it. */
static void accept_connection(struct rdma_cm_id *id) {
    if (connection) {
        ibv_modify_qp(connection->qp, &(struct ibv_qp_attr){.qp_state = IBV_QPS_ERR}, IBV_QP_STATE);
        print_received();
        close_connection();
    }
    connection = id;
    if (rdma_create_qp(id, NULL, &(struct ibv_qp_init_attr){.cap = {1, 1, 1, 1, 0}, .qp_type = IBV_QPT_RC}) != 0 ||
        !(region = rdma_reg_msgs(id, &line, sizeof line)) || rdma_post_recv(id, NULL, &line, sizeof line, region) != 0)
        err(1, "accepting");
    if (rdma_accept(id, NULL) != 0) close_connection();
}

static _Noreturn void serve(void) {
    struct rdma_cm_id *listener = create_id(NULL, NULL);
    struct rdma_event_channel *events = rdma_create_event_channel();
    if (!events || rdma_migrate_id(listener, events) != 0 || rdma_listen(listener, 8) != 0) err(1, "listening");
    for (;;) {
        if (connection) print_received();
        struct pollfd ready[] = {{events->fd, POLLIN, 0}, {connection ? connection->recv_cq_channel->fd : -1, POLLIN, 0}};
        poll(ready, 2, -1);
        struct ibv_cq *queue;
        void *unused;
        if (ready[1].revents && ibv_get_cq_event(connection->recv_cq_channel, &queue, &unused) == 0) ibv_ack_cq_events(queue, 1);
        if (!ready[0].revents) continue;
        struct rdma_cm_event *event;
        if (rdma_get_cm_event(events, &event) != 0) err(1, "rdma_get_cm_event");
        struct rdma_cm_id *request = event->event == RDMA_CM_EVENT_CONNECT_REQUEST ? event->id : NULL;
        rdma_ack_cm_event(event);
        if (request) accept_connection(request);
    }
}

int main(int count, char **arguments) {
    if (count < 2) serve();
    for (; fgets(line.text, sizeof line.text, stdin); line.number++) send_line(arguments[1]);
    if (connection) close_connection();
}
