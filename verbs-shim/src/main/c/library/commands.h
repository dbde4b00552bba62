/* The commands that the library itself writes to a device, for verbs that rxe's provider lacks. Each
 * starts with the address for its response. The daemon's halves are ShimAbi.java and UverbsAbi.java. */
#ifndef VERBENA_COMMANDS_H
#define VERBENA_COMMANDS_H

#include <stdint.h>

/* These are the kernel's. */
enum { UVERBS_REREG_MR = 11, UVERBS_CREATE_QP = 24, UVERBS_OPEN_XRCD = 37, UVERBS_CLOSE_XRCD = 38,
       UVERBS_OPEN_QP = 40 };

struct rereg_mr_command {
    uint64_t response;
    uint32_t mr_handle, flags;
    uint64_t start, length, hca_va;
    uint32_t pd_handle, access_flags;
};

struct open_xrcd_command {
    uint64_t response;
    uint32_t fd, oflags;
};

struct create_qp_command {
    uint64_t response, user_handle;
    uint32_t pd_handle, queues[8];
    uint8_t sq_sig_all, qp_type, is_srq, reserved;
};

struct open_qp_command {
    uint64_t response, user_handle;
    uint32_t pd_handle, qpn;
    uint8_t qp_type, reserved[7];
};

/* Linux has no write() for these. */
enum { SHIM_ALLOC_TD = 200, SHIM_DEALLOC_TD, SHIM_ALLOC_PARENT_DOMAIN, SHIM_ADVISE_MR, SHIM_STAMP_CQ, SHIM_DEVX };
enum { SHIM_NO_HANDLE = -1 };

/* The provider has no XRC, so two fields that it passes on unread say more than it knows: max_recv_wr
 * that a queue pair is an XRC sender, and send_flags which shared queue a request is for. */
enum { SHIM_XRC_SEND_AS_RC = 0x58524353, SHIM_SRQ_NUMBER_SHIFT = 8 };

struct handle_command {
    uint64_t response;
    uint32_t handle, reserved;
};

struct handle_resp {
    uint32_t handle;
};

struct parent_command {
    uint64_t response;
    uint32_t pd_handle, td_handle;
};

struct advise_command {
    uint64_t response, addr;
    uint32_t length, lkey, pd_handle, advice;
};

struct advise_resp {
    uint64_t start;
};

/* The firmware's command follows, as far as the daemon reads it. */
struct devx_command {
    uint64_t response;
    uint16_t in_length, out_length;
    uint32_t creates;
};

/* A slot of a completion ring. */
struct stamped_completion {
    uint32_t before[3], opcode, between[3], qp_num, after[4];
    uint64_t monotonic, wallclock;
};

#endif
