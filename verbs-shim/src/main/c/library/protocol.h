/* What the library and the daemon say to each other. The daemon's half is LibraryProtocol.java. */
#ifndef VERBENA_PROTOCOL_H
#define VERBENA_PROTOCOL_H

#include <stdatomic.h>
#include <stdint.h>

#ifndef VERBENA_VERSION
#define VERBENA_VERSION "unversioned"
#endif
#define PROTOCOL_VERSION "6"

/* The abstract name of a user's daemon, and what the names of the user's fabric nodes start with. */
#define DAEMON_SOCKET "verbena/%u"
#define NODE_SOCKETS DAEMON_SOCKET "/"
#define SERVICE_SOCKET "verbena/system"

/* The abstract name on which `verbena run --strict` takes its job's reports, by $VERBENA_STRICT. The first byte of
 * each message is its kind. */
#define STRICT_SOCKET "verbena-strict/%.64s"
enum { REPORT_FINDING = 'F', REPORT_LEAK = 'L', REPORT_TRAFFIC = 'T' };
enum { STRICT_FAILURE = 66 };

/* A request is one message, and brings a socket of its own for the reply. So threads and forked
 * children can share a connection with no lock. */
enum request_kind {
    REQUEST_PROGRAM = 1, /* Opens a process's connection. Text: version and options, with NULs between. */
    REQUEST_STATUS,
    REQUEST_STOP,
    REQUEST_UVERBS,   /* Makes a connection a device file. Data: the index of the device. */
    REQUEST_RDMA_CM,  /* Makes a connection an event channel. */
    REQUEST_COMMAND,  /* What the program wrote to either. */
    REQUEST_NOTES,    /* Only collects the explanations that wait. */
    REQUEST_REFRESH,  /* Brings sysfs up to date. */
    REQUEST_WAKE,     /* A doorbell has rung, or the unmap log is filling. It has no reply. */
    REQUEST_UMAD,     /* Makes a connection a file of MAD agents. */
    REQUEST_ISSM,     /* Makes a connection the mark of a subnet manager. */
    REQUEST_LOCATE,   /* Finds a node of the fabric. Text: its name or its address. */
    REQUEST_CONNECT,  /* Returns one more connection, whoever the process has become. */
    REQUEST_PROTECT,  /* The process is undumpable. Data: an int, 1 if it has changed its user too. */
    REQUEST_NETLINK,  /* Data: a message of NETLINK_RDMA. The reply brings a file of messages. */
    REQUEST_STRICT,   /* Text: the process's name, NUL, the checks to leave out. It may bring the job's socket. */
    REQUEST_POLLED,   /* A strict process has taken completions. Data: the handle of the queue. */
    REQUEST_VERDICT,  /* A strict process with no job exits. The reply's byte says whether it is to fail. */
    REQUEST_FAULT,    /* Injects, lists or clears faults. Text: the words of `verbena fault`. */
    REQUEST_EXTENDED_CQ, /* A strict process has made a queue for ibv_start_poll. Data: its handle. */
};

struct request {
    uint32_t kind;
    /* The pages that the command registers are mapped, with the rights that it needs. With
     * REQUEST_PROGRAM, the process is undumpable. */
    uint32_t populated;
    /* The token of the process. With REQUEST_PROGRAM, an address for the daemon to try reading. */
    uint64_t program;
};

/* A reply is followed by `length` bytes, and then by text for standard error. */
struct reply {
    int32_t error;
    int32_t descriptor_at; /* Where in those bytes a descriptor's number goes, or -1. */
    uint64_t address;      /* Where the bytes go, in the program. */
    uint32_t length;
    int32_t wanted; /* A descriptor that the command names, to send it again with; or -1. */
};

/* The reply to REQUEST_PROGRAM. */
struct registration {
    uint64_t program;
    int32_t tracer; /* The daemon's process ID, if it needs PR_SET_PTRACER; else 0. */
    uint32_t reserved;
    char root[256]; /* What stands in for / in the paths of sysfs and /dev. */
};

/* The reply to REQUEST_LOCATE. IPv4 hosts are mapped. */
struct location {
    uint8_t address[4];
    uint8_t to_reach[16], to_bind[16];
};

/* A command of a umad file. The daemon does the copying, since a MAD can be of any length. Its
 * reply is what the system call returns. */
struct system_call {
    uint64_t operation; /* CALL_READ, CALL_WRITE, or the number of an ioctl. */
    uint64_t address, length;
};

enum { CALL_READ = 0, CALL_WRITE = 1 };
enum { MAX_NODE_NAME = 64, MAX_REQUEST = 2048, MAX_REPLY = 4096, MAX_HANDLES = 65536 };
enum { MAX_INTERFACE_LIST = 512, MAX_FAULTS = 1024 };

/* A completion queue's byte of `armed`. The library sets POLLED_EMPTY while that is the last that the
 * program saw. The daemon then marks each kind of arming that would have given a notice as MISSED. */
enum { ARMED_SOLICITED = 1, ARMED_ANY = 2, MISSED_SOLICITED = 4, MISSED_ANY = 8, POLLED_EMPTY = 16 };
enum { MAY_ARM = 32 }; /* The handle names a completion queue. */

/* The control page starts a device file. It lets posting and arming do without a system call. */
struct control {
    _Atomic uint64_t summary; /* One bit for each 1024 doorbells. */
    char pad_1[56];
    _Atomic uint32_t asleep; /* The next doorbell must wake the daemon. */
    _Atomic uint32_t notes;  /* Explanations are waiting. */
    _Atomic uint32_t checked; /* A strict program's posts and polls must wait for the daemon. */
    char pad_2[52];
    _Atomic uint32_t progress; /* Changes with each batch of completions. It is a futex. */
    _Atomic uint32_t napping;  /* A thread may be waiting on `progress`. */
    _Atomic uint32_t crowded;  /* The daemon has lately had to share its core. */
    char pad_3[3956];
    _Atomic uint64_t doorbells[MAX_HANDLES / 64];
    _Atomic uint8_t may_send[MAX_HANDLES];
    _Atomic uint8_t armed[MAX_HANDLES];
};

enum { MAX_UNMAPPINGS = 256 };
/* A call writes one entry as it begins, and another with the same end when it is done. So a call that
 * blocks holds no place in the log. What is learned only afterwards is one entry, which is REPORTED. */
enum { UNMAPPING_BEGUN = 1, UNMAPPING_DONE = 2, UNMAPPING_REPORTED = 3, UNMAPPING_PHASES = 4 };

/* Addresses that are losing their pages. The first `regions` registrations lose them too. */
struct unmapping {
    _Atomic uint64_t state; /* Its ticket times UNMAPPING_PHASES, plus its phase. */
    uint64_t start, end, regions;
};

/* A process tells the daemon here what it unmaps, so that no key reaches what is mapped there next.
 * The library begins an entry and then reads `copies`; the daemon does the reverse. */
struct unmap_log {
    _Atomic uint64_t tickets; /* How many entries the library has taken. */
    char pad_1[56];
    _Atomic uint64_t copies; /* Odd while the daemon copies to or from this process. */
    char pad_2[56];
    _Atomic uint64_t consumed;   /* How many entries the daemon is done with. */
    _Atomic uint64_t registered; /* How many regions the process has ever had, */
    _Atomic uint64_t live;       /* and how many it has now. */
    char pad_3[40];
    struct unmapping entries[MAX_UNMAPPINGS];
};

#endif
