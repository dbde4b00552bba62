/* Tracks the descriptors of device files. For any other descriptor, a hook costs one load and takes no lock. */
#include "verbena.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "abi.h"

enum { PAGE_SLOTS = 1024, PAGES = 1024 };

typedef struct file *_Atomic slot;
static slot *_Atomic pages[PAGES];
static struct file *_Atomic newest;

bool identify(int fd, struct descriptor *into) {
    struct stat status;
    int saved = errno;
    bool open = syscall(SYS_fstat, fd, &status) == 0;
    errno = saved;
    if (!open) return false;
    *into = (struct descriptor){fd, status.st_dev, status.st_ino};
    return true;
}

bool is_same_file(int fd, const struct descriptor *known) {
    struct descriptor now;
    return identify(fd, &now) && now.device == known->device && now.inode == known->inode;
}

void close_quietly(int fd) {
    int saved = errno;
    if (fd >= 0) syscall(SYS_close, fd);
    errno = saved;
}

/* Moves one of the library's descriptors out of the low numbers, which scripts and programs count on. */
int move_to_high_fd(int fd) {
    int high = syscall(SYS_fcntl, fd, F_DUPFD_CLOEXEC, 512);
    if (high < 0) return fd;
    close_quietly(fd);
    return high;
}

static slot *slot_of(int fd) {
    if ((unsigned)fd >= PAGES * PAGE_SLOTS) return NULL;
    slot *page = atomic_load_explicit(&pages[fd / PAGE_SLOTS], memory_order_acquire);
    return page ? &page[fd % PAGE_SLOTS] : NULL;
}

struct file *file_at(int fd) {
    slot *entry = slot_of(fd);
    return entry ? atomic_load_explicit(entry, memory_order_acquire) : NULL;
}

struct file *new_file(enum node node) {
    struct file *file = newest;
    while (file && (file->taken || atomic_exchange(&file->taken, true))) file = file->older;
    if (!file) {
        if (!(file = calloc(1, sizeof *file))) return NULL;
        file->taken = true;
        while (!atomic_compare_exchange_weak(&newest, &file->older, file)) {}
    }
    file->node = node;
    file->connection.fd = -1;
    file->control = NULL;
    file->daemon_gone = false;
    file->events = (struct descriptor){.fd = -1};
    file->told_fatal = false;
    return file;
}

void recycle_file(struct file *file) {
    if (is_same_file(file->connection.fd, &file->connection)) close_quietly(file->connection.fd);
    if (file->control) munmap(file->control, sizeof *file->control);
    file->taken = false;
}

static void release(struct file *file) {
    if (file && --file->references == 0) recycle_file(file);
}

static void remove_file(int fd) {
    int saved = errno;
    if (file_at(fd) && !is_vfork_child()) release(atomic_exchange(slot_of(fd), NULL));
    errno = saved;
}

/* Returns NULL too for a descriptor that was closed past the hooks, and then reused. */
struct file *checked_file_at(int fd) {
    struct file *file = file_at(fd);
    if (!file || is_same_file(fd, &file->visible)) return file;
    remove_file(fd);
    return NULL;
}

bool install_file(int fd, struct file *file) {
    if ((unsigned)fd >= PAGES * PAGE_SLOTS) return false;
    if (!slot_of(fd)) {
        slot *none = NULL, *page = calloc(PAGE_SLOTS, sizeof *page);
        if (!page) return false;
        if (!atomic_compare_exchange_strong(&pages[fd / PAGE_SLOTS], &none, page)) free(page);
    }
    file->references++;
    release(atomic_exchange(slot_of(fd), file));
    return true;
}

/* A forked child that has used no verb leaves the explanations to its parent. */
void collect_all_notes(void) {
    if (!has_joined_daemon()) return;
    for (struct file *file = newest; file; file = file->older) {
        if (file->taken && file->references > 0 && file->control) collect_notes(file);
    }
}

static int duplicated(int from, int to) {
    if (to < 0 || to == from) return to;
    remove_file(to);
    struct file *file = checked_file_at(from);
    if (file && !is_vfork_child()) install_file(to, file);
    return to;
}

HOOK(ssize_t, write, (int fd, const void *data, size_t length)) {
    struct file *file = file_at(fd);
    if (file && write_fast_path(file, data, length)) return length;
    if (file && (file = checked_file_at(fd))) return write_node(fd, file, data, length);
    return NEXT(write)(fd, data, length);
}

static struct file *umad_at(int fd) {
    struct file *file = file_at(fd);
    return file && file->node == UMAD ? checked_file_at(fd) : NULL;
}

/* The end of a context's events means that the daemon is gone, however it went. It reads as one
 * DEVICE_FATAL, and then as an error. libibverbs takes any end for an error, but with a stale errno. */
static ssize_t read_end(int fd, void *data, size_t length) {
    for (struct file *file = newest; file; file = file->older) {
        if (!file->taken || file->events.fd < 0) continue;
        if (length == sizeof(struct async_event) && is_same_file(fd, &file->events)) {
            errno = EIO;
            if (atomic_exchange(&file->told_fatal, true)) return -1;
            memcpy(data, &(struct async_event){.event_type = EVENT_DEVICE_FATAL}, length);
            return length;
        }
        if (length == sizeof(uint64_t)) errno = EIO;
    }
    return 0;
}

HOOK(ssize_t, read, (int fd, void *data, size_t length)) {
    struct file *file = umad_at(fd);
    if (file) return call_umad(fd, file, (struct system_call){CALL_READ, (uintptr_t)data, length});
    ssize_t result = NEXT(read)(fd, data, length);
    return result == 0 && length <= sizeof(struct async_event) ? read_end(fd, data, length) : result;
}

HOOK(ssize_t, __read_chk, (int fd, void *data, size_t length, size_t room)) {
    return length <= room && newest ? hook_read(fd, data, length) : NEXT(__read_chk)(fd, data, length, room);
}

HOOK(int, ioctl, (int fd, unsigned long request, ...)) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    struct file *device = request == VERBS_IOCTL ? checked_file_at(fd) : NULL;
    if (device && device->node == UVERBS) {
        int error = argument ? serve_verbs_ioctl(fd, argument) : EFAULT;
        if (error) errno = error;
        return error ? -1 : 0;
    }
    struct file *file = _IOC_TYPE(request) == UMAD_IOCTL_TYPE ? umad_at(fd) : NULL;
    return file ? call_umad(fd, file, (struct system_call){(uint32_t)request, (uintptr_t)argument, 0})
                : NEXT(ioctl)(fd, request, argument);
}

HOOK(int, close, (int fd)) {
    remove_file(fd);
    return NEXT(close)(fd);
}

HOOK(int, dup, (int fd)) {
    return duplicated(fd, NEXT(dup)(fd));
}

HOOK(int, dup2, (int fd, int to)) {
    return duplicated(fd, NEXT(dup2)(fd, to));
}

HOOK(int, dup3, (int fd, int to, int flags)) {
    return duplicated(fd, NEXT(dup3)(fd, to, flags));
}

#define FCNTL_HOOK(name)                                                                       \
    HOOK(int, name, (int fd, int command, ...)) {                                              \
        va_list rest;                                                                          \
        va_start(rest, command);                                                               \
        void *argument = va_arg(rest, void *);                                                 \
        va_end(rest);                                                                          \
        int result = NEXT(name)(fd, command, argument);                                        \
        return command == F_DUPFD || command == F_DUPFD_CLOEXEC ? duplicated(fd, result) : result; \
    }

FCNTL_HOOK(fcntl)
FCNTL_HOOK(fcntl64)
