/* Explains the two ways in which a program gets past the hooks, and so finds no device: it is started
 * without LD_PRELOAD, or it loads libibverbs with RTLD_DEEPBIND. */
#include "verbena.h"

#include <link.h>
#include <stdio.h>

static bool is_rdma_library(const char *name) {
    static const char *const known[] = {"libibverbs.", "librdmacm.", "libibumad.", "libfabric.", "libucp.", "libmpi"};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (strncmp(name, known[i], strlen(known[i])) == 0) return true;
    }
    return false;
}

#define READ_AT(fd, object, offset) (syscall(SYS_pread64, fd, &(object), sizeof(object), offset) == sizeof(object))

/* Finds the first segment of a type. A PT_LOAD must also hold the address. */
static bool find_segment(int fd, const Elf64_Ehdr *elf, uint32_t type, uint64_t address, Elf64_Phdr *found) {
    for (int i = 0; i < elf->e_phnum && READ_AT(fd, *found, elf->e_phoff + i * sizeof *found); i++) {
        if (found->p_type == type && (type != PT_LOAD || address - found->p_vaddr < found->p_filesz)) return true;
    }
    return false;
}

static bool needs_rdma_library(int fd) {
    Elf64_Ehdr elf;
    Elf64_Phdr dynamic, load;
    Elf64_Dyn entry;
    if (!READ_AT(fd, elf, 0L) || memcmp(elf.e_ident, ELFMAG, SELFMAG) != 0 || elf.e_ident[EI_CLASS] != ELFCLASS64 ||
        !find_segment(fd, &elf, PT_DYNAMIC, 0, &dynamic))
        return false;
    uint64_t strings = 0, end = dynamic.p_offset + dynamic.p_filesz;
    for (uint64_t at = dynamic.p_offset; !strings && at < end && READ_AT(fd, entry, at); at += sizeof entry) {
        if (entry.d_tag == DT_STRTAB) strings = entry.d_un.d_ptr;
    }
    if (!strings || !find_segment(fd, &elf, PT_LOAD, strings, &load)) return false;
    strings += load.p_offset - load.p_vaddr;
    for (uint64_t at = dynamic.p_offset; at < end && READ_AT(fd, entry, at); at += sizeof entry) {
        char name[16];
        if (entry.d_tag == DT_NEEDED && READ_AT(fd, name, strings + entry.d_un.d_val) && is_rdma_library(name))
            return true;
    }
    return false;
}

static int open_program(const char *program, bool searches) {
    int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    if (!searches || strchr(program, '/')) return syscall(SYS_openat, AT_FDCWD, program, flags);
    const char *rest = getenv("PATH");
    for (rest = rest ? rest : "/bin:/usr/bin";; rest++) {
        char path[512];
        int length = strcspn(rest, ":");
        snprintf(path, sizeof path, "%.*s%s%s", length, rest, length ? "/" : "", program);
        int fd = syscall(SYS_openat, AT_FDCWD, path, flags);
        if (fd >= 0 || !*(rest += length)) return fd;
    }
}

/* Many programs are started with an environment of their own, so only one that links RDMA's libraries
 * gets the hint. This may run in a child of vfork, so it takes no lock and no memory. */
static void check_environment(const char *program, bool searches, char *const *environment) {
    for (; environment && *environment; environment++) {
        if (strncmp(*environment, "LD_PRELOAD=", 11) == 0 && strstr(*environment, "libverbena")) return;
    }
    if (!program || !explanations_on()) return;
    int saved = errno, fd = open_program(program, searches);
    if (fd >= 0 && needs_rdma_library(fd))
        print_error("%s is being started without libverbena.so in LD_PRELOAD, so it will have none of Verbena's "
                    "devices. Keep LD_PRELOAD and VERBENA_*, or put `verbena run` after `env -i`.", program);
    close_quietly(fd);
    errno = saved;
}

#define EXEC_HOOK(name, searches, environment, parameters, arguments) \
    HOOK(int, name, parameters) {                                     \
        check_environment(program, searches, environment);            \
        return NEXT(name) arguments;                                  \
    }

EXEC_HOOK(execv, false, environ, (const char *program, char **words), (program, words))
EXEC_HOOK(execvp, true, environ, (const char *program, char **words), (program, words))
EXEC_HOOK(execve, false, given, (const char *program, char **words, char **given), (program, words, given))
EXEC_HOOK(execvpe, true, given, (const char *program, char **words, char **given), (program, words, given))
EXEC_HOOK(posix_spawn, false, given,
          (pid_t *child, const char *program, void *actions, void *options, char **words, char **given),
          (child, program, actions, options, words, given))
EXEC_HOOK(posix_spawnp, true, given,
          (pid_t *child, const char *program, void *actions, void *options, char **words, char **given),
          (child, program, actions, options, words, given))

/* libibverbs lists devices with opendir. If its table of addresses has libc's, it has passed ours by. */
static int is_bound_past_hooks(struct dl_phdr_info *library, size_t size, void *function) {
    (void)size;
    if (!strstr(library->dlpi_name, "libibverbs.so")) return false;
    for (const Elf64_Phdr *part = library->dlpi_phdr; part < library->dlpi_phdr + library->dlpi_phnum; part++) {
        if (part->p_type == PT_LOAD && part->p_flags & PF_W &&
            memmem((void *)(library->dlpi_addr + part->p_vaddr), part->p_filesz, &function, sizeof function))
            return true;
    }
    return false;
}

/* The check waits for the exit, since a hook on dlopen would change where that looks for libraries.
 * A forked child leaves it to its parent, whose threads may have held the loader's lock. */
static _Atomic pid_t first_process;

__attribute__((constructor)) static void note_process(void) {
    first_process = getpid();
}

__attribute__((destructor)) static void check_binding(void) {
    if (first_process == getpid() && explanations_on() && dl_iterate_phdr(is_bound_past_hooks, libc_opendir()))
        print_error("libibverbs was loaded with RTLD_DEEPBIND, which hides Verbena's devices from it. "
                    "Leave that flag out, or put libibverbs.so.1 and librdmacm.so.1 after libverbena.so in LD_PRELOAD.");
}
