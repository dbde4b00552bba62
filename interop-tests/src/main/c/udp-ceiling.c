// The most that any stack on UDP sockets can reach: the same system calls, and no protocol work.
//
//   udp-ceiling serve ADDRESS                 ends after 3 idle seconds
//   udp-ceiling bw  ADDRESS PAYLOAD SECONDS   prints Gbit/s of payload (GSO out, GRO in)
//   udp-ceiling lat ADDRESS PAYLOAD SECONDS   prints the median half round trip in microseconds
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/udp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>

enum {
  PORT = 14791,
  BTH_AND_ICRC = 16,
  ACK_BYTES = 20,
  MAX_PAYLOAD = 4096,
  MAX_TRAIN_BYTES = 65000,
  MAX_TRAIN_PACKETS = 64,
  WINDOW_TRAINS = 32,
  ACK_EVERY = 8,
  SOCKET_BUFFER_BYTES = 4 << 20,
  MAX_SAMPLES = 1 << 22,
  SERVER_PATIENCE_SECONDS = 3,
  CLIENT_PATIENCE_SECONDS = 2,
};

// The first byte of a datagram.
enum { PING = 1, DATA, DATA_WANTS_ACK };

static char received[1 << 16];

static _Noreturn void fail(const char *call) {
  fprintf(stderr, "udp-ceiling: %s: %s\n", call, strerror(errno));
  exit(1);
}

static _Noreturn void usage(void) {
  fputs("usage: udp-ceiling serve IPV4_ADDRESS\n"
        "       udp-ceiling bw|lat IPV4_ADDRESS PAYLOAD SECONDS   (PAYLOAD is 1 to 4096)\n",
        stderr);
  exit(2);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void set_option(int fd, int level, int name, int value) {
  if (setsockopt(fd, level, name, &value, sizeof value) != 0) fail("setsockopt");
}

static int open_socket(void) {
  int fd = socket(AF_INET, SOCK_DGRAM, 0);
  if (fd < 0) fail("socket");
  set_option(fd, IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_DO);
  set_option(fd, SOL_SOCKET, SO_RCVBUF, SOCKET_BUFFER_BYTES);
  set_option(fd, SOL_SOCKET, SO_SNDBUF, SOCKET_BUFFER_BYTES);
  set_option(fd, SOL_UDP, UDP_GRO, 1);
  return fd;
}

static void send_to(int fd, const struct sockaddr_in *to, const char *bytes, size_t length) {
  if (sendto(fd, bytes, length, 0, (const struct sockaddr *)to, sizeof *to) < 0) fail("sendto");
}

// Busy-polls for one datagram, and returns its length; -1 if none comes in time.
static ssize_t receive(int fd, struct sockaddr_in *from, double patience) {
  for (double end = now() + patience; now() < end;) {
    socklen_t size = sizeof *from;
    ssize_t length =
        recvfrom(fd, received, sizeof received, MSG_DONTWAIT, (struct sockaddr *)from, &size);
    if (length >= 0) return length;
    if (errno != EAGAIN && errno != EINTR) fail("recvfrom");
  }
  return -1;
}

static void serve(int fd, const struct sockaddr_in *address) {
  if (bind(fd, (const struct sockaddr *)address, sizeof *address) != 0) fail("bind");
  fputs("udp-ceiling: listening\n", stderr);
  struct sockaddr_in from;
  for (ssize_t length; (length = receive(fd, &from, SERVER_PATIENCE_SECONDS)) >= 0;) {
    if (received[0] == PING) send_to(fd, &from, received, (size_t)length);
    if (received[0] == DATA_WANTS_ACK) send_to(fd, &from, received, ACK_BYTES);
  }
}

static void await_reply(int fd) {
  struct sockaddr_in from;
  if (receive(fd, &from, CLIENT_PATIENCE_SECONDS) < 0) {
    fputs("udp-ceiling: no reply: the server is not running, or a packet was lost\n", stderr);
    exit(1);
  }
}

static double bandwidth(int fd, const struct sockaddr_in *to, int payload, double seconds) {
  static char train[MAX_TRAIN_BYTES];
  int packet = payload + BTH_AND_ICRC;
  int packets = MAX_TRAIN_BYTES / packet;
  if (packets > MAX_TRAIN_PACKETS) packets = MAX_TRAIN_PACKETS;
  set_option(fd, SOL_UDP, UDP_SEGMENT, packet);
  long sent = 0, acknowledged = 0;
  double start = now();
  while (now() - start < seconds) {
    if (sent - acknowledged == WINDOW_TRAINS) {
      await_reply(fd);
      acknowledged += ACK_EVERY;
    }
    train[0] = ++sent % ACK_EVERY == 0 ? DATA_WANTS_ACK : DATA;
    send_to(fd, to, train, (size_t)(packet * packets));
  }
  return (double)acknowledged * packets * payload * 8 / (now() - start) / 1e9;
}

static int ascending(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static double latency(int fd, const struct sockaddr_in *to, int payload, double seconds) {
  static double trips[MAX_SAMPLES];
  static char ping[MAX_PAYLOAD + BTH_AND_ICRC] = {PING};
  size_t count = 0;
  double end = now() + seconds, start;
  do {
    start = now();
    send_to(fd, to, ping, (size_t)payload + BTH_AND_ICRC);
    await_reply(fd);
    trips[count++] = now() - start;
  } while (count < MAX_SAMPLES && start < end);
  qsort(trips, count, sizeof *trips, ascending);
  return trips[count / 2] / 2 * 1e6;
}

static double positive_number(const char *text, double most) {
  char *end;
  double value = strtod(text, &end);
  if (*end != '\0' || !(value > 0 && value <= most)) usage();
  return value;
}

int main(int argc, char **argv) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(PORT)};
  if (argc < 3 || inet_pton(AF_INET, argv[2], &address.sin_addr) != 1) usage();
  if (argc == 3 && strcmp(argv[1], "serve") == 0) {
    serve(open_socket(), &address);
    return 0;
  }
  bool timing = strcmp(argv[1], "lat") == 0;
  if (argc != 5 || !(timing || strcmp(argv[1], "bw") == 0)) usage();
  int payload = (int)positive_number(argv[3], MAX_PAYLOAD);
  if (payload == 0) usage();
  double seconds = positive_number(argv[4], 86400);
  printf("%.3f\n", (timing ? latency : bandwidth)(open_socket(), &address, payload, seconds));
  return 0;
}
