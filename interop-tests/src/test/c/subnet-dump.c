/* Prints what a subnet manager has made of a subnet, through libibumad alone.
 *   subnet-dump M_KEY REQUESTS
 * Each line of REQUESTS is a label and an SA request in hex, and is answered by "sa LABEL HEX".
 * Then every port's attributes follow, each as "smp GUID PORT ATTRIBUTE MODIFIER HEX". */
#include <endian.h>
#include <errno.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sa.h>
#include <infiniband/umad_sm.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition)                                                                  \
    if (!(condition)) {                                                                   \
        printf("line %d: not so that %s (%s)\n", __LINE__, #condition, strerror(errno)); \
        exit(1);                                                                          \
    }

enum { MAD = 256, LONGEST = 1 << 20, MOST_NODES = 4096, PATIENCE_MS = 10000, SWITCH = 2, DOWN = 1 };

struct route {
    int hops;
    uint8_t ports[64];
};

static int port, smp_agent, sa_agent, default_pkey_index;
static uint64_t m_key, transactions;
static void *buffer;

/* Returns the length of the response, which replaces the request in the buffer. */
static int exchange(int agent) {
    struct umad_hdr *header = umad_get_mad(buffer);
    header->tid = htobe64(++transactions);
    CHECK(umad_send(port, agent, buffer, MAD, PATIENCE_MS, 0) == 0);
    int length = LONGEST;
    CHECK(umad_recv(port, buffer, &length, 2 * PATIENCE_MS) == agent && umad_status(buffer) == 0);
    return length;
}

/* The attribute, until the next request; or NULL if the node refuses. */
static const uint8_t *get(const struct route *route, int attribute, uint32_t modifier) {
    memset(buffer, 0, umad_size() + MAD);
    struct umad_smp *smp = umad_get_mad(buffer);
    *smp = (struct umad_smp){.base_version = 1, .mgmt_class = UMAD_CLASS_SUBN_DIRECTED_ROUTE,
                             .class_version = 1, .method = UMAD_METHOD_GET, .hop_cnt = route->hops,
                             .attr_id = htobe16(attribute), .attr_mod = htobe32(modifier),
                             .mkey = htobe64(m_key), .dr_slid = 0xffff, .dr_dlid = 0xffff};
    memcpy(smp->initial_path, route->ports, sizeof route->ports);
    umad_set_addr(buffer, 0xffff, 0, 0, 0);
    exchange(smp_agent);
    return be16toh(smp->status) & 0x7fff ? NULL : smp->data;
}

static void print_hex(const uint8_t *bytes, int length) {
    for (int i = 0; i < length; i++) printf("%02x", bytes[i]);
    putchar('\n');
}

static const uint8_t *show(const struct route *route, uint64_t guid, int number, int attribute,
                           uint32_t modifier) {
    const uint8_t *data = get(route, attribute, modifier);
    CHECK(data);
    printf("smp %016" PRIx64 " %d %d %" PRIx32 " ", guid, number, attribute, modifier);
    print_hex(data, UMAD_LEN_SMP_DATA);
    return data;
}

/* Returns whether the port has a link. */
static int show_port(const struct route *route, uint64_t guid, int number, int switch_ports) {
    const uint8_t *info = get(route, UMAD_SM_ATTR_PORT_INFO, number);
    CHECK(info);
    if ((info[32] & 0xf) == DOWN) return 0;
    show(route, guid, number, UMAD_SM_ATTR_PORT_INFO, number);
    int external = switch_ports ? number : 0;
    show(route, guid, number, UMAD_SM_ATTR_PKEY_TABLE, external << 16);
    if (!external) show(route, guid, number, UMAD_SM_ATTR_GUID_INFO, 0);
    show(route, guid, number, UMAD_SM_ATTR_SLVL_TABLE, external);
    if (switch_ports) show(route, guid, number, UMAD_SM_ATTR_SLVL_TABLE, switch_ports << 8 | number);
    show(route, guid, number, UMAD_SM_ATTR_VL_ARB_TABLE, 1 << 16 | external);
    show(route, guid, number, UMAD_SM_ATTR_VL_ARB_TABLE, 3 << 16 | external);
    return 1;
}

static void walk(void) {
    static struct route routes[4 * MOST_NODES];
    static uint64_t seen[MOST_NODES];
    int queued = 1, found = 0;
    for (int next = 0; next < queued; next++) {
        const struct route *route = &routes[next];
        const uint8_t *node = get(route, UMAD_SM_ATTR_NODE_INFO, 0);
        CHECK(node);
        uint64_t guid;
        memcpy(&guid, node + 20, sizeof guid);
        guid = be64toh(guid);
        int switch_ports = node[2] == SWITCH ? node[3] : 0, entry = node[36], known = 0;
        for (int i = 0; i < found; i++) known |= seen[i] == guid;
        if (known) continue;
        CHECK(found < MOST_NODES);
        seen[found++] = guid;
        if (switch_ports) show(route, guid, 0, UMAD_SM_ATTR_SWITCH_INFO, 0);
        for (int number = switch_ports ? 0 : entry; number <= (switch_ports ? switch_ports : entry); number++) {
            if (show_port(route, guid, number, switch_ports) && number && (switch_ports || !next)) {
                CHECK(queued < 4 * MOST_NODES);
                routes[queued] = *route;
                routes[queued].ports[++routes[queued].hops] = number;
                queued++;
            }
        }
    }
}

/* A manager sends a port its alias GUIDs after it has answered. */
static void await_guids(const uint8_t *block) {
    uint8_t wanted[UMAD_LEN_SMP_DATA];
    memcpy(wanted, block, sizeof wanted);
    for (int ms = 0; ms < PATIENCE_MS; ms++) {
        const uint8_t *held = get(&(struct route){0}, UMAD_SM_ATTR_GUID_INFO, 0);
        if (held && !memcmp(held, wanted, sizeof wanted)) return;
        usleep(1000);
    }
}

static void ask(const char *label, const char *hex, const uint8_t *own_info) {
    memset(buffer, 0, umad_size() + MAD);
    struct umad_sa_packet *mad = umad_get_mad(buffer);
    for (int i = 0; i < MAD; i++) CHECK(sscanf(hex + 2 * i, "%2hhx", (uint8_t *)mad + i) == 1);
    int about_guids = be16toh(mad->mad_hdr.attr_id) == UMAD_SA_ATTR_GUID_INFO_REC;
    if (about_guids) memcpy(mad->data, own_info + 16, 2);
    umad_set_addr(buffer, own_info[18] << 8 | own_info[19], 1, 0, UMAD_QKEY);
    umad_set_pkey(buffer, default_pkey_index);
    int length = exchange(sa_agent);
    printf("sa %s ", label);
    print_hex((uint8_t *)mad, length);
    if (about_guids && !mad->mad_hdr.status) await_guids(mad->data + 8);
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    m_key = strtoull(argv[1], NULL, 0);
    CHECK((port = umad_open_port(NULL, 0)) >= 0);
    CHECK((smp_agent = umad_register(port, UMAD_CLASS_SUBN_DIRECTED_ROUTE, 1, 0, NULL)) >= 0);
    CHECK((sa_agent = umad_register(port, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION, 1, NULL)) >= 0);
    CHECK(buffer = umad_alloc(1, umad_size() + LONGEST));
    const uint8_t *info = get(&(struct route){0}, UMAD_SM_ATTR_PORT_INFO, 0);
    CHECK(info);
    uint8_t own_info[UMAD_LEN_SMP_DATA];
    memcpy(own_info, info, sizeof own_info);
    const uint8_t *pkeys = get(&(struct route){0}, UMAD_SM_ATTR_PKEY_TABLE, 0);
    CHECK(pkeys);
    while (memcmp(pkeys + 2 * default_pkey_index, "\xff\xff", 2)) CHECK(++default_pkey_index < 32);
    FILE *requests = fopen(argv[2], "r");
    CHECK(requests);
    char label[256], hex[2 * MAD + 1];
    while (fscanf(requests, "%255s %512s", label, hex) == 2) ask(label, hex, own_info);
    walk();
    return 0;
}
