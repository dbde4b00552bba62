/* Preloaded into ethtool, this plays a driver whose module holds the bytes of $MODULE_FILE. */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SFP = 0x03 };

/* Without netlink, ethtool falls back on the ioctl. */
int socket(int domain, int type, int protocol)
{
    if (domain == AF_NETLINK) {
        errno = EAFNOSUPPORT;
        return -1;
    }
    return (int)syscall(SYS_socket, domain, type, protocol);
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    struct ifreq *interface = va_arg(arguments, struct ifreq *);
    va_end(arguments);
    if (request != SIOCETHTOOL)
        return (int)syscall(SYS_ioctl, fd, request, interface);

    unsigned char memory[ETH_MODULE_SFF_8636_MAX_LEN] = {0};
    FILE *file = fopen(getenv("MODULE_FILE"), "rb");
    if (!file)
        return -1;
    size_t length = fread(memory, 1, sizeof memory, file);
    fclose(file);

    struct ethtool_modinfo *info = (void *)interface->ifr_data;
    struct ethtool_eeprom *part = (void *)interface->ifr_data;
    if (info->cmd == ETHTOOL_GMODULEINFO) {
        info->type = memory[0] == SFP ? ETH_MODULE_SFF_8472 : ETH_MODULE_SFF_8636;
        info->eeprom_len = (__u32)length;
    } else {
        memcpy(part->data, memory + part->offset, part->len);
    }
    return 0;
}
