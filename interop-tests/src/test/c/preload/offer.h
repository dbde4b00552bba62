/* Connections through rdma_cm, whose server offers memory as Java's RemoteMemory describes it. */
#ifndef OFFER_H
#define OFFER_H

#include "rig.h"

#include <endian.h>
#include <netdb.h>
#include <rdma/rdma_cma.h>

struct __attribute__((packed)) offer {
    uint8_t version;
    uint64_t address, length;
    uint32_t rkey;
};

struct connection {
    struct rdma_cm_id *id;
    struct ibv_mr *local, remote;
};

static inline struct sockaddr *socket_address(const char *host, const char *port) {
    struct addrinfo *found;
    CHECK(getaddrinfo(host, port, &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &found) == 0);
    return found->ai_addr;
}

/* Without a channel, each call waits for its own event. */
static inline struct rdma_cm_id *blocking_id(void) {
    struct rdma_cm_id *id;
    CHECK(rdma_create_id(NULL, &id, NULL, RDMA_PS_TCP) == 0);
    return id;
}

static inline void give_qp(struct rdma_cm_id *id) {
    CHECK(rdma_create_qp(id, NULL, &(struct ibv_qp_init_attr){.cap = {4, 4, 1, 1, 0}, .qp_type = IBV_QPT_RC}) == 0);
}

/* Returns NULL if the port is in use. */
static inline struct rdma_cm_id *listen_on(const char *port) {
    struct rdma_cm_id *id = blocking_id();
    if (rdma_bind_addr(id, socket_address("0.0.0.0", port)) == 0 && rdma_listen(id, 8) == 0) return id;
    CHECK(errno == EADDRINUSE && rdma_destroy_id(id) == 0);
    return NULL;
}

/* Accepts the next request, and offers it BYTES of memory. */
static inline struct rdma_cm_id *accept_offering(struct rdma_cm_id *listener, void *memory) {
    struct rdma_cm_id *id;
    CHECK(rdma_get_request(listener, &id) == 0);
    give_qp(id);
    struct ibv_mr *mr = ibv_reg_mr(id->pd, memory, BYTES, ALL_RIGHTS);
    CHECK(mr);
    struct offer offer = {1, htobe64((uintptr_t)memory), htobe64(BYTES), htobe32(mr->rkey)};
    struct rdma_conn_param reply = {.private_data = &offer, .private_data_len = sizeof offer, .responder_resources = 1};
    CHECK(rdma_accept(id, &reply) == 0);
    return id;
}

static inline struct rdma_cm_id *resolved_id(const char *host, const char *port) {
    struct rdma_cm_id *id = blocking_id();
    CHECK(rdma_resolve_addr(id, NULL, socket_address(host, port), PATIENCE_MILLIS) == 0);
    return id;
}

static inline struct connection connect_to(const char *host, const char *port) {
    struct rdma_cm_id *id = resolved_id(host, port);
    CHECK(rdma_resolve_route(id, PATIENCE_MILLIS) == 0);
    give_qp(id);
    CHECK(rdma_connect(id, NULL) == 0);
    const struct offer *offer = id->event->param.conn.private_data;
    return (struct connection){id, new_region(id->pd),
                               {.addr = (void *)be64toh(offer->address), .rkey = be32toh(offer->rkey)}};
}

static inline const char *device_of(struct rdma_cm_id *id) {
    return ibv_get_device_name(id->verbs->device);
}

#endif
