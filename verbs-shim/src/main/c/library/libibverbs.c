/* The hooks on libibverbs: they wrap and add to the provider's operations, and give the answers that
 * libibverbs would take from netlink. */
#include "verbena.h"

#include "abi.h"

static void wrap_provider(struct context *context) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!context || is_polling_wrapped(context) || !file_at(context->cmd_fd)) return;
    pthread_mutex_lock(&lock);
    if (!is_polling_wrapped(context)) {
        struct extended_context *extended =
            (void *)((char *)context - offsetof(struct extended_context, context));
        if (is_connectx(context)) {
            wrap_connectx(extended);
        } else {
            wrap_posting(extended);
            wrap_extended_cq(extended);
            supply_xrc(extended);
            supply_domains(extended);
        }
        if (is_strict()) wrap_strict(extended);
        supply_xrc_domains(extended);
        supply_clock(extended);
        supply_advice(extended);
        wrap_polling(extended);
    }
    pthread_mutex_unlock(&lock);
}

/* RTLD_NEXT does not see a libibverbs that came with a plug-in, as UCX's and Python's do. */
void *in_libibverbs(const char *name) {
    void *library = dlopen("libibverbs.so.1", RTLD_LAZY | RTLD_NOLOAD);
    void *function = dlsym(library ? library : RTLD_NEXT, name);
    if (library) dlclose(library);
    if (!function) errno = ENOSYS;
    return function;
}

/* Fails as the verbs that make an object do. */
void *no_object(int error) {
    errno = error;
    return NULL;
}

HOOK(struct context *, ibv_open_device, (void *device)) {
    __auto_type real = VERB(ibv_open_device);
    struct context *context = real ? real(device) : NULL;
    wrap_provider(context);
    return context;
}

/* The provider calls this hook, even in a program that takes its verbs with dlsym, past the hooks. */
HOOK(int, ibv_cmd_alloc_pd, (struct context *context, void *pd, void *command, size_t command_size,
                             void *response, size_t response_size)) {
    __auto_type real = VERB(ibv_cmd_alloc_pd);
    wrap_provider(context);
    return real ? real(context, pd, command, command_size, response, response_size) : ENOSYS;
}

static int by_name(const void *one, const void *other) {
    return strverscmp((*(struct device *const *)one)->name, (*(struct device *const *)other)->name);
}

/* libibverbs passes over a device whose provider it lacks, and says nothing. It lists the rest in
 * their directory's order, and programs take the first for the default. */
HOOK(void **, ibv_get_device_list, (int *count)) {
    static atomic_flag printed = ATOMIC_FLAG_INIT;
    __auto_type real = VERB(ibv_get_device_list);
    void **devices = real ? real(count) : NULL;
    if (devices && !devices[0] && !atomic_flag_test_and_set(&printed))
        print_error("libibverbs lacks the provider, rxe or mlx5, of Verbena's device. Install ibverbs-providers.");
    size_t listed = 0;
    while (devices && devices[listed]) listed++;
    if (listed > 1) qsort(devices, listed, sizeof *devices, by_name);
    return devices;
}

/* The host's own devices are hidden, so every device is ours, and its node is uverbsN. */
HOOK(int, ibv_get_device_index, (struct device *device)) {
    return atoi(device->dev_name + strlen("uverbs"));
}

/* Nothing is pinned, so a fork cannot part a region from its pages. */
HOOK(int, ibv_is_fork_initialized, (void)) {
    return FORK_UNNEEDED;
}

/* libibverbs would call the descriptor invalid, since it is no character device. */
HOOK(struct context *, ibv_import_device, (int fd)) {
    struct file *file = checked_file_at(fd);
    if (file && file->node == UVERBS) {
        errno = EOPNOTSUPP;
        return NULL;
    }
    __auto_type real = VERB(ibv_import_device);
    return real ? real(fd) : NULL;
}
