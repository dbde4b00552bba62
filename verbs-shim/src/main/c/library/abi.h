/* This header copies what the library needs of the kernel's ABI and of libibverbs, so that a
 * build needs no RDMA headers. A test compares it with them. */
#ifndef VERBENA_ABI_H
#define VERBENA_ABI_H

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <time.h>

enum { ACCESS_LOCAL_WRITE = 1, ACCESS_ON_DEMAND = 1 << 6, ACCESS_FLUSH_PERSISTENT = 1 << 9 };
enum { EVENT_DEVICE_FATAL = 8, FORK_UNNEEDED = 2 };
enum { QPT_RC = 2, QPT_XRC_SEND = 9, QPT_XRC_RECV = 10, QPS_RESET = 0, QPS_RTS = 3, QPS_UNKNOWN = 7, SRQT_XRC = 1 };
enum { QP_INIT_XRCD = 2, QP_INIT_CREATE_FLAGS = 4, QP_INIT_SEND_OPS = 64, QP_OPEN_REQUIRED = 11, QP_OPEN_CONTEXT = 4 };
enum { XRCD_FD_AND_OFLAGS = 3, XRCD_HAS_HANDLE = 1, PARENT_KNOWN_MASK = 7 };
enum { WC_WITH_TIMESTAMPS = 1 << 7 | 1 << 11, WC_RECV = 128, QP_STATE = 1 };
enum { CQ_INIT_FLAGS_AND_PD = 3, VALUES_RAW_CLOCK = 1 };
enum { ADVICE_WRITE = 1, ADVICE_NO_FAULT = 2, ADVISE_FLUSH = 1 };
enum { REREG_TRANSLATION = 1, REREG_PD = 2, REREG_ACCESS = 4 };
enum { REREG_ERR_INPUT = -1, REREG_ERR_DONT_FORK_NEW = -2, REREG_ERR_CMD = -4 };
enum { UVERBS_GET_CONTEXT = 0, UVERBS_REG_MR = 9, UVERBS_REQ_NOTIFY_CQ = 23, UVERBS_POST_SEND = 28, UCM_GET_EVENT = 12 };
enum { INFINIBAND_MAJOR = 231, UMAD_MINOR = 0, ISSM_MINOR = 64, UVERBS_MINOR = 192 };
enum { RDMA_CM_MAJOR = 10, RDMA_CM_MINOR = 58 };
enum { UMAD_IOCTL_TYPE = 0x1b };

/* Each of these is mlx5's, with MLX5_IB_ before it. The first of a kind has DRIVER_IDS as its number. */
enum { DRIVER_IDS = 0x1000 };
enum { OBJECT_DEVX = DRIVER_IDS, OBJECT_DEVX_OBJ, OBJECT_DEVX_ASYNC_EVENT_FD = DRIVER_IDS + 5, OBJECT_UAR = DRIVER_IDS + 8 };
enum { METHOD_DEVX_OTHER = DRIVER_IDS, METHOD_DEVX_OBJ_CREATE = DRIVER_IDS, METHOD_UAR_OBJ_ALLOC = DRIVER_IDS };
enum { ATTR_DEVX_OTHER_CMD_IN = DRIVER_IDS, ATTR_DEVX_OBJ_CREATE_CMD_IN };
enum { ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET = DRIVER_IDS + 2, ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH, ATTR_UAR_OBJ_ALLOC_PAGE_ID };
enum { MMAP_WC_PAGE = 2 };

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

/* ib_uverbs_attr and ib_uverbs_ioctl_hdr. An input of up to 8 bytes is in `data` itself. */
struct ioctl_attribute {
    uint16_t attr_id, len, flags, attr_data;
    uint64_t data;
};

struct ioctl_header {
    uint16_t length, object_id, method_id, num_attrs;
    uint64_t reserved[2];
    struct ioctl_attribute attrs[];
};

#define VERBS_IOCTL _IOWR(UMAD_IOCTL_TYPE, 1, struct ioctl_header)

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

/* Each of these is the structure of that name with ibv_ before it, or with _ex behind it too. */

struct pd {
    struct context *context;
    uint32_t handle;
};

struct parent_domain_init_attr {
    struct pd *pd, *td;
    uint32_t comp_mask;
};

struct mr {
    struct context *context;
    struct pd *pd;
    void *addr;
    size_t length;
    uint32_t handle, lkey, rkey;
};

struct sge {
    uint64_t addr;
    uint32_t length, lkey;
};

struct send_wr {
    uint64_t wr_id;
    struct send_wr *next;
    uint32_t list_and_opcode[4], send_flags, operands[9], remote_srqn, binding[13];
};

struct values {
    uint32_t comp_mask;
    struct timespec raw_clock;
};

struct cq_init_attr {
    uint64_t before[4], wc_flags;
    uint32_t comp_mask, flags;
    struct pd *parent_domain;
};

struct xrcd_init_attr {
    uint32_t comp_mask;
    int fd, oflags;
};

struct qp_cap {
    uint32_t max_send_wr, max_recv_wr, max_send_sge, max_recv_sge, max_inline_data;
};

struct qp_init_attr {
    void *qp_context, *send_cq, *recv_cq, *srq;
    struct qp_cap cap;
    uint32_t qp_type, sq_sig_all, comp_mask;
    struct pd *pd;
    struct xrcd *xrcd;
    uint32_t create_flags, between[11];
    uint64_t send_ops_flags;
};

struct qp_open_attr {
    uint32_t comp_mask, qp_num;
    struct xrcd *xrcd;
    void *qp_context;
    uint32_t qp_type;
};

/* verbs_xrcd and verbs_srq, which libibverbs shares only with providers. */
struct xrcd {
    struct context *context;
    uint32_t comp_mask, handle;
};

struct srq {
    struct {
        void *objects[3];
        uint32_t handle;
        pthread_mutex_t mutex;
        pthread_cond_t cond;
        uint32_t events_completed;
    } public_part;
    uint32_t srq_type;
    void *xrcd, *cq;
    uint32_t srq_num;
};

/* rxe_queue_buf, and the start of an rxe_send_wqe in it. */
struct ring {
    uint32_t log2_elem_size, index_mask, pad_1[30];
    _Atomic uint32_t producer_index;
    uint32_t pad_2[31];
    _Atomic uint32_t consumer_index;
    uint32_t pad_3[31];
    char data[];
};

struct send_wqe {
    uint64_t wr_id;
    uint32_t reserved, opcode, send_flags;
};

/* Parts of the provider's own rxe_qp and rxe_cq. No header has these, so each is checked as it is found. */
struct provider_send_queue {
    struct ring *ring;
    uint32_t lock, max_sge, max_inline;
};

struct provider_send_cursor {
    uint32_t next;
    int error;
};

struct provider_cq_cursor {
    uint64_t mapped_offset;
    uint32_t mapped_bytes, pad;
    struct ring *ring;
    pthread_spinlock_t lock;
    void *completion;
    size_t slot_bytes;
    uint32_t index;
};

/* ibv_data_buf. */
struct data_buffer {
    void *addr;
    size_t length;
};

/* ibv_qp_ex, which starts as ibv_qp does. */
struct qp {
    struct context *context;
    void *qp_context, *pd;
    struct cq *send_cq, *recv_cq;
    void *srq;
    uint32_t handle, qp_num, state, qp_type;
    pthread_mutex_t mutex;
    pthread_cond_t cond;
    uint32_t events_completed;
    uint64_t comp_mask, wr_id;
    unsigned wr_flags;
    void *before[12];
    void (*wr_set_xrc_srqn)(struct qp *, uint32_t);
    void (*wr_set_inline_data)(struct qp *, void *, size_t);
    void (*wr_set_inline_data_list)(struct qp *, size_t, const struct data_buffer *);
    void *list_setters[2];
    void (*wr_start)(struct qp *);
    int (*wr_complete)(struct qp *);
    void (*wr_abort)(struct qp *);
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
    void *readers[11];
    uint64_t (*read_completion_ts)(struct cq *);
    void *more_readers[3];
    uint64_t (*read_completion_wallclock_ns)(struct cq *);
};

/* ibv_context. */
struct context {
    void *device;
    void *before[11];
    int (*poll_cq)(struct cq *, int, void *);
    int (*req_notify_cq)(struct cq *, int);
    void *between[12];
    int (*post_send)(struct qp *, struct send_wr *, struct send_wr **);
    void *after[6];
    int cmd_fd;
};

/* verbs_context, which grows at the front, from advise_mr on. */
struct extended_context {
    int (*advise_mr)(struct pd *, uint32_t, uint32_t, struct sge *, uint32_t);
    void *counters_and_flows[12];
    struct pd *(*alloc_parent_domain)(struct context *, struct parent_domain_init_attr *);
    int (*dealloc_td)(struct pd *);
    struct pd *(*alloc_td)(struct context *, uint32_t *);
    void *work_queues[7];
    int (*query_rt_values)(struct context *, struct values *);
    struct cq *(*create_cq_ex)(struct context *, void *);
    void *before[6];
    struct qp *(*open_qp)(struct context *, struct qp_open_attr *);
    struct qp *(*create_qp_ex)(struct context *, void *);
    int (*get_srq_num)(struct srq *, uint32_t *);
    void *create_srq_ex;
    struct xrcd *(*open_xrcd)(struct context *, struct xrcd_init_attr *);
    int (*close_xrcd)(struct xrcd *);
    void *after[2];
    struct context context;
};

#endif
