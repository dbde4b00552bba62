/* Serves the ioctls that only libmlx5 sends. Any other is an unknown method, so libibverbs writes it as a command,
 * or says that the verb is not supported. */
#include "verbena.h"

#include "abi.h"
#include "commands.h"

enum { COMMAND_HEADER_BYTES = 16, MOST_REPLY_BYTES = 1024, ATTR_VALID_OUTPUT = 2 };

static struct ioctl_attribute *find(struct ioctl_header *header, unsigned id) {
    for (unsigned i = 0; i < header->num_attrs; i++) {
        if (header->attrs[i].attr_id == id) return &header->attrs[i];
    }
    return NULL;
}

/* What the value lacks of the program's buffer is cleared, as by Linux. */
static void put(struct ioctl_attribute *out, const void *value, size_t size) {
    if (!out) return;
    memset((void *)(uintptr_t)out->data, 0, out->len);
    memcpy((void *)(uintptr_t)out->data, value, size < out->len ? size : out->len);
    out->flags |= ATTR_VALID_OUTPUT;
}

/* Every UAR is the same page of the device file, which the daemon watches. */
static int allocate_uar(struct ioctl_header *header) {
    uint32_t length = getpagesize(), id = 1;
    uint64_t offset = (uint64_t)(MMAP_WC_PAGE << 8) * length;
    put(find(header, ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET), &offset, sizeof offset);
    put(find(header, ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH), &length, sizeof length);
    put(find(header, ATTR_UAR_OBJ_ALLOC_PAGE_ID), &id, sizeof id);
    return 0;
}

/* The reply's attribute follows the command's. A reply that has a status fails with EREMOTEIO. */
static int run_command(int fd, struct ioctl_header *header, unsigned command_id, bool creates) {
    struct ioctl_attribute *in = find(header, command_id), *out = find(header, command_id + 1);
    if (!in || !out) return EINVAL;
    uint8_t reply[MOST_REPLY_BYTES] = {0};
    struct {
        struct devx_command lengths;
        char start[COMMAND_HEADER_BYTES];
    } command = {{(uintptr_t)reply, in->len, out->len, creates}, {0}};
    memcpy(command.start, in->len > sizeof in->data ? (void *)(uintptr_t)in->data : &in->data,
           in->len < sizeof command.start ? in->len : sizeof command.start);
    int error = send_command(&(struct context){.cmd_fd = fd}, SHIM_DEVX, &command, sizeof command, sizeof reply, -1);
    if (error) return error;
    put(out, reply, sizeof reply);
    return reply[0] ? EREMOTEIO : 0;
}

/* UCX asks for an event channel to learn whether it can make its queues through DEVX. */
static int refuse(struct ioctl_header *header) {
    static atomic_flag printed = ATOMIC_FLAG_INIT;
    if (header->object_id >= DRIVER_IDS && header->object_id != OBJECT_DEVX_ASYNC_EVENT_FD &&
        !atomic_flag_test_and_set(&printed) && explanations_on())
        print_error("This software ConnectX lacks method 0x%x of mlx5's object 0x%x. It has no DEVX objects, UMEM, "
                    "flow steering, VAR or packet pacing.", header->method_id, header->object_id);
    return EOPNOTSUPP;
}

/* Returns an errno. */
int serve_verbs_ioctl(int fd, struct ioctl_header *header) {
    unsigned object = header->object_id, method = header->method_id;
    if (object < DRIVER_IDS && method < DRIVER_IDS) return EPROTONOSUPPORT;
    if (object == OBJECT_UAR) return method == METHOD_UAR_OBJ_ALLOC ? allocate_uar(header) : 0;
    if (object == OBJECT_DEVX && method == METHOD_DEVX_OTHER) return run_command(fd, header, ATTR_DEVX_OTHER_CMD_IN, false);
    if (object == OBJECT_DEVX_OBJ && method == METHOD_DEVX_OBJ_CREATE)
        return run_command(fd, header, ATTR_DEVX_OBJ_CREATE_CMD_IN, true);
    return refuse(header);
}
