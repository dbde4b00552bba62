/* The files of /dev/infiniband: a write() to one, and any call on umad, becomes a request to the daemon. */
#include "verbena.h"

#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>

#include "abi.h"

/* A larger region is only mapped for reading, which costs untouched memory nothing. */
enum { MOST_POPULATED_BYTES = 256 << 20 };
enum { CHECK_EVERY_NANOS = 10000000, ISSM_RETRY_MICROS = 50000 };

/* Takes over the connection, unless it returns an errno. */
static int attach(struct file *file, int connection) {
    static const enum request_kind kinds[] = {[UVERBS] = REQUEST_UVERBS, [RDMA_CM] = REQUEST_RDMA_CM,
                                              [UMAD] = REQUEST_UMAD, [ISSM] = REQUEST_ISSM};
    struct call call = {.kind = kinds[file->node], .program = program_token(), .sent = {connection},
                        .sent_count = file->node != UVERBS, .data = &file->index, .length = sizeof file->index};
    int error = call_daemon(connection, &call);
    if (error) return error == ECONNRESET ? ENODEV : error;
    if (file->node != UVERBS) {
        identify(connection, &file->visible);
        return 0;
    }
    void *control = mmap(NULL, sizeof *file->control, PROT_READ | PROT_WRITE, MAP_SHARED,
                         call.received, 0);
    if (control == MAP_FAILED) {
        close_quietly(call.received);
        return errno;
    }
    file->control = control;
    /* With the offset at the end, a write that misses the hooks, as after exec, cannot hit the rings. */
    lseek(call.received, 0, SEEK_END);
    identify(move_to_high_fd(connection), &file->connection);
    identify(call.received, &file->visible);
    return 0;
}

int open_node(enum node node, int index, int flags) {
    struct file *file = new_file(node);
    if (!file) return -1;
    file->index = index;
    int connection = open_connection();
    int error = connection < 0 ? -connection : attach(file, connection);
    /* A port has one subnet manager at a time, so a second open of issm waits. */
    while (error == EAGAIN && node == ISSM && !(flags & O_NONBLOCK))
        error = usleep(ISSM_RETRY_MICROS) == 0 ? attach(file, connection) : errno;
    if (error || !install_file(file->visible.fd, file)) {
        close_quietly(error ? connection : file->visible.fd);
        recycle_file(file);
        errno = error ? error : EMFILE;
        return -1;
    }
    if (!(flags & O_CLOEXEC)) syscall(SYS_fcntl, file->visible.fd, F_SETFD, 0);
    if (flags & O_NONBLOCK) syscall(SYS_fcntl, file->visible.fd, F_SETFL, O_NONBLOCK);
    return file->visible.fd;
}

static int report_daemon_gone(void) {
    static atomic_flag printed = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&printed) && explanations_on())
        print_error("The %s has ended, and the device with it. Close the device, and open it again.",
                    fabric_node() ? "fabric" : "daemon");
    return EIO;
}

static int mark_daemon_gone(struct file *file) {
    file->daemon_gone = true;
    return report_daemon_gone();
}

/* A daemon that was killed changes nothing in shared memory, so the connection is polled at times. */
bool is_daemon_gone(struct file *file) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    int64_t now = time.tv_sec * 1000000000LL + time.tv_nsec;
    if (now - atomic_load_explicit(&file->checked_at, memory_order_relaxed) > CHECK_EVERY_NANOS) {
        struct pollfd watched = {.fd = file->connection.fd};
        file->checked_at = now;
        if (syscall(SYS_ppoll, &watched, 1, &(struct timespec){0}, NULL, 0) > 0) mark_daemon_gone(file);
    }
    return atomic_load_explicit(&file->daemon_gone, memory_order_relaxed);
}

static int call_uverbs(struct file *file, struct call *call) {
    if (file->daemon_gone || !is_same_file(file->connection.fd, &file->connection))
        return mark_daemon_gone(file);
    call->program = program_token();
    int error = call_daemon(file->connection.fd, call);
    return error == ECONNRESET ? mark_daemon_gone(file) : error;
}

void collect_notes(struct file *file) {
    int saved = errno;
    if (atomic_load_explicit(&file->control->notes, memory_order_relaxed) &&
        atomic_exchange(&file->control->notes, 0))
        call_uverbs(file, &(struct call){.kind = REQUEST_NOTES});
    errno = saved;
}

/* The daemon sets `asleep` and then reads `summary`; the library does the reverse, so one sees the other. */
static bool ring_doorbell(struct file *file, uint32_t qp) {
    struct control *control = file->control;
    if (qp >= MAX_HANDLES || !control->may_send[qp] || control->checked || is_daemon_gone(file)) return false;
    control->doorbells[qp / 64] |= 1ULL << qp % 64;
    control->summary |= 1ULL << qp / 1024;
    if (!control->asleep || !atomic_exchange(&control->asleep, 0)) return true;
    struct request wake = {.kind = REQUEST_WAKE};
    return is_same_file(file->connection.fd, &file->connection) &&
           (syscall(SYS_sendto, file->connection.fd, &wake, sizeof wake,
                    MSG_DONTWAIT | MSG_NOSIGNAL, NULL, 0) > 0 || errno == EAGAIN);
}

/* A completion that came between an empty poll and the arming needs a notice, which the daemon sends. */
static bool arm(struct file *file, const struct notify_command *notify) {
    if (notify->cq_handle >= MAX_HANDLES || is_daemon_gone(file)) return false;
    uint8_t before = atomic_fetch_or(&file->control->armed[notify->cq_handle],
                                     notify->solicited_only ? ARMED_SOLICITED : ARMED_ANY);
    if (!(before & MAY_ARM)) return false;
    return !(before & POLLED_EMPTY) || !(before & (notify->solicited_only ? MISSED_SOLICITED : MISSED_ANY));
}

/* Does the two commands of the data path in shared memory. Returns false if the daemon must do it. */
bool write_fast_path(struct file *file, const void *data, size_t length) {
    union {
        struct command_header header;
        struct doorbell_command doorbell;
        struct notify_command notify;
    } command;
    if (file->node != UVERBS || (length != sizeof command.doorbell && length != sizeof command.notify))
        return false;
    memcpy(&command, data, length);
    if (command.header.in * 4U != length) return false;
    if (length == sizeof command.notify)
        return command.header.command == UVERBS_REQ_NOTIFY_CQ && arm(file, &command.notify);
    return command.header.command == UVERBS_POST_SEND && command.doorbell.wr_count == 0 &&
           ring_doorbell(file, command.doorbell.qp_handle);
}

/* The channel goes along with each command, so that the daemon can keep it readable while it has events. */
static int call_channel(int fd, struct call call) {
    call.program = program_token();
    call.sent[call.sent_count++] = fd;
    int error = call_daemon(fd, &call);
    return error == ECONNRESET ? report_daemon_gone() : error;
}

static int call_until_ready(int fd, const struct call *call, bool waits) {
    for (;;) {
        int error = call_channel(fd, *call);
        if (error != EAGAIN || !waits) return error;
        /* This recv heeds O_NONBLOCK, SA_RESTART and cancellation, as the kernel's own wait does. */
        char token;
        if (recv(fd, &token, 1, MSG_PEEK) < 0 && errno != ECONNRESET) return errno;
    }
}

static void close_copy(void *copy) {
    close_quietly(*(int *)copy);
}

/* Programs close a channel under the thread that waits on it, and a kernel's call then goes on. So this one
 * works on a copy. */
static int call_waiting(int fd, struct descriptor channel, const struct call *call, bool waits) {
    int copy = syscall(SYS_fcntl, fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0) return errno;
    volatile int error = EBADF;
    pthread_cleanup_push(close_copy, &copy);
    if (is_same_file(copy, &channel)) error = call_until_ready(copy, call, waits);
    pthread_cleanup_pop(true);
    return error;
}

static int call_rdma_cm(int fd, struct descriptor channel, const struct call *call) {
    struct command_header header = {0};
    memcpy(&header, call->data, call->length < sizeof header ? call->length : sizeof header);
    return call_waiting(fd, channel, call, header.command == UCM_GET_EVENT);
}

ssize_t call_umad(int fd, struct file *file, struct system_call command) {
    int64_t result = 0;
    struct call call = {.kind = REQUEST_COMMAND, .data = &command, .length = sizeof command,
                        .answer = &result, .answer_size = sizeof result};
    int saved = errno;
    int error = call_waiting(fd, file->visible, &call, command.operation == CALL_READ);
    if (!error && command.operation == CALL_READ) mark_initialised(command.address, result);
    errno = error ? error : saved;
    return error ? -1 : result;
}

/* Faults a region's pages in, as a kernel's driver does. Returns whether that has also shown them to
 * have the rights that the region needs. */
static bool populate(struct register_command command) {
    bool writable = command.access_flags & ACCESS_LOCAL_WRITE;
    bool write = writable && command.length <= MOST_POPULATED_BYTES;
    return populate_pages(command.start, command.length, write) && write == writable;
}

static int register_region(struct file *file, struct call *call, struct register_command command) {
    call->populated = !(command.access_flags & ACCESS_ON_DEMAND) && populate(command);
    int storage = command.access_flags & ACCESS_FLUSH_PERSISTENT ? open_mapped_file(command.start, command.length) : -1;
    if (storage >= 0) call->sent[call->sent_count++] = storage;
    int error = call_uverbs(file, call);
    close_quietly(storage);
    if (!error && command.access_flags & ACCESS_LOCAL_WRITE && command.length != UINT64_MAX)
        mark_initialised(command.start, command.length);
    return error;
}

static int write_uverbs(struct file *file, struct call *call) {
    struct register_command command = {0};
    memcpy(&command, call->data, call->length < sizeof command ? call->length : sizeof command);
    if (command.header.command == UVERBS_REG_MR) return register_region(file, call, command);
    int error = call_uverbs(file, call);
    if (!error && command.header.command == UVERBS_GET_CONTEXT) identify(call->received, &file->events);
    return error;
}

/* Writes a command for a verb that the library supplies, with a descriptor unless `sent` is -1. Returns an
 * errno, and sets it too. */
int send_command(struct context *context, uint32_t number, const void *body, size_t size, size_t response_size,
                 int sent) {
    struct {
        struct command_header header;
        char body[MAX_REQUEST - sizeof(struct command_header)];
    } command;
    command.header = (struct command_header){number, (sizeof command.header + size) / 4, response_size / 4};
    memcpy(command.body, body, size);
    struct call call = {.kind = REQUEST_COMMAND, .data = &command, .length = sizeof command.header + size,
                        .sent = {sent}, .sent_count = sent >= 0};
    struct file *file = checked_file_at(context->cmd_fd);
    int saved = errno, error = file && file->node == UVERBS ? call_uverbs(file, &call) : EBADF;
    errno = error ? error : saved;
    return error;
}

ssize_t write_node(int fd, struct file *file, const void *data, size_t length) {
    if (file->node == UMAD)
        return call_umad(fd, file, (struct system_call){CALL_WRITE, (uintptr_t)data, length});
    struct call call = {.kind = REQUEST_COMMAND, .data = data, .length = length};
    int saved = errno;
    int error = length > MAX_REQUEST  ? EINVAL
                : file->node == UVERBS ? write_uverbs(file, &call)
                                       : call_rdma_cm(fd, file->visible, &call);
    errno = error ? error : saved;
    return error ? -1 : (ssize_t)length;
}
