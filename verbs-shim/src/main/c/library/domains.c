/* Supplies thread domains and parent domains. A parent domain has a handle of its own among the
 * protection domains, so the provider uses it, and frees it, as one of those. */
#include "verbena.h"

#include "abi.h"
#include "commands.h"

/* A thread domain is a context and a handle, just as a protection domain is. */
static struct pd *new_domain(struct context *context, uint32_t number, struct parent_command command) {
    struct pd *domain = malloc(sizeof *domain);
    struct handle_resp made;
    command.response = (uintptr_t)&made;
    int error = domain ? send_command(context, number, &command, sizeof command, sizeof made, -1) : ENOMEM;
    if (error) return free(domain), no_object(error);
    *domain = (struct pd){context, made.handle};
    return domain;
}

static struct pd *alloc_td(struct context *context, uint32_t *comp_mask) {
    return *comp_mask ? no_object(EINVAL) : new_domain(context, SHIM_ALLOC_TD, (struct parent_command){0});
}

static int dealloc_td(struct pd *td) {
    struct handle_command command = {.handle = td->handle};
    int error = send_command(td->context, SHIM_DEALLOC_TD, &command, sizeof command, 0, -1);
    if (!error) free(td);
    return error;
}

/* The program's allocators are never called, since every queue is memory that the daemon shares. */
static struct pd *alloc_parent_domain(struct context *context, struct parent_domain_init_attr *attr) {
    if (attr->comp_mask & ~PARENT_KNOWN_MASK) return no_object(EOPNOTSUPP);
    if (!attr->pd || attr->pd->context != context || (attr->td && attr->td->context != context))
        return no_object(EINVAL);
    return new_domain(context, SHIM_ALLOC_PARENT_DOMAIN,
                      (struct parent_command){0, attr->pd->handle,
                                              attr->td ? attr->td->handle : (uint32_t)SHIM_NO_HANDLE});
}

void supply_domains(struct extended_context *extended) {
    extended->alloc_td = alloc_td;
    extended->dealloc_td = dealloc_td;
    extended->alloc_parent_domain = alloc_parent_domain;
}
