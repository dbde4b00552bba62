/* `verbena run` and `verbena env`, in C so that they start no JVM. The launcher calls
 *   verbena-run LIBRARY COMMAND run|env ARGUMENTS... */
#define _GNU_SOURCE
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <net/if.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "library/protocol.h"
#include "middleware_defaults.h"
#include "strict_job.h"

enum { USAGE = 2, CANNOT_RUN = 126, NOT_FOUND = 127 };

static const char RUN_HELP[] =
    "Usage: verbena run [OPTIONS] [--] PROGRAM [ARGUMENTS...]\n"
    "Runs a program, and its children, with an RDMA device for each network interface.\n";
static const char ENV_HELP[] =
    "Usage: eval \"$(verbena env [OPTIONS])\"\n"
    "Gives every program that a shell starts an RDMA device for each network interface.\n";
static const char OPTIONS_HELP[] =
    "      --interface NAME,...\n"
    "                        The network interfaces of rxe0, rxe1 and so on. Default: all\n"
    "                          that lead to other hosts, the default route's first; else\n"
    "                          loopback.\n"
    "      --node NAME       An adapter of a running `verbena fabric up`, in place of an\n"
    "                          interface. The link layer is then InfiniBand.\n"
    "      --model MODEL     rxe, the default; or connectx, which gives mlx5_0, mlx5_1\n"
    "                          and so on, for programs that use libmlx5.\n"
    "      --metrics [HOST:]PORT\n"
    "                        Serve Prometheus metrics. Default HOST: loopback.\n"
    "      --record DIR      Keep a flight recording, which `verbena trace` reads.\n"
    "      --record-payloads Record whole packets, not only headers.\n"
    "      --record-limit N  The most disk space to use. Default: 256MiB.\n"
    "      --fault FAULT     Inject a fault, as in 'loss 1% delay 5ms' or 'error after 2s'.\n"
    "                          May be repeated. See `verbena fault --help`.\n"
    "      --strict          Fail, with status 66, on mistakes that a card lets pass, and\n"
    "                          list what was never freed.\n"
    "      --strict-except CHECK,...\n"
    "                        The same without some of: keys, buffer, cq, unmapped,\n"
    "                          no-rdma, leaks.\n"
    "  -h, --help            Show this help message and exit.\n";

/* Each option has a value, which reaches the library in a variable. */
enum { INTERFACE, NODE, MODEL, METRICS, RECORD, PAYLOADS, LIMIT, STRICT, EXCEPT, FAULT, OPTIONS };
static struct option {
    const char *name, *variable, *value;
} options[OPTIONS] = {
    [INTERFACE] = {"--interface", "VERBENA_INTERFACE", NULL},
    [NODE] = {"--node", "VERBENA_NODE", NULL},
    [MODEL] = {"--model", "VERBENA_MODEL", NULL},
    [METRICS] = {"--metrics", "VERBENA_METRICS", NULL},
    [RECORD] = {"--record", "VERBENA_RECORD", NULL},
    [PAYLOADS] = {"--record-payloads", "VERBENA_RECORD_PAYLOADS", NULL},
    [LIMIT] = {"--record-limit", "VERBENA_RECORD_LIMIT", NULL},
    [STRICT] = {"--strict", "VERBENA_STRICT", NULL},
    [EXCEPT] = {"--strict-except", "VERBENA_STRICT_EXCEPT", NULL},
    [FAULT] = {"--fault", "VERBENA_FAULT", NULL},
};

static bool is_env;

__attribute__((format(printf, 2, 3))) static _Noreturn void fail(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("verbena: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    exit(status);
}

static void set(const char *name, const char *value) {
    if (!is_env) {
        setenv(name, value, 1);
        return;
    }
    printf("export %s='", name);
    for (; *value; value++) *value == '\'' ? fputs("'\\''", stdout) : putchar(*value);
    puts("'");
}

/* The entry goes at the end of the list, since a sanitizer's runtime insists on being first. */
static void append(const char *name, const char *entry) {
    const char *old = getenv(name);
    char *joined;
    if (!old || !*old) {
        set(name, entry);
    } else if (strstr(old, entry)) {
        set(name, old);
    } else if (asprintf(&joined, "%s:%s", old, entry) >= 0) {
        set(name, joined);
    }
}

static void preload(char *library) {
    if (strchr(library, ':')) fail(1, "Linux cannot preload %s, which has a colon. Move it.", library);
    if (!strchr(library, ' ')) {
        append("LD_PRELOAD", library);
        return;
    }
    /* A space ends a name in LD_PRELOAD, but not in LD_LIBRARY_PATH. */
    char *slash = strrchr(library, '/');
    *slash = '\0';
    append("LD_LIBRARY_PATH", library);
    append("LD_PRELOAD", slash + 1);
}

/* Returns the file that execvp will run, or NULL. */
static const char *find(const char *program) {
    static char path[PATH_MAX];
    if (strchr(program, '/')) return program;
    const char *rest = getenv("PATH");
    for (rest = rest ? rest : "/bin:/usr/bin";; rest++) {
        int length = strcspn(rest, ":");
        struct stat status;
        snprintf(path, sizeof path, "%.*s%s%s", length, rest, length ? "/" : "", program);
        if (access(path, X_OK) == 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode)) return path;
        if (!*(rest += length)) return NULL;
    }
}

/* The dynamic linker has no interpreter either, but unlike a static program it has a name. */
static bool has_soname(int fd, const Elf64_Phdr *dynamic) {
    Elf64_Dyn entry;
    for (size_t at = 0; at < dynamic->p_filesz; at += sizeof entry) {
        if (pread(fd, &entry, sizeof entry, dynamic->p_offset + at) != sizeof entry) break;
        if (entry.d_tag == DT_SONAME) return true;
    }
    return false;
}

static const char *why_not_dynamic(int fd) {
    Elf64_Ehdr elf;
    if (read(fd, &elf, sizeof elf) != sizeof elf || memcmp(elf.e_ident, ELFMAG, SELFMAG) != 0) return NULL;
    if (elf.e_ident[EI_CLASS] != ELFCLASS64) return "is a 32-bit program. Use a 64-bit build";
    for (int i = 0; i < elf.e_phnum; i++) {
        Elf64_Phdr part;
        if (pread(fd, &part, sizeof part, elf.e_phoff + (off_t)i * elf.e_phentsize) != sizeof part) return NULL;
        if (part.p_type == PT_INTERP || (part.p_type == PT_DYNAMIC && has_soname(fd, &part))) return NULL;
    }
    return "is statically linked, so nothing can be preloaded into it. Use a dynamically linked build";
}

static const char *why_no_preload(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return NULL;
    if ((status.st_mode & S_ISUID) && status.st_uid != getuid())
        return "is setuid, so Linux preloads nothing into it. Use a plain copy, or put `verbena run` after it";
    if ((status.st_mode & S_ISGID) && (status.st_mode & S_IXGRP) && status.st_gid != getgid())
        return "is setgid, so Linux preloads nothing into it. Use a plain copy";
    if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
        return "has file capabilities, so Linux preloads nothing into it. Use a plain copy";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? NULL : why_not_dynamic(fd);
}

static bool has_adapter(const char *prefix, const char *node) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(node) > MAX_NODE_NAME) return false;
    int length = offsetof(struct sockaddr_un, sun_path) + 1 + sprintf(address.sun_path + 1, "%s%s", prefix, node);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    bool found = connect(fd, (struct sockaddr *)&address, length) == 0;
    close(fd);
    return found;
}

static bool has_fabric(const char *prefix) {
    FILE *sockets = fopen("/proc/net/unix", "r");
    char line[256];
    while (sockets && fgets(line, sizeof line, sockets)) {
        const char *name = strchr(line, '@');
        if (name && strncmp(name + 1, prefix, strlen(prefix)) == 0) return true;
    }
    return false;
}

static void check_node(const char *node) {
    char prefix[32];
    sprintf(prefix, NODE_SOCKETS, (unsigned)geteuid());
    if (has_adapter(prefix, node)) return;
    if (has_fabric(prefix))
        fail(USAGE, "No fabric has an adapter '%s' in this network namespace. `verbena fabric nodes` lists the "
                    "adapters, and the switches, which run no programs.", node);
    fail(1, "There is no adapter '%s', since no fabric of this user runs in this network namespace. "
            "Start one with `verbena fabric up`.", node);
}

static void check_interfaces(const char *list) {
    if (strlen(list) > MAX_INTERFACE_LIST) fail(USAGE, "The list of --interface is longer than %d bytes.", MAX_INTERFACE_LIST);
    char *names = strdup(list), *name = strtok(names, ", ");
    if (!name) fail(USAGE, "There is no interface '%s'. `verbena devices` lists them.", list);
    for (; name; name = strtok(NULL, ", ")) {
        if (if_nametoindex(name) == 0) fail(USAGE, "There is no interface '%s'. `verbena devices` lists them.", name);
    }
    free(names);
}

static char **parse_options(char **rest, const char *verb) {
    for (; *rest && **rest == '-'; rest++) {
        if (strcmp(*rest, "--") == 0) return rest + 1;
        if (strcmp(*rest, "-h") == 0 || strcmp(*rest, "--help") == 0) {
            printf("%s%s", is_env ? ENV_HELP : RUN_HELP, OPTIONS_HELP);
            exit(0);
        }
        size_t length = strcspn(*rest, "=");
        struct option *option = options;
        while (strlen(option->name) != length || strncmp(option->name, *rest, length) != 0) {
            if (++option == options + OPTIONS) fail(USAGE, "Unknown option: '%s'. See `verbena %s --help`.", *rest, verb);
        }
        bool is_flag = option == options + PAYLOADS || option == options + STRICT;
        if (is_flag && (*rest)[length]) fail(USAGE, "%s takes no value.", option->name);
        const char *earlier = option->value;
        option->value = is_flag ? "1" : (*rest)[length] ? *rest + length + 1 : *++rest;
        if (!option->value)
            fail(USAGE, "%s needs a %s. See `verbena %s --help`.", option->name, option <= options + MODEL ? "name" : "value", verb);
        char *both;
        if (option == options + FAULT && earlier && asprintf(&both, "%s;%s", earlier, option->value) >= 0) option->value = both;
    }
    return rest;
}

/* The daemon checks the options' values, when the program first needs a device. */
static void check_observation(void) {
    const char *directory = options[RECORD].value;
    if (options[NODE].value && *options[NODE].value && (directory || options[METRICS].value))
        fail(USAGE, "With --node, give --record and --metrics to `verbena fabric up`.");
    if (!directory && (options[PAYLOADS].value || options[LIMIT].value))
        fail(USAGE, "--record-payloads and --record-limit need --record DIR.");
    if (!directory) return;
    if (!*directory) fail(USAGE, "--record needs the name of a directory.");
    char *here = *directory == '/' ? "" : getcwd(NULL, 0), *absolute;
    if (!here || asprintf(&absolute, "%s%s%s", here, *here ? "/" : "", directory) < 0)
        fail(1, "Cannot find the current directory: %s.", strerror(errno));
    if (strlen(absolute) > 1024) fail(USAGE, "The path of --record is longer than 1024 bytes.");
    options[RECORD].value = absolute;
}

/* Only Java knows the words of a fault. If it cannot be asked now, the daemon refuses them later. */
static void check_faults(char *launcher) {
    const char *faults = options[FAULT].value;
    if (strlen(faults) > MAX_FAULTS) fail(USAGE, "The faults are longer than %d bytes.", MAX_FAULTS);
    char option[32 + MAX_FAULTS];
    /* An empty fault comes first, or picocli would take a fault with dashes for an option. */
    sprintf(option, "--check-for-run=;%s", faults);
    pid_t child;
    int status;
    if (posix_spawn(&child, launcher, NULL, NULL, (char *[]){launcher, "fault", option, NULL}, environ) == 0 &&
        waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == USAGE)
        exit(USAGE);
}

/* Returns whether the job has to send something. The list is rewritten as the daemon reads it. */
static bool check_exceptions(void) {
    static const char *const checks[] = {"keys", "buffer", "cq", "unmapped", "no-rdma", "leaks", NULL};
    static char list[64];
    char *names = strdup(options[EXCEPT].value ? options[EXCEPT].value : "");
    for (char *name = strtok(names, ", "); name; name = strtok(NULL, ", ")) {
        const char *const *check = checks;
        while (*check && strcasecmp(*check, name) != 0) check++;
        if (!*check) fail(USAGE, "There is no check '%s'. The checks are keys, buffer, cq, unmapped, no-rdma and leaks.", name);
        if (!strstr(list, *check)) strcat(strcat(list, *list ? "," : ""), *check);
    }
    free(names);
    options[STRICT].value = is_env ? "1" : NULL;
    options[EXCEPT].value = list;
    return !strstr(list, "no-rdma");
}

int main(int count, char **arguments) {
    if (count < 4) fail(USAGE, "Use `verbena run` or `verbena env`.");
    const char *verb = arguments[3];
    is_env = strcmp(verb, "env") == 0;
    char **program = parse_options(arguments + 4, verb);
    if (is_env && *program) fail(USAGE, "Unexpected argument: '%s'. See `verbena env --help`.", *program);
    if (!is_env && !*program) fail(USAGE, "Name a program. See `verbena run --help`.");
    const char *interface = options[INTERFACE].value, *node = options[NODE].value;
    if (interface && node) fail(USAGE, "Give --interface or --node, and not both.");
    if (options[FAULT].value && node && *node) fail(USAGE, "With --node, inject faults with `verbena fabric link`.");
    if (node) check_node(node);
    if (interface && getenv(options[NODE].variable)) options[NODE].value = "";
    if (interface) check_interfaces(interface);
    const char *model = options[MODEL].value;
    if (model && strcasecmp(model, "rxe") != 0 && strcasecmp(model, "connectx") != 0)
        fail(USAGE, "There is no model '%s'. The models are rxe and connectx.", model);

    check_observation();
    if (options[FAULT].value) check_faults(arguments[2]);
    bool strict = options[STRICT].value || options[EXCEPT].value, needs_traffic = strict && check_exceptions();

    set_middleware_defaults(set, strchr(arguments[1], ' '));
    preload(arguments[1]);
    append("ASAN_OPTIONS", "verify_asan_link_order=0");
    set("VERBENA_COMMAND", arguments[2]);
    for (int i = 0; i < OPTIONS; i++) {
        if (options[i].value) set(options[i].variable, options[i].value);
    }
    if (is_env) return 0;

    const char *path = find(*program), *why = path ? why_no_preload(path) : NULL;
    if (why) fail(CANNOT_RUN, "%s %s.", path, why);
    if (strict && !start_strict_job(*program, needs_traffic)) fail(1, "Cannot supervise %s: %s.", *program, strerror(errno));
    execvp(*program, program);
    int error = errno;
    fail(error == ENOENT ? NOT_FOUND : CANNOT_RUN, "Cannot run %s: %s.", *program, strerror(error));
}
