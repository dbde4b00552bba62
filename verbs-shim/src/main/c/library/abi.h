/* This header copies what the library needs of the kernel's ABI and of libibverbs, so that a
 * build needs no RDMA headers. A test compares it with them. */
#ifndef VERBENA_ABI_H
#define VERBENA_ABI_H

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

enum { ACCESS_LOCAL_WRITE = 1, EVENT_DEVICE_FATAL = 8, FORK_UNNEEDED = 2 };
enum { UVERBS_GET_CONTEXT = 0, UVERBS_REG_MR = 9, UVERBS_REQ_NOTIFY_CQ = 23, UVERBS_POST_SEND = 28, UCM_GET_EVENT = 12 };
enum { INFINIBAND_MAJOR = 231, UMAD_MINOR = 0, ISSM_MINOR = 64, UVERBS_MINOR = 192 };
enum { RDMA_CM_MAJOR = 10, RDMA_CM_MINOR = 58 };
enum { UMAD_IOCTL_TYPE = 0x1b };
enum { MEMCHECK_DEFINE_IF_ADDRESSABLE = 0x4d43000b };

/* The daemon grants no queue pair a larger max_inline_data. */
enum { MOST_INLINE_BYTES = 1024 };

struct command_header {
    uint32_t command;
    uint16_t in, out;
};

struct doorbell_command {
    struct command_header header;
    uint64_t response;
    uint32_t qp_handle, wr_count, sge_count, wqe_size;
};

struct notify_command {
    struct command_header header;
    uint32_t cq_handle, solicited_only;
};

struct register_command {
    struct command_header header;
    uint64_t response, start, length, hca_va;
    uint32_t pd_handle, access_flags;
};

struct async_event {
    uint64_t element;
    uint32_t event_type, reserved;
};

/* ibv_device. */
struct device {
    void *ops[2];
    int node_type, transport_type;
    char name[64], dev_name[64];
};

struct context;

/* ibv_data_buf. */
struct data_buffer {
    void *addr;
    size_t length;
};

/* ibv_qp_ex, which starts as ibv_qp does. */
struct qp {
    void *objects[6];
    uint32_t numbers[4];
    pthread_mutex_t mutex;
    pthread_cond_t cond;
    uint32_t events_completed;
    uint64_t comp_mask, wr_id;
    unsigned wr_flags;
    void *before[13];
    void (*wr_set_inline_data)(struct qp *, void *, size_t);
    void (*wr_set_inline_data_list)(struct qp *, size_t, const struct data_buffer *);
};

/* ibv_cq_ex, which starts as ibv_cq does. */
struct cq {
    struct context *context;
    void *channel, *cq_context;
    uint32_t handle;
    int cqe;
    pthread_mutex_t mutex;
    pthread_cond_t cond;
    uint32_t events[2], comp_mask, status;
    uint64_t wr_id;
    int (*start_poll)(struct cq *, void *);
    int (*next_poll)(struct cq *);
};

/* ibv_context. */
struct context {
    void *device;
    void *before[11];
    int (*poll_cq)(struct cq *, int, void *);
    void *after[20];
    int cmd_fd;
};

/* verbs_context, which grows at the front, from create_cq_ex on. */
struct extended_context {
    struct cq *(*create_cq_ex)(struct context *, void *);
    void *before[7];
    struct qp *(*create_qp_ex)(struct context *, void *);
    void *after[6];
    struct context context;
};

#endif
