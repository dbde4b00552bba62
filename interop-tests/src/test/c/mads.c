/* Checks umad and issm against what Linux does. Run on a fabric's adapter, it prints what differs.
 *   mads serve      echoes one request of any length
 *   mads call LID   checks the files, then sends that server a long request
 *   mads issm       checks the mark of a subnet manager */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/umad.h>
#include <infiniband/umad_types.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition)                                                                  \
    if (!(condition)) {                                                                   \
        printf("line %d: not so that %s (%s)\n", __LINE__, #condition, strerror(errno)); \
        exit(1);                                                                          \
    }

/* Far more than a socket's buffer holds. */
enum { CLASS = 0x37, DATA_AT = 40, LONG = DATA_AT + 1000000, NOBODYS_LID = 0x4321, PATIENCE_MS = 30000 };

static uint8_t oui[3] = {0x02, 0x12, 0x34};
static int port, agent;
static void *buffer;
static struct umad_vendor_packet *mad;

static void open_port(long *methods) {
    CHECK((port = umad_open_port(NULL, 0)) >= 0);
    CHECK((agent = umad_register_oui(port, CLASS, 1, oui, methods)) == 0);
    mad = umad_get_mad(buffer = calloc(1, umad_size() + LONG));
}

static void prepare(int lid, uint32_t transaction, int rmpp) {
    memset(buffer, 0, umad_size() + LONG);
    mad->mad_hdr = (struct umad_hdr){.base_version = 1, .mgmt_class = CLASS, .class_version = 1,
                                     .method = UMAD_METHOD_GET, .tid = htobe64(transaction)};
    mad->rmpp_hdr = (struct umad_rmpp_hdr){.rmpp_version = rmpp, .rmpp_type = rmpp, .rmpp_rtime_flags = rmpp};
    memcpy(mad->oui, oui, sizeof oui);
    umad_set_addr(buffer, lid, 1, 0, UMAD_QKEY);
}

/* Learns the length from a first try that is too short, as stock programs do. */
static void receive_long(void) {
    int length = 256;
    CHECK(umad_recv(port, buffer, &length, PATIENCE_MS) == -ENOSPC && length == LONG);
    CHECK(umad_poll(port, 0) == 0);
    CHECK(umad_recv(port, buffer, &length, 0) == agent && length == LONG && umad_status(buffer) == 0);
}

static void serve(void) {
    long methods[2] = {1 << UMAD_METHOD_GET};
    open_port(methods);
    CHECK(umad_register_oui(port, CLASS, 1, oui, methods) < 0);
    puts("serving");
    receive_long();
    printf("a request from LID %d\n", be16toh(umad_get_mad_addr(buffer)->lid));
    mad->mad_hdr.method = UMAD_METHOD_GET_RESP;
    umad_get_mad_addr(buffer)->qkey = htobe32(UMAD_QKEY);
    CHECK(umad_send(port, agent, buffer, LONG, 0, 0) == 0);
    pause();
}

static void call(int lid) {
    int length = 256;
    open_port(NULL);
    CHECK(umad_recv(port, buffer, &length, 0) == -EAGAIN && umad_poll(port, 0) == -ETIMEDOUT);
    prepare(NOBODYS_LID, 7, 0);
    CHECK(umad_send(port, agent + 1, buffer, 256, 10, 0) < 0 && errno == EINVAL);
    CHECK(write(port, mmap(NULL, 320, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 320) < 0 && errno == EFAULT);

    CHECK(umad_send(port, agent, buffer, 256, 20, 2) == 0);
    CHECK(fcntl(port, F_SETFL, 0) == 0); /* So that the read waits. */
    memset(buffer, 0, umad_size() + 256);
    CHECK(read(port, buffer, umad_size() + 256) == (ssize_t)(umad_size() + sizeof mad->mad_hdr));
    CHECK(umad_status(buffer) == ETIMEDOUT && (uint32_t)be64toh(mad->mad_hdr.tid) == 7);
    CHECK(umad_poll(port, 0) == -ETIMEDOUT);

    prepare(lid, 8, 1);
    for (int at = DATA_AT; at < LONG; at++) ((uint8_t *)mad)[at] = at % 251;
    CHECK(umad_send(port, agent, buffer, LONG, PATIENCE_MS, 1) == 0);
    memset(buffer, 0, umad_size() + LONG);
    receive_long();
    CHECK(mad->mad_hdr.method == UMAD_METHOD_GET_RESP && (uint32_t)be64toh(mad->mad_hdr.tid) == 8);
    for (int at = DATA_AT; at < LONG; at++) CHECK(((uint8_t *)mad)[at] == at % 251);
    CHECK(umad_unregister(port, agent) == 0 && umad_unregister(port, agent) < 0);
}

static int is_sm(void) {
    umad_port_t found;
    CHECK(umad_get_port(NULL, 0, &found) == 0);
    return be32toh(found.capmask) >> 1 & 1;
}

static void issm(void) {
    char path[256];
    CHECK(umad_get_issm_path(NULL, 0, path, sizeof path) == 0 && !is_sm());
    int first = open(path, O_RDWR), status;
    CHECK(first >= 0 && is_sm());
    CHECK(open(path, O_RDWR | O_NONBLOCK) < 0 && errno == EAGAIN);
    if (fork() == 0) {
        close(first);
        exit(open(path, O_RDWR) >= 0 && is_sm() ? 0 : 1);
    }
    close(first);
    CHECK(wait(&status) > 0 && status == 0 && !is_sm());
}

int main(int count, char **words) {
    setlinebuf(stdout);
    if (count == 2 && strcmp(words[1], "serve") == 0) serve();
    else if (count == 2 && strcmp(words[1], "issm") == 0) issm();
    else if (count == 3 && strcmp(words[1], "call") == 0) call(atoi(words[2]));
    else return 2;
    puts("all as on Linux");
    return 0;
}
