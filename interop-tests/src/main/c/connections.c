// Makes 100 rdma_cm connections to itself, one after another, and sends one message on each.
//
//   connections IPV4_ADDRESS    prints the microseconds of the first and of the hundredth, as JSON
#include <arpa/inet.h>
#include <rdma/rdma_verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { CONNECTIONS = 100, PATIENCE_MILLIS = 5000 };

#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))

static struct rdma_event_channel *server, *client;

static double micros(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static struct rdma_cm_id *expect(struct rdma_event_channel *channel, enum rdma_cm_event_type type) {
  struct rdma_cm_event *event;
  CHECK(rdma_get_cm_event(channel, &event) == 0 && event->event == type);
  struct rdma_cm_id *id = event->id;
  rdma_ack_cm_event(event);
  return id;
}

static void create_qp(struct rdma_cm_id *id) {
  struct ibv_qp_init_attr shape = {.cap = {1, 1, 1, 1, 0}, .qp_type = IBV_QPT_RC, .sq_sig_all = 1};
  CHECK(rdma_create_qp(id, NULL, &shape) == 0);
}

// Returns the time from the first call to the message's arrival.
static double connect_once(struct sockaddr *address) {
  static char message[64];
  struct rdma_cm_id *near;
  struct ibv_wc done;
  double start = micros();
  CHECK(rdma_create_id(client, &near, NULL, RDMA_PS_TCP) == 0);
  CHECK(rdma_resolve_addr(near, NULL, address, PATIENCE_MILLIS) == 0);
  expect(client, RDMA_CM_EVENT_ADDR_RESOLVED);
  CHECK(rdma_resolve_route(near, PATIENCE_MILLIS) == 0);
  expect(client, RDMA_CM_EVENT_ROUTE_RESOLVED);
  create_qp(near);
  CHECK(rdma_connect(near, NULL) == 0);
  struct rdma_cm_id *far = expect(server, RDMA_CM_EVENT_CONNECT_REQUEST);
  create_qp(far);
  struct ibv_mr *region = rdma_reg_msgs(far, message, sizeof message);
  CHECK(region && rdma_post_recv(far, NULL, message, sizeof message, region) == 0);
  CHECK(rdma_accept(far, NULL) == 0);
  expect(client, RDMA_CM_EVENT_ESTABLISHED);
  expect(server, RDMA_CM_EVENT_ESTABLISHED);
  CHECK(rdma_post_send(near, NULL, message, sizeof message, region, 0) == 0);
  CHECK(rdma_get_recv_comp(far, &done) == 1 && done.status == IBV_WC_SUCCESS);
  double took = micros() - start;

  CHECK(rdma_get_send_comp(near, &done) == 1 && rdma_disconnect(near) == 0);
  expect(server, RDMA_CM_EVENT_DISCONNECTED);
  CHECK(rdma_disconnect(far) == 0);
  expect(client, RDMA_CM_EVENT_DISCONNECTED);
  rdma_dereg_mr(region);
  rdma_destroy_ep(near);
  rdma_destroy_ep(far);
  return took;
}

int main(int count, char **arguments) {
  struct sockaddr_in address = {.sin_family = AF_INET};
  if (count != 2 || inet_pton(AF_INET, arguments[1], &address.sin_addr) != 1)
    return fputs("usage: connections IPV4_ADDRESS\n", stderr), 2;
  struct rdma_cm_id *listener;
  CHECK((server = rdma_create_event_channel()) && (client = rdma_create_event_channel()));
  CHECK(rdma_create_id(server, &listener, NULL, RDMA_PS_TCP) == 0);
  CHECK(rdma_bind_addr(listener, (struct sockaddr *)&address) == 0 && rdma_listen(listener, 1) == 0);
  double first = connect_once(rdma_get_local_addr(listener)), last = first;
  for (int made = 1; made < CONNECTIONS; made++) last = connect_once(rdma_get_local_addr(listener));
  printf("{\"first_us\":%.0f,\"hundredth_us\":%.0f}\n", first, last);
}
