// Programs that share a device: bystanders, and neighbours that misbehave beside them.
//
//   isolation ROLE SECONDS [COUNT [IPV4_ADDRESS]]
//
// The table at the end has the roles. A role prints "ready" once it is doing its work, and its
// figure at its end. The exit status is 3 if a request failed or a byte was wrong, and 1 if a
// call was refused.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <linux/userfaultfd.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
  PORT = 14792,
  IPV4_GID = 1,
  DEPTH = 16,
  MAX_COUNT = 60000,
  MAX_SAMPLES = 1 << 22,
  MESSAGE_BYTES = 64 << 10,
  LOG_MAX_BYTES = 20,
  MAX_BYTES = 1 << LOG_MAX_BYTES,
  USUAL_TIMEOUT = 14,
  LONG_TIMEOUT = 26, // Eight of these outlast a soak, whose paused peer never answers.
  FIRST_SILENT_HOST = 100,
  PATIENCE_SECONDS = 120,
  ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ,
};

// What one end tells the other before its queue pairs' numbers.
struct endpoint {
  union ibv_gid gid;
  uint64_t address;
  uint32_t rkey, count;
};

static double seconds, end;
static int count;
static const char *server = "";
static int control;
static struct ibv_pd *pd;
static struct ibv_cq *cq;
static struct ibv_mr *region;
static struct ibv_qp *qps[MAX_COUNT];
static enum ibv_mtu mtu;
static struct endpoint own, peer;
static double samples[MAX_SAMPLES];

#define CHECK(condition) check(condition, #condition)

static void check(bool holds, const char *call) {
  if (holds) return;
  fprintf(stderr, "isolation: %s: %s\n", call, strerror(errno));
  exit(1);
}

static _Noreturn void fault(const char *what) {
  fprintf(stderr, "isolation: %s\n", what);
  exit(3);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static void nap(int milliseconds) { poll(NULL, 0, milliseconds); }

// The role's time counts from the first call.
static void ready(void) {
  if (end != 0) return;
  end = now() + seconds;
  puts("ready");
}

static bool running(void) { return end == 0 || now() < end; }

static char *map(void *address, size_t bytes) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED_NOREPLACE : 0);
  char *memory = mmap(address, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
  CHECK(memory != MAP_FAILED);
  return memory;
}

static struct ibv_mr *register_memory(void *memory, size_t bytes) {
  struct ibv_mr *mr = ibv_reg_mr(pd, memory, bytes, ACCESS);
  CHECK(mr != NULL);
  return mr;
}

static void open_device(void) {
  struct ibv_device **devices = ibv_get_device_list(NULL);
  CHECK(devices && devices[0]);
  struct ibv_context *context = ibv_open_device(devices[0]);
  CHECK(context != NULL);
  struct ibv_port_attr port;
  CHECK(!ibv_query_port(context, 1, &port) && !ibv_query_gid(context, 1, IPV4_GID, &own.gid));
  mtu = port.active_mtu;
  CHECK((pd = ibv_alloc_pd(context)) && (cq = ibv_create_cq(context, count + DEPTH, 0, 0, 0)));
  region = register_memory(memset(map(NULL, 2 * MAX_BYTES), 1, 2 * MAX_BYTES), 2 * MAX_BYTES);
  own.address = (uintptr_t)region->addr;
  own.rkey = region->rkey;
}

static struct ibv_qp *try_create_qp(void) {
  struct ibv_qp_init_attr attributes = {
      .send_cq = cq, .recv_cq = cq, .qp_type = IBV_QPT_RC, .cap = {DEPTH, DEPTH, 1, 1, 0}};
  return ibv_create_qp(pd, &attributes);
}

static void create_qps(int number) {
  for (int i = 0; i < number; i++) CHECK((qps[i] = try_create_qp()) != NULL);
}

static void destroy_qps(int number) {
  for (int i = 0; i < number; i++) CHECK(!ibv_destroy_qp(qps[i]));
}

static void connect_qp(struct ibv_qp *qp, union ibv_gid gid, uint32_t number, int timeout) {
  struct ibv_qp_attr to = {
      .qp_state = IBV_QPS_INIT, .port_num = 1, .qp_access_flags = ACCESS, .path_mtu = mtu,
      .dest_qp_num = number, .max_dest_rd_atomic = DEPTH, .max_rd_atomic = DEPTH,
      .min_rnr_timer = 12, .timeout = timeout, .retry_cnt = 7, .rnr_retry = 7,
      .ah_attr = {.is_global = 1, .port_num = 1,
                  .grh = {.dgid = gid, .sgid_index = IPV4_GID, .hop_limit = 64}}};
  CHECK(!ibv_modify_qp(qp, &to,
                       IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
  to.qp_state = IBV_QPS_RTR;
  CHECK(!ibv_modify_qp(qp, &to,
                       IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
                           IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER));
  to.qp_state = IBV_QPS_RTS;
  CHECK(!ibv_modify_qp(qp, &to,
                       IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                           IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC));
}

// Makes the first queue pair a requester to this program's own memory.
static void connect_to_self(struct ibv_mr *target) {
  create_qps(2);
  for (int i = 0; i < 2; i++) connect_qp(qps[i], own.gid, qps[1 - i]->qp_num, LONG_TIMEOUT);
  peer = (struct endpoint){.address = (uintptr_t)target->addr, .rkey = target->rkey};
}

static void tell(const void *data, ssize_t bytes) { CHECK(write(control, data, bytes) == bytes); }

static void hear(void *data, ssize_t bytes) {
  CHECK(recv(control, data, bytes, MSG_WAITALL) == bytes);
}

static int tcp_socket(void) {
  int descriptor = socket(AF_INET, SOCK_STREAM, 0), on = 1;
  CHECK(!setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on));
  CHECK(!setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on));
  return descriptor;
}

static void exchange_qps(int timeout) {
  static uint32_t numbers[MAX_COUNT];
  create_qps(count);
  for (int i = 0; i < count; i++) numbers[i] = qps[i]->qp_num;
  tell(numbers, count * sizeof *numbers);
  hear(numbers, count * sizeof *numbers);
  for (int i = 0; i < count; i++) connect_qp(qps[i], peer.gid, numbers[i], timeout);
}

// Returns when the server has connected its queue pairs and posted a receive.
static void ask_for_receive(void) {
  char byte = 0;
  tell(&byte, 1);
  hear(&byte, 1);
}

static void connect_to_server(int timeout) {
  struct sockaddr_in address = {AF_INET, htons(PORT), {inet_addr(server)}, {0}};
  control = tcp_socket();
  CHECK(!connect(control, (struct sockaddr *)&address, sizeof address));
  own.count = count;
  tell(&own, sizeof own);
  hear(&peer, sizeof peer);
  exchange_qps(timeout);
  ask_for_receive();
}

static void post(int qp, enum ibv_wr_opcode opcode, size_t offset, uint32_t bytes) {
  struct ibv_sge entry = {own.address + offset, bytes, region->lkey};
  struct ibv_send_wr *bad, request = {
      .wr_id = qp, .sg_list = &entry, .num_sge = 1, .opcode = opcode,
      .send_flags = IBV_SEND_SIGNALED, .wr.rdma = {peer.address, peer.rkey}};
  CHECK(!ibv_post_send(qps[qp], &request, &bad));
}

// Only a role that is being measured spins.
static struct ibv_wc next_completion(bool spin) {
  struct ibv_wc completion;
  for (int found; (found = ibv_poll_cq(cq, 1, &completion)) != 1;) {
    CHECK(found == 0);
    if (!spin) nap(2);
  }
  return completion;
}

// Returns the index of the completion's queue pair.
static int next_success(bool spin) {
  struct ibv_wc completion = next_completion(spin);
  if (completion.status != IBV_WC_SUCCESS) fault(ibv_wc_status_str(completion.status));
  return completion.wr_id;
}

static int ascending(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

// Prints the median time of a step, in microseconds, after half a second of warm-up. A long stall
// is only one slow step, so a second median gives each step as much weight as it lasted.
static void print_median(void (*step)(void)) {
  for (double warm = now() + 0.5; now() < warm;) step();
  ready();
  int taken = 0;
  double start = now(), last = start;
  do {
    step();
    samples[taken] = now() - last;
    last += samples[taken++];
  } while (last < end && taken < MAX_SAMPLES);
  qsort(samples, taken, sizeof *samples, ascending);
  int middle = 0;
  for (double sum = samples[0]; sum < (last - start) / 2;) sum += samples[++middle];
  printf("{\"median\":%.3f,\"weighted\":%.3f}\n", samples[taken / 2] * 1e6, samples[middle] * 1e6);
}

static void serve_client(void) {
  hear(&peer, sizeof peer);
  CHECK(peer.count <= MAX_COUNT);
  count = peer.count;
  open_device();
  tell(&own, sizeof own);
  exchange_qps(USUAL_TIMEOUT);
  for (char byte; read(control, &byte, 1) == 1; tell(&byte, 1)) {
    struct ibv_wc completions[DEPTH];
    CHECK(ibv_poll_cq(cq, DEPTH, completions) >= 0);
    struct ibv_sge entry = {own.address, MAX_BYTES, region->lkey};
    struct ibv_recv_wr *bad, request = {.sg_list = &entry, .num_sge = 1};
    CHECK(!ibv_post_recv(qps[0], &request, &bad));
  }
}

static void serve(void) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(PORT)};
  int listener = tcp_socket();
  CHECK(!bind(listener, (struct sockaddr *)&address, sizeof address) && !listen(listener, 16));
  signal(SIGCHLD, SIG_IGN);
  for (ready(); running(); close(control)) {
    CHECK((control = accept(listener, NULL, NULL)) >= 0);
    if (fork() != 0) continue;
    close(listener);
    serve_client();
    return;
  }
}

static void write_8_bytes(void) {
  post(0, IBV_WR_RDMA_WRITE, 0, 8);
  next_success(true);
}

static void ping(void) {
  connect_to_server(USUAL_TIMEOUT);
  print_median(write_8_bytes);
}

// Prints Gbit/s up to the last completion, since many requests may all end at about one time.
static void stream(enum ibv_wr_opcode opcode) {
  connect_to_server(USUAL_TIMEOUT);
  ready();
  long outstanding = count == 1 ? DEPTH : count, completed = 0;
  double start = now();
  for (int i = 0; i < outstanding; i++) post(i % count, opcode, 0, MESSAGE_BYTES);
  for (; outstanding > 0; completed++) {
    int qp = next_success(true);
    if (running()) post(qp, opcode, 0, MESSAGE_BYTES);
    else outstanding--;
  }
  printf("%.4f\n", 8e-9 * MESSAGE_BYTES * completed / (now() - start));
}

static void stream_writes(void) { stream(IBV_WR_RDMA_WRITE); }

static void stream_reads(void) { stream(IBV_WR_RDMA_READ); }

// Prints the bytes that went out by WRITE or SEND, and came back unchanged by READ.
static void verify(void) {
  srandom(count);
  count = 1;
  connect_to_server(USUAL_TIMEOUT);
  uint32_t *sent = region->addr;
  char *back = (char *)region->addr + MAX_BYTES;
  long verified = 0;
  for (ready(); running(); nap(40)) {
    uint32_t bytes = 1 + random() % (1 << random() % (LOG_MAX_BYTES + 1)), word = random();
    for (uint32_t i = 0; i * sizeof word < bytes; i++) sent[i] = word = word * 69069 + 1;
    memset(back, ~*(char *)sent, bytes);
    bool send = random() % 2;
    post(0, send ? IBV_WR_SEND : IBV_WR_RDMA_WRITE, 0, bytes);
    post(0, IBV_WR_RDMA_READ, MAX_BYTES, bytes);
    for (int i = 0; i < 2; i++) next_success(false);
    if (memcmp(sent, back, bytes) != 0) fault("a message came back changed");
    if (send) ask_for_receive();
    verified += bytes;
  }
  printf("%ld\n", verified);
}

static void bursts(int timeout) {
  srandom(count);
  connect_to_server(timeout);
  for (ready(); running(); nap(100 + 2 * count)) {
    enum ibv_wr_opcode opcode = random() % 2 ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE;
    for (int i = 0; i < count; i++) post(i, opcode, 0, MESSAGE_BYTES);
    for (int i = 0; i < count; i++) next_success(false);
  }
}

static void crowd(void) { bursts(USUAL_TIMEOUT); }

static void outlast_pauses(void) { bursts(LONG_TIMEOUT); }

static void wait_for_page(void) {
  size_t bytes = getpagesize();
  char *page = map(NULL, bytes);
  connect_to_self(register_memory(page, bytes));
  struct pollfd faults = {syscall(SYS_userfaultfd, O_NONBLOCK), POLLIN, 0};
  struct uffdio_range range = {(uintptr_t)page, bytes};
  CHECK(faults.fd >= 0 && !ioctl(faults.fd, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}));
  struct uffdio_register missing = {.range = range, .mode = UFFDIO_REGISTER_MODE_MISSING};
  CHECK(!ioctl(faults.fd, UFFDIO_REGISTER, &missing));
  while (running()) {
    // Registration has faulted the page in, and so has the last WRITE.
    CHECK(!madvise(page, bytes, MADV_DONTNEED));
    post(0, IBV_WR_RDMA_WRITE, 0, 8);
    CHECK(poll(&faults, 1, -1) == 1);
    ready();
    nap(1000);
    CHECK(!ioctl(faults.fd, UFFDIO_ZEROPAGE, &(struct uffdio_zeropage){.range = range}));
    next_success(false);
    if (memcmp(page, region->addr, 8) != 0) fault("a WRITE to an absent page was lost");
  }
}

// The addresses are in this host's own /24, where the benchmark has made no such hosts.
static void write_to_silent_hosts(void) {
  CHECK(FIRST_SILENT_HOST + count < 254);
  while (running()) {
    create_qps(count);
    for (int i = 0; i < count; i++) {
      union ibv_gid gid = own.gid;
      gid.raw[15] = FIRST_SILENT_HOST + i;
      connect_qp(qps[i], gid, qps[i]->qp_num, USUAL_TIMEOUT);
      post(i, IBV_WR_RDMA_WRITE, 0, MESSAGE_BYTES);
    }
    ready();
    for (int i = 0; i < count; i++) next_completion(false);
    destroy_qps(count);
  }
}

// The mappings lie below the region, so a reader of /proc/PID/maps meets them all first.
static void add_mappings(void) {
  size_t page = getpagesize();
  char *pages = map(NULL, count * page);
  for (int i = 0; i < count; i += 2) CHECK(!mprotect(pages + i * page, page, PROT_READ));
}

static void register_once(void) {
  CHECK(!ibv_dereg_mr(register_memory(region->addr, MESSAGE_BYTES)));
}

static void time_registration(void) {
  add_mappings();
  print_median(register_once);
}

static void keep_registering(void) {
  add_mappings();
  for (ready(); running(); nap(1)) register_once();
}

static void hold_contexts(void) {
  struct rlimit files;
  CHECK(!getrlimit(RLIMIT_NOFILE, &files));
  files.rlim_cur = files.rlim_max;
  CHECK(!setrlimit(RLIMIT_NOFILE, &files));
  for (int i = 0; i < count; i++) CHECK(ibv_open_device(pd->context->device) != NULL);
  ready();
  nap(seconds * 1000);
}

static void fill_heap(void) {
  int made = 0;
  while (try_create_qp()) CHECK(++made < MAX_COUNT);
  CHECK(errno == ENOMEM);
  ready();
  nap(seconds * 1000);
}

static void churn_qps(void) {
  ready();
  while (running()) {
    for (int i = 0; i < count; i++, nap(1)) {
      CHECK((qps[i] = try_create_qp()) != NULL);
      connect_qp(qps[i], own.gid, qps[i]->qp_num, USUAL_TIMEOUT);
    }
    for (int i = 0; i < count; i++, nap(1)) CHECK(!ibv_destroy_qp(qps[i]));
  }
}

static void use_stale_key(void) {
  for (; running(); nap(10)) {
    char *memory = map(NULL, MESSAGE_BYTES);
    struct ibv_mr *stale = register_memory(memory, MESSAGE_BYTES);
    connect_to_self(stale);
    CHECK(!munmap(memory, MESSAGE_BYTES));
    memset(map(memory, MESSAGE_BYTES), 0, MESSAGE_BYTES);
    post(0, IBV_WR_RDMA_WRITE, 0, MESSAGE_BYTES);
    if (next_completion(false).status == IBV_WC_SUCCESS || memchr(memory, 1, MESSAGE_BYTES)) {
      fault("a stale key reached new memory");
    }
    destroy_qps(2);
    CHECK(!ibv_dereg_mr(stale) && !munmap(memory, MESSAGE_BYTES));
    ready();
  }
}

static const struct {
  const char *name;
  void (*run)(void);
  const char *help;
} roles[] = {
    {"serve", serve, "is the other end for each role that takes an address"},
    {"ping", ping, "prints the median time of an 8-byte WRITE, in microseconds"},
    {"write", stream_writes, "prints the Gbit/s of COUNT queue pairs"},
    {"read", stream_reads, "prints the Gbit/s of COUNT queue pairs"},
    {"register-time", time_registration, "prints its median among COUNT mappings, in microseconds"},
    {"verify", verify, "moves data from the seed COUNT, and prints how many bytes"},
    {"crowd", crowd, "posts on COUNT queue pairs at once, again and again"},
    {"paused", outlast_pauses, "does the same, with a timeout that outlasts a pause"},
    {"page", wait_for_page, "writes to its own page, which takes a second to come"},
    {"silent", write_to_silent_hosts, "writes to COUNT neighbours that answer no ARP"},
    {"register", keep_registering, "registers among COUNT mappings, each millisecond"},
    {"idle", hold_contexts, "holds COUNT contexts"},
    {"fill", fill_heap, "creates queue pairs until it is refused, and keeps them"},
    {"churn", churn_qps, "creates COUNT queue pairs and destroys them, one each millisecond"},
    {"stale", use_stale_key, "writes with the key of memory that it has unmapped"},
};

int main(int argc, char **argv) {
  size_t known = sizeof roles / sizeof *roles;
  seconds = argc > 2 ? atoi(argv[2]) : 0;
  count = argc > 3 ? atoi(argv[3]) : 1;
  if (argc > 4) server = argv[4];
  signal(SIGPIPE, SIG_IGN);
  setvbuf(stdout, NULL, _IOLBF, 0);
  for (size_t i = 0; i < known && seconds > 0 && count > 0 && count <= MAX_COUNT; i++) {
    if (strcmp(argv[1], roles[i].name) != 0) continue;
    alarm(seconds + PATIENCE_SECONDS);
    if (roles[i].run != serve) open_device();
    roles[i].run();
    return 0;
  }
  fputs("usage: isolation ROLE SECONDS [COUNT [IPV4_ADDRESS]]\n", stderr);
  for (size_t i = 0; i < known; i++) fprintf(stderr, "  %-14s%s\n", roles[i].name, roles[i].help);
  return 2;
}
