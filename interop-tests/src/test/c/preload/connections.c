/* rdma_cm, with both ends on one device. The argument is the address. */
#include "rig.h"

#include <netdb.h>
#include <pthread.h>
#include <rdma/rdma_cma.h>

enum { NO_LISTENER = 8, CONSUMER_REJECT = 28 };

static struct sockaddr *address_of(const char *host) {
    struct addrinfo *found;
    CHECK(getaddrinfo(host, "7471", &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &found) == 0);
    return found->ai_addr;
}

static struct sockaddr *server(void) {
    return address_of(argument ? argument : "127.0.0.1");
}

static struct rdma_cm_id *new_id(void) {
    struct rdma_event_channel *channel = rdma_create_event_channel();
    struct rdma_cm_id *id;
    CHECK(channel && rdma_create_id(channel, &id, NULL, RDMA_PS_TCP) == 0);
    return id;
}

struct seen {
    struct rdma_cm_id *id;
    int status;
    char text[8];
};

static struct seen expect(struct rdma_cm_id *id, enum rdma_cm_event_type type) {
    struct rdma_cm_event *event;
    CHECK(is_readable(id->channel->fd, PATIENCE_MILLIS) && rdma_get_cm_event(id->channel, &event) == 0);
    if (event->event != type) printf("%s came for %s\n", rdma_event_str(event->event), rdma_event_str(type));
    CHECK(event->event == type);
    struct seen seen = {event->id, event->status, ""};
    if (event->param.conn.private_data) memcpy(seen.text, event->param.conn.private_data, 7);
    rdma_ack_cm_event(event);
    return seen;
}

static struct rdma_cm_id *listening(void) {
    struct rdma_cm_id *id = new_id();
    CHECK(rdma_bind_addr(id, server()) == 0 && rdma_listen(id, 0) == 0);
    return id;
}

static void add_qp(struct rdma_cm_id *id) {
    CHECK(rdma_create_qp(id, NULL, &(struct ibv_qp_init_attr){.cap = {4, 4, 1, 1, 0}, .qp_type = IBV_QPT_RC}) == 0);
}

static struct rdma_conn_param saying(const char *text) {
    return (struct rdma_conn_param){.private_data = text, .private_data_len = strlen(text), .retry_count = 7};
}

static struct rdma_cm_id *connecting(void) {
    struct rdma_cm_id *id = new_id();
    struct rdma_conn_param hello = saying("hello");
    CHECK(rdma_resolve_addr(id, NULL, server(), 1000) == 0);
    expect(id, RDMA_CM_EVENT_ADDR_RESOLVED);
    CHECK(!is_readable(id->channel->fd, 0) && rdma_resolve_route(id, 1000) == 0);
    expect(id, RDMA_CM_EVENT_ROUTE_RESOLVED);
    add_qp(id);
    CHECK(rdma_connect(id, &hello) == 0);
    return id;
}

static struct rdma_cm_id *accepting(struct rdma_cm_id *listener) {
    struct seen request = expect(listener, RDMA_CM_EVENT_CONNECT_REQUEST);
    struct rdma_conn_param welcome = saying("welcome");
    CHECK(strcmp(request.text, "hello") == 0);
    add_qp(request.id);
    CHECK(rdma_accept(request.id, &welcome) == 0);
    return request.id;
}

static void connects_sends_and_disconnects(void) {
    struct rdma_cm_id *listener = listening(), *active = connecting(), *passive = accepting(listener);
    CHECK(strcmp(expect(active, RDMA_CM_EVENT_ESTABLISHED).text, "welcome") == 0);
    expect(passive, RDMA_CM_EVENT_ESTABLISHED);
    size_t length = server()->sa_family == AF_INET ? 8 : 24;
    CHECK(memcmp(rdma_get_local_addr(passive), server(), length) == 0);
    CHECK(memcmp(rdma_get_peer_addr(passive), rdma_get_local_addr(active), length) == 0);

    struct ibv_mr *from = new_region(active->pd), *to = new_region(passive->pd);
    strcpy(from->addr, "payload");
    post_receive(passive->qp, to, 1);
    CHECK(post(active->qp, IBV_WR_SEND, part_of(from, 8), NULL, 0) == 0);
    CHECK(next_completion(passive->recv_cq).status == IBV_WC_SUCCESS && !strcmp(to->addr, "payload"));

    CHECK(rdma_disconnect(active) == 0);
    expect(passive, RDMA_CM_EVENT_DISCONNECTED);
    expect(active, RDMA_CM_EVENT_DISCONNECTED);
}

static void refusals_carry_their_reasons(void) {
    CHECK(expect(connecting(), RDMA_CM_EVENT_REJECTED).status == NO_LISTENER);
    struct rdma_cm_id *listener = listening(), *active = connecting();
    CHECK(rdma_bind_addr(new_id(), server()) == -1 && errno == EADDRINUSE);
    CHECK(rdma_reject(expect(listener, RDMA_CM_EVENT_CONNECT_REQUEST).id, "busy", 4) == 0);
    struct seen refusal = expect(active, RDMA_CM_EVENT_REJECTED);
    CHECK(refusal.status == CONSUMER_REJECT && strcmp(refusal.text, "busy") == 0);
}

static void destroying_a_listener_refuses_its_unread_requests(void) {
    struct rdma_cm_id *listener = listening(), *active = connecting();
    int channel = listener->channel->fd;
    CHECK(is_readable(channel, PATIENCE_MILLIS) && rdma_destroy_id(listener) == 0);
    CHECK(!is_readable(channel, 0));
    expect(active, RDMA_CM_EVENT_REJECTED);
}

/* Each request is withdrawn at once, so only its unread event remains. */
static void neglected_listener_holds_only_so_many_requests(void) {
    struct rdma_cm_id *listener = listening(), *id;
    struct rdma_event_channel *channel = rdma_create_event_channel();
    for (int round = 0; round < 1100; round++) {
        CHECK(rdma_create_id(channel, &id, NULL, RDMA_PS_TCP) == 0);
        CHECK(rdma_resolve_addr(id, NULL, server(), 1000) == 0);
        expect(id, RDMA_CM_EVENT_ADDR_RESOLVED);
        CHECK(rdma_resolve_route(id, 1000) == 0);
        expect(id, RDMA_CM_EVENT_ROUTE_RESOLVED);
        CHECK(rdma_connect(id, &(struct rdma_conn_param){.qp_num = 2 + round}) == 0);
        CHECK(rdma_destroy_id(id) == 0);
    }
    expect(connecting(), RDMA_CM_EVENT_REJECTED);
    CHECK(rdma_destroy_id(listener) == 0);
}

static void disconnect_before_the_confirmation_is_heard(void) {
    struct rdma_cm_id *listener = listening(), *active = connecting(), *passive = accepting(listener);
    CHECK(rdma_disconnect(passive) == 0);
    expect(passive, RDMA_CM_EVENT_ESTABLISHED);
    expect(passive, RDMA_CM_EVENT_DISCONNECTED);
    expect(active, RDMA_CM_EVENT_ESTABLISHED);
    expect(active, RDMA_CM_EVENT_DISCONNECTED);
}

static void peer_of_a_killed_program_sees_a_disconnect(void) {
    int go[2];
    char byte;
    CHECK(pipe(go) == 0);
    pid_t child = fork();
    if (child == 0) {
        CHECK(read(go[0], &byte, 1) == 1);
        expect(connecting(), RDMA_CM_EVENT_ESTABLISHED);
        pause();
    }
    struct rdma_cm_id *listener = listening();
    CHECK(write(go[1], "", 1) == 1);
    struct rdma_cm_id *passive = accepting(listener);
    expect(passive, RDMA_CM_EVENT_ESTABLISHED);
    CHECK(kill(child, SIGKILL) == 0);
    expect(passive, RDMA_CM_EVENT_DISCONNECTED);
}

static void unread_events_move_with_their_identifier(void) {
    struct rdma_cm_id *id = new_id();
    int old = id->channel->fd;
    CHECK(rdma_resolve_addr(id, NULL, server(), 1000) == 0);
    CHECK(rdma_migrate_id(id, rdma_create_event_channel()) == 0 && !is_readable(old, 0));
    expect(id, RDMA_CM_EVENT_ADDR_RESOLVED);
}

static void identifier_of_another_channel_is_refused(void) {
    struct rdma_cm_id *id = new_id();
    id->channel = rdma_create_event_channel();
    CHECK(rdma_listen(id, 0) == -1 && errno == EINVAL);
}

/* The namespace has no route. */
static void unread_failures_do_not_pile_up(void) {
    struct rdma_cm_id *id = new_id();
    CHECK(rdma_resolve_addr(id, NULL, address_of("192.0.2.1"), 1000) == 0);
    CHECK(rdma_resolve_addr(id, NULL, address_of("192.0.2.1"), 1000) == -1);
    CHECK(expect(id, RDMA_CM_EVENT_ADDR_ERROR).status == -ENETUNREACH);
    CHECK(rdma_resolve_addr(id, NULL, server(), 1000) == 0);
    expect(id, RDMA_CM_EVENT_ADDR_RESOLVED);
}

static void *read_event(void *channel) {
    struct rdma_cm_event *event;
    return rdma_get_cm_event(channel, &event) == 0 ? event : NULL;
}

static void reader_can_be_cancelled(void) {
    struct rdma_cm_id *id = new_id();
    int before = count_descriptors();
    pthread_t reader;
    void *result;
    for (int round = 0; round < 100; round++) {
        CHECK(pthread_create(&reader, NULL, read_event, id->channel) == 0);
        for (int i = 0; i < round; i++) sched_yield();
        CHECK(pthread_cancel(reader) == 0 && pthread_join(reader, &result) == 0 && result == PTHREAD_CANCELED);
    }
    CHECK(count_descriptors() == before && pthread_create(&reader, NULL, read_event, id->channel) == 0);
    CHECK(rdma_resolve_addr(id, NULL, server(), 1000) == 0 && pthread_join(reader, &result) == 0);
    CHECK(result && ((struct rdma_cm_event *)result)->event == RDMA_CM_EVENT_ADDR_RESOLVED);
}

static void *read_until_closed(void *channel) {
    while (!read_event(channel) && errno == EAGAIN) {}
    CHECK(errno == EBADF);
    return NULL;
}

/* Its number is high, so that no descriptor of the moment takes it. */
static void channel_can_be_closed_under_its_reader(void) {
    for (int round = 0; round < 100; round++) {
        struct rdma_event_channel *opened = rdma_create_event_channel();
        struct rdma_event_channel channel = {fcntl(opened->fd, F_DUPFD, 200)};
        pthread_t reader;
        rdma_destroy_event_channel(opened);
        CHECK(fcntl(channel.fd, F_SETFL, O_NONBLOCK) == 0);
        CHECK(pthread_create(&reader, NULL, read_until_closed, &channel) == 0);
        for (int i = 0; i < round; i++) sched_yield();
        CHECK(close(channel.fd) == 0 && pthread_join(reader, NULL) == 0);
    }
}

/* rdma-core 44 has no rdma_write_cm_event, so the commands are written by hand. */
static void written_events_come_back_in_order(void) {
    enum { CREATE_ID = 0, GET_EVENT = 12, WRITE_CM_EVENT = 24, USER = 18, INTERNAL = 19, UID = 77 };
    struct header { uint32_t command; uint16_t in, out; };
    struct { uint64_t uid; uint32_t id, event, status, argument[2]; char rest[308]; } event;
    struct { struct header header; uint32_t id, reserved, event, status, argument[76]; } written = {
        .header = {WRITE_CM_EVENT, 320, 0}, .status = -5, .argument = {123, 456}};
    struct { struct header header; uint64_t uid; uint32_t *id; uint16_t space; uint8_t type; } create = {
        {CREATE_ID, 24, 4}, UID, &written.id, RDMA_PS_TCP, IBV_QPT_RC};
    struct { struct header header; void *event; } get = {{GET_EVENT, 8, sizeof event}, &event};
    int fd = rdma_create_event_channel()->fd;
    CHECK(write(fd, &create, sizeof create) > 0);
    written.event = RDMA_CM_EVENT_ESTABLISHED;
    CHECK(write(fd, &written, sizeof written) == -1 && errno == EINVAL && !is_readable(fd, 0));
    for (written.event = USER; written.event <= INTERNAL; written.event++)
        CHECK(write(fd, &written, sizeof written) > 0);
    for (uint32_t type = USER; type <= INTERNAL; type++) {
        CHECK(is_readable(fd, 0) && write(fd, &get, sizeof get) > 0);
        CHECK(event.uid == UID && event.id == written.id && event.event == type && event.status == -5U);
        CHECK(event.argument[0] == 123 && event.argument[1] == 456);
    }
    CHECK(!is_readable(fd, 0));
}

CASES(CASE(written_events_come_back_in_order),
      CASE(connects_sends_and_disconnects), CASE(refusals_carry_their_reasons),
      CASE(destroying_a_listener_refuses_its_unread_requests),
      CASE(neglected_listener_holds_only_so_many_requests),
      CASE(disconnect_before_the_confirmation_is_heard),
      CASE(peer_of_a_killed_program_sees_a_disconnect),
      CASE(unread_events_move_with_their_identifier), CASE(identifier_of_another_channel_is_refused),
      CASE(unread_failures_do_not_pile_up), CASE(reader_can_be_cancelled),
      CASE(channel_can_be_closed_under_its_reader))
