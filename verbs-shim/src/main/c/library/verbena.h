/* What the parts of libverbena.so share. */
#ifndef VERBENA_H
#define VERBENA_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "protocol.h"

/* Defines a hook. Its C name differs from its symbol, so the headers' macros, inline wrappers and
 * attributes for the real function, which vary with the C library, do not apply to it. */
#define HOOK(type, name, parameters)                                                     \
    __attribute__((visibility("default"))) type hook_##name parameters __asm__(#name);   \
    type hook_##name parameters

/* next.c */
struct next {
    _Alignas(16) const char *_Atomic unresolved; /* The name, until it has been looked up. */
    void *_Atomic function;
};

void *resolve(struct next *next);
extern _Atomic bool hooks_resolved;

/* NEXT gives the function that a hook stands in front of, or NULL. */
#define NEXT(name)                                                                       \
    ({                                                                                   \
        static struct next next_ __attribute__((section("verbena_next"))) = {#name, NULL}; \
        (__typeof__(&hook_##name))(next_.unresolved ? resolve(&next_) : next_.function); \
    })

/* A descriptor and what it was open on, since a program can close one without a hook seeing it. */
struct descriptor {
    int fd;
    dev_t device;
    ino_t inode;
};

enum node { NO_NODE, UVERBS, RDMA_CM, UMAD, ISSM };

/* An open /dev/infiniband file. Descriptors that were duplicated share one. The struct is reused and
 * never freed, so a thread may still read one that another thread has just closed. */
struct file {
    struct file *older;
    _Atomic bool taken;
    enum node node;
    int index; /* Which of the devices. */
    _Atomic int references;
    /* What the program holds: for UVERBS the memory of the rings, else the connection. */
    struct descriptor visible;
    struct descriptor connection;
    struct descriptor events; /* For UVERBS, the context's async_fd. */
    _Atomic bool told_fatal;
    struct control *control;
    _Atomic int64_t checked_at;
    _Atomic bool daemon_gone;
    pid_t opener; /* Of a ConnectX. */
    struct poll_functions *poll_functions; /* By handle, for libmlx5. It outlasts the file, as the struct does. */
};

/* descriptors.c */
bool identify(int fd, struct descriptor *into);
bool is_same_file(int fd, const struct descriptor *known);
int move_to_high_fd(int fd);
void close_quietly(int fd);
struct file *file_at(int fd);
struct file *checked_file_at(int fd);
struct file *new_file(enum node node);
void recycle_file(struct file *file);
bool install_file(int fd, struct file *file);
void collect_all_notes(void);

/* calls.c */
struct call {
    enum request_kind kind;
    uint64_t program;
    const void *data;
    size_t length;
    bool populated;
    int sent[3];
    int sent_count;
    void *answer; /* If set, the reply's bytes go here, and not where it says. */
    size_t answer_size;
    int received; /* A descriptor that the reply brought, or -1. */
    int wanted;
};

void print_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
bool explanations_on(void);
int call_daemon(int connection, struct call *call);
void forget_reserve(void);

/* daemon.c */
const char *fabric_node(void);
int open_connection(void);
int join_daemon(struct registration *into);
pid_t own_process(void);
bool has_joined_daemon(void);
uint64_t program_token(void);
int ask_daemon(struct call *call);
bool is_vfork_child(void);
bool wake_daemon(void);
void join_ancestors_daemon(void);
void report_credentials(void);

/* credentials.c */
enum { MEMORY_FILES = 3 };

bool is_dumpable(void);
int open_memory_files(int files[MEMORY_FILES]);
void forget_memory_files(void);

/* unmap_log.c */
enum { NO_REGIONS = 0 };

/* A call that may unmap a range. With no log, there is nothing to report. */
struct pending_unmapping {
    struct unmap_log *log;
    uintptr_t start, end;
    uint64_t regions;
};

#define NO_UNMAPPING ((struct pending_unmapping){0})

void open_unmap_log(int fd);
void close_unmap_log(void);
uint64_t regions_so_far(void);
struct pending_unmapping begin_unmapping(uintptr_t start, uintptr_t end, uint64_t regions);
void end_unmapping(struct pending_unmapping pending, uintptr_t lost_from);
void report_unmapped(uintptr_t start, uintptr_t end, uint64_t regions);
uintptr_t page_up(uintptr_t address);

/* polling.c */
struct context;
struct extended_context;
void wrap_polling(struct extended_context *extended);
bool is_polling_wrapped(const struct context *context);

/* posting.c */
void wrap_posting(struct extended_context *extended);

/* connectx.c */
struct qp;
bool is_connectx(const struct context *context);
void wrap_connectx(struct extended_context *extended);
void wrap_wr_complete(struct qp *qp);

/* devx.c */
struct ioctl_header;
int serve_verbs_ioctl(int fd, struct ioctl_header *header);

/* strict.c */
bool is_strict(void);
void start_strict(struct descriptor connection, uint64_t token);
void wrap_strict(struct extended_context *extended);

/* libibverbs.c */
void *in_libibverbs(const char *name);
void *no_object(int error);

/* VERB gives the function of libibverbs that a hook stands in front of, or NULL. */
#define VERB(name) ((__typeof__(&hook_##name))in_libibverbs(#name))

/* xrc.c, domains.c and completions.c */
void supply_xrc_domains(struct extended_context *extended);
void supply_xrc(struct extended_context *extended);
void supply_domains(struct extended_context *extended);
void wrap_extended_cq(struct extended_context *extended);
void supply_clock(struct extended_context *extended);

/* regions.c */
void supply_advice(struct extended_context *extended);
bool populate_pages(uint64_t start, uint64_t length, bool write);
int open_mapped_file(uint64_t start, uint64_t length);

/* paths.c */
void *libc_opendir(void);

/* netlink.c */
struct iovec;
struct sockaddr_nl;
ssize_t serve_netlink(ssize_t sent, int fd, const struct iovec *parts, size_t count, const struct sockaddr_nl *to);

/* checkers.c */
void mark_initialised(uintptr_t start, size_t length);

/* heap.c */
void identify_allocator(void);

/* spawn.c */
int spawn_daemon(const void *address, unsigned length, int *log);

/* device.c */
int open_node(enum node node, int index, int flags);
ssize_t write_node(int fd, struct file *file, const void *data, size_t length);
ssize_t call_umad(int fd, struct file *file, struct system_call command);
bool write_fast_path(struct file *file, const void *data, size_t length);
int send_command(struct context *context, uint32_t number, const void *body, size_t size, size_t response_size,
                 int sent);
bool is_daemon_gone(struct file *file);
void collect_notes(struct file *file);

#endif
