/* Shows the daemon's files in place of the kernel's RDMA ones, in /sys and in /dev. */
#include "verbena.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#include "abi.h"

enum { MAX_PATH_BYTES = 512 };

/* A hook keeps the redirected path, and the device file that it names, here. */
struct redirection {
    enum node node;
    int index;
    char path[MAX_PATH_BYTES];
};

static bool is_under(const char *path, const char *directory) {
    size_t length = strlen(directory);
    return strncmp(path, directory, length) == 0 && (path[length] == '\0' || path[length] == '/');
}

static bool is_rdma_path(const char *path) {
    if (!path || path[0] != '/' || (path[1] != 's' && path[1] != 'd')) return false;
    return strncmp(path, "/sys/class/infiniband", 21) == 0 ||
           is_under(path, "/sys/class/misc/rdma_cm") || is_under(path, "/dev/infiniband");
}

/* The daemon rewrites P_Keys as they change. */
static bool may_be_stale(const char *path) {
    return strstr(path, "counters") || (fabric_node() && strstr(path, "/ports/") && !strstr(path, "/pkeys"));
}

static enum node node_at(const char *path, int *index) {
    static const char uverbs[] = "/dev/infiniband/uverbs";
    if (strncmp(path, uverbs, sizeof uverbs - 1) == 0) {
        const char *digits = path + sizeof uverbs - 1;
        size_t count = strspn(digits, "0123456789");
        *index = count > 3 ? 0 : atoi(digits);
        return count > 0 && count <= 3 && !digits[count] ? UVERBS : NO_NODE;
    }
    if (strcmp(path, "/dev/infiniband/rdma_cm") == 0) return RDMA_CM;
    if (!fabric_node()) return NO_NODE;
    if (strcmp(path, "/dev/infiniband/umad0") == 0) return UMAD;
    return strcmp(path, "/dev/infiniband/issm0") == 0 ? ISSM : NO_NODE;
}

/* Returns the path to use. With no daemon, that path is empty and cannot exist. */
static const char *redirect_path(const char *path, struct redirection *target) {
    target->node = NO_NODE;
    target->index = 0;
    if (!is_rdma_path(path)) return path;
    struct registration registration;
    int saved = errno;
    bool found = join_daemon(&registration) == 0 &&
                 snprintf(target->path, MAX_PATH_BYTES, "%s%s", registration.root, path) < MAX_PATH_BYTES;
    if (found && may_be_stale(path)) ask_daemon(&(struct call){.kind = REQUEST_REFRESH});
    if (found) target->node = node_at(path, &target->index);
    errno = saved;
    return found ? target->path : "";
}

#define PATH_HOOK(type, name, parameters, arguments) \
    HOOK(type, name, parameters) {                   \
        struct redirection target;                   \
        path = redirect_path(path, &target);         \
        return NEXT(name) arguments;                 \
    }

/* A device file can be written, though what stands in for it may be another user's. */
#define ACCESS_MODE (target.node ? mode & ~W_OK : mode)

PATH_HOOK(int, access, (const char *path, int mode), (path, ACCESS_MODE))
PATH_HOOK(int, eaccess, (const char *path, int mode), (path, ACCESS_MODE))
PATH_HOOK(int, euidaccess, (const char *path, int mode), (path, ACCESS_MODE))
PATH_HOOK(int, faccessat, (int at, const char *path, int mode, int flags), (at, path, ACCESS_MODE, flags))
PATH_HOOK(int, chdir, (const char *path), (path))
PATH_HOOK(void *, opendir, (const char *path), (path))
PATH_HOOK(int, scandir, (const char *path, void *list, void *keep, void *order), (path, list, keep, order))
PATH_HOOK(int, scandir64, (const char *path, void *list, void *keep, void *order), (path, list, keep, order))
PATH_HOOK(void *, fopen, (const char *path, const char *mode), (path, mode))
PATH_HOOK(void *, fopen64, (const char *path, const char *mode), (path, mode))
PATH_HOOK(ssize_t, readlink, (const char *path, char *to, size_t size), (path, to, size))
PATH_HOOK(char *, realpath, (const char *path, char *to), (path, to))
PATH_HOOK(char *, __realpath_chk, (const char *path, char *to, size_t size), (path, to, size))
PATH_HOOK(ssize_t, getxattr, (const char *path, const char *name, void *to, size_t size), (path, name, to, size))
PATH_HOOK(ssize_t, lgetxattr, (const char *path, const char *name, void *to, size_t size), (path, name, to, size))

void *libc_opendir(void) {
    return NEXT(opendir);
}

#define MODE_AFTER(flags)                                                                    \
    ({                                                                                       \
        va_list rest;                                                                        \
        va_start(rest, flags);                                                               \
        int mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0; \
        va_end(rest);                                                                        \
        mode;                                                                                \
    })

static int open_target(const struct redirection *target, int flags) {
    bool listed = syscall(SYS_faccessat, AT_FDCWD, target->path, F_OK) == 0 || errno != ENOENT;
    return listed ? open_node(target->node, target->index, flags) : -1;
}

#define OPEN_HOOK(name, parameters, arguments)                                     \
    HOOK(int, name, parameters) {                                                  \
        struct redirection target;                                                 \
        path = redirect_path(path, &target);                                       \
        return target.node ? open_target(&target, flags) : NEXT(name) arguments;  \
    }

OPEN_HOOK(open, (const char *path, int flags, ...), (path, flags, MODE_AFTER(flags)))
OPEN_HOOK(open64, (const char *path, int flags, ...), (path, flags, MODE_AFTER(flags)))
OPEN_HOOK(openat, (int at, const char *path, int flags, ...), (at, path, flags, MODE_AFTER(flags)))
OPEN_HOOK(openat64, (int at, const char *path, int flags, ...), (at, path, flags, MODE_AFTER(flags)))
OPEN_HOOK(__open_2, (const char *path, int flags), (path, flags))
OPEN_HOOK(__open64_2, (const char *path, int flags), (path, flags))
OPEN_HOOK(__openat_2, (int at, const char *path, int flags), (at, path, flags))
OPEN_HOOK(__openat64_2, (int at, const char *path, int flags), (at, path, flags))

static dev_t number_of(enum node node, int index) {
    if (node == RDMA_CM) return makedev(RDMA_CM_MAJOR, RDMA_CM_MINOR);
    return makedev(INFINIBAND_MAJOR, node == UVERBS ? UVERBS_MINOR + index : node == UMAD ? UMAD_MINOR : ISSM_MINOR);
}

/* rdma-core opens only what looks like a character device with the number that sysfs gives. */
static int as_char_device(int result, enum node node, int index, struct stat *status) {
    if (result == 0 && node) {
        status->st_mode = S_IFCHR | 0600;
        status->st_rdev = number_of(node, index);
        status->st_size = 0;
    }
    return result;
}

static int as_open_device(int result, int fd, struct stat *status) {
    struct file *file = checked_file_at(fd);
    return file ? as_char_device(result, file->node, file->index, status) : result;
}

#define STAT_HOOK(name, parameters, call)                           \
    HOOK(int, name, parameters) {                                   \
        struct redirection target;                                  \
        path = redirect_path(path, &target);                        \
        return as_char_device(call, target.node, target.index, to); \
    }

/* dlsym finds the __xstat family only before glibc 2.33, and the stat family only since. A program
 * that looks either up by name finds these hooks all the same. */
#define OLD(name, arguments, ...) (NEXT(name) ? NEXT(name) arguments : syscall(__VA_ARGS__))

#define STAT_HOOKS(bits)                                                                                \
    STAT_HOOK(stat##bits, (const char *path, struct stat *to),                                          \
              OLD(stat##bits, (path, to), SYS_newfstatat, AT_FDCWD, path, to, 0))                       \
    STAT_HOOK(lstat##bits, (const char *path, struct stat *to),                                         \
              OLD(lstat##bits, (path, to), SYS_newfstatat, AT_FDCWD, path, to, AT_SYMLINK_NOFOLLOW))    \
    STAT_HOOK(fstatat##bits, (int at, const char *path, struct stat *to, int flags),                    \
              OLD(fstatat##bits, (at, path, to, flags), SYS_newfstatat, at, path, to, flags))           \
    STAT_HOOK(__xstat##bits, (int form, const char *path, struct stat *to),                             \
              OLD(__xstat##bits, (form, path, to), SYS_newfstatat, AT_FDCWD, path, to, 0))              \
    STAT_HOOK(__lxstat##bits, (int form, const char *path, struct stat *to),                            \
              OLD(__lxstat##bits, (form, path, to), SYS_newfstatat, AT_FDCWD, path, to,                 \
                  AT_SYMLINK_NOFOLLOW))                                                                 \
    STAT_HOOK(__fxstatat##bits, (int form, int at, const char *path, struct stat *to, int flags),       \
              OLD(__fxstatat##bits, (form, at, path, to, flags), SYS_newfstatat, at, path, to, flags))  \
    HOOK(int, fstat##bits, (int fd, struct stat *to)) {                                                 \
        return as_open_device(OLD(fstat##bits, (fd, to), SYS_fstat, fd, to), fd, to);                   \
    }                                                                                                   \
    HOOK(int, __fxstat##bits, (int form, int fd, struct stat *to)) {                                    \
        return as_open_device(OLD(__fxstat##bits, (form, fd, to), SYS_fstat, fd, to), fd, to);          \
    }

STAT_HOOKS()
STAT_HOOKS(64)

HOOK(int, statx, (int at, const char *path, int flags, unsigned mask, struct statx *to)) {
    struct redirection target;
    int result = NEXT(statx)(at, redirect_path(path, &target), flags, mask, to);
    if (result == 0 && target.node) {
        to->stx_mode = S_IFCHR | 0600;
        to->stx_rdev_major = major(number_of(target.node, target.index));
        to->stx_rdev_minor = minor(number_of(target.node, target.index));
    }
    return result;
}
