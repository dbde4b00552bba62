/* A libibumad for a multi-plane card: mlx5_0 has IsSMDisabled and only QP1, and smi0 has only QP0.
 * Each device hands back what is sent on it. A MAD with modifier 0xdead meets a kernel with no memory. */
#include <endian.h>
#include <errno.h>
#include <infiniband/umad.h>
#include <infiniband/umad_types.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { HEADER = 64, GUID = 0xabcd, IS_SM_DISABLED = 0x400 };

static int sockets[2][2];

static int is_smi(const char *name) { return !strcmp(name, "smi0"); }

size_t umad_size(void) { return HEADER; }

int umad_get_cas_names(char names[][UMAD_CA_NAME_LEN], int most) {
    (void)most;
    strcpy(names[0], "mlx5_0");
    strcpy(names[1], "smi0");
    return 2;
}

int umad_get_ca_portguids(const char *name, __be64 *guids, int most) {
    (void)name, (void)most;
    guids[0] = 0;
    guids[1] = htobe64(GUID);
    return 2;
}

int umad_get_port(const char *name, int number, umad_port_t *port) {
    *port = (umad_port_t){.portnum = number, .phys_state = 5, .link_layer = "InfiniBand",
                          .capmask = htobe32(is_smi(name) ? 0 : IS_SM_DISABLED)};
    return 0;
}

int umad_release_port(umad_port_t *port) { return port ? 0 : -EINVAL; }

int umad_get_issm_path(const char *name, int number, char path[], int most) {
    (void)number, (void)most;
    strcpy(path, "/dev/null");
    return is_smi(name) ? 0 : -ENODEV;
}

int umad_open_port(const char *name, int number) {
    (void)number;
    return socketpair(AF_UNIX, SOCK_DGRAM, 0, sockets[is_smi(name)]) ? -errno : is_smi(name);
}

int umad_close_port(int smi) { return close(sockets[smi][0]) | close(sockets[smi][1]); }

int umad_get_fd(int smi) { return sockets[smi][0]; }

int umad_register(int smi, int class, int version, uint8_t rmpp, long methods[16 / sizeof(long)]) {
    (void)version, (void)rmpp, (void)methods;
    return smi == ((class & 0x7f) == UMAD_CLASS_SUBN_LID_ROUTED) ? class : -EPROTONOSUPPORT;
}

int umad_send(int smi, int agent, void *umad, int length, int timeout, int retries) {
    (void)timeout, (void)retries;
    const struct umad_hdr *mad = (const void *)((char *)umad + HEADER);
    if (be32toh(mad->attr_mod) == 0xdead || agent != mad->mgmt_class) return errno = ENOMEM, -EIO;
    return write(sockets[smi][1], umad, HEADER + length) < 0 ? -EIO : 0;
}

int umad_recv(int smi, void *umad, int *length, int timeout) {
    if (poll(&(struct pollfd){.fd = sockets[smi][0], .events = POLLIN}, 1, timeout) < 1) {
        return timeout ? -ETIMEDOUT : -EAGAIN;
    }
    *length = read(sockets[smi][0], umad, HEADER + *length) - HEADER;
    return 0;
}
