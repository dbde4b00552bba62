/* On-demand paging, re-registration and persistent FLUSH. */
#include "rig.h"

#include <sys/prctl.h>

enum { ON_DEMAND = ALL_RIGHTS | IBV_ACCESS_ON_DEMAND, ACCESS_FLUSH_PERSISTENT = 1 << 9, PAGES = BYTES / 4096 };

static int resident_pages(void *memory) {
    unsigned char pages[PAGES];
    int count = 0;
    CHECK(mincore(memory, BYTES, pages) == 0);
    for (int i = 0; i < BYTES / getpagesize(); i++) count += pages[i] & 1;
    return count;
}

/* Moves BYTES between the rig's own region and an address, and connects anew after a failure. */
static enum ibv_wc_status transfer(struct rig *rig, enum ibv_wr_opcode opcode, void *address, uint32_t rkey) {
    CHECK(post(rig->a, opcode, part_of(rig->from, BYTES), &(struct ibv_mr){.addr = address, .rkey = rkey},
               IBV_SEND_SIGNALED) == 0);
    enum ibv_wc_status status = next_completion(rig->cq).status;
    if (status != IBV_WC_SUCCESS) connect_pair(rig->a, rig->b);
    return status;
}

static void key_on_demand_follows_what_is_mapped(void) {
    struct rig rig = new_rig();
    char *memory = map_memory(PROT_READ | PROT_WRITE);
    struct ibv_mr *mr = ibv_reg_mr(rig.pd, memory, BYTES, ON_DEMAND);
    CHECK(mr && resident_pages(memory) == 0);
    memset(rig.from->addr, 1, BYTES);
    CHECK(transfer(&rig, IBV_WR_RDMA_WRITE, memory, mr->rkey) == IBV_WC_SUCCESS && is_all(memory, BYTES, 1));
    CHECK(munmap(memory, BYTES) == 0);
    CHECK(transfer(&rig, IBV_WR_RDMA_WRITE, memory, mr->rkey) == IBV_WC_REM_ACCESS_ERR);
    CHECK(mmap(memory, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1,
               0) == memory);
    CHECK(transfer(&rig, IBV_WR_RDMA_WRITE, memory, mr->rkey) == IBV_WC_SUCCESS && is_all(memory, BYTES, 1));
}

static void implicit_key_reaches_only_what_the_process_can(void) {
    struct rig rig = new_rig();
    struct ibv_mr *all = ibv_reg_mr(rig.pd, NULL, SIZE_MAX, ON_DEMAND);
    CHECK(all);
    char *later = map_memory(PROT_READ | PROT_WRITE), *read_only = map_memory(PROT_READ);
    memset(rig.from->addr, 2, BYTES);
    CHECK(transfer(&rig, IBV_WR_RDMA_WRITE, later, all->rkey) == IBV_WC_SUCCESS && is_all(later, BYTES, 2));
    CHECK(transfer(&rig, IBV_WR_RDMA_WRITE, read_only, all->rkey) == IBV_WC_REM_ACCESS_ERR &&
          is_all(read_only, BYTES, 0));
    CHECK(transfer(&rig, IBV_WR_RDMA_READ, read_only, all->rkey) == IBV_WC_SUCCESS && is_all(rig.from->addr, BYTES, 0));
    CHECK(transfer(&rig, IBV_WR_RDMA_READ, map_memory(PROT_NONE), all->rkey) == IBV_WC_REM_ACCESS_ERR);
    CHECK(transfer(&rig, IBV_WR_RDMA_READ, NULL, all->rkey) == IBV_WC_REM_ACCESS_ERR);
    char on_stack[4096];
    memset(on_stack, 3, sizeof on_stack);
    CHECK(write_with(&rig, &(struct ibv_mr){.addr = on_stack, .lkey = all->lkey}, rig.to) == IBV_WC_SUCCESS);
    CHECK(is_all(rig.to->addr, sizeof on_stack, 3));
}

/* The daemon then copies through /proc/PID/mem, which by itself heeds no protection. */
static void so_does_that_of_an_undumpable_process(void) {
    check_new_device_works();
    CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
    implicit_key_reaches_only_what_the_process_can();
}

static void advice_faults_pages_in(void) {
    struct rig rig = new_rig();
    char *memory = map_memory(PROT_READ | PROT_WRITE);
    struct ibv_mr *mr = ibv_reg_mr(rig.pd, memory, BYTES, ON_DEMAND);
    struct ibv_mr *read_only = ibv_reg_mr(rig.pd, memory, BYTES, IBV_ACCESS_ON_DEMAND);
    struct ibv_sge all = part_of(mr, BYTES),
    wrong[] = {part_of(mr, BYTES + 1), part_of(rig.to, 1), part_of(read_only, 1)};
    int wait = IBV_ADVISE_MR_FLAG_FLUSH;
    for (int i = 0; i < 3; i++)
        CHECK(ibv_advise_mr(rig.pd, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, wait, wrong + i, 1) == EFAULT);
    CHECK(ibv_advise_mr(rig.pd, IBV_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT, wait, &all, 1) == 0 &&
          resident_pages(memory) == 0);
    CHECK(ibv_advise_mr(rig.pd, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, wait, &all, 1) == 0);
    CHECK(resident_pages(memory) == BYTES / getpagesize());
    CHECK(munmap(memory, BYTES) == 0);
    CHECK(ibv_advise_mr(rig.pd, IBV_ADVISE_MR_ADVICE_PREFETCH, wait, &all, 1) == EFAULT);
    CHECK(ibv_advise_mr(rig.pd, IBV_ADVISE_MR_ADVICE_PREFETCH, 0, &all, 1) == 0);
}

static void reregistration_changes_pages_rights_and_domain(void) {
    struct rig rig = new_rig();
    struct ibv_mr *mr = rig.to;
    struct ibv_pd *other = ibv_alloc_pd(rig.context);
    char *old = mr->addr, *new = map_memory(PROT_READ | PROT_WRITE);
    memset(rig.from->addr, 4, BYTES);
    CHECK(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, new, BYTES, 0) == 0 && mr->addr == new);
    CHECK(transfer(&rig, IBV_WR_RDMA_WRITE, old, mr->rkey) == IBV_WC_REM_ACCESS_ERR && is_all(old, BYTES, 0));
    CHECK(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, map_memory(PROT_READ), BYTES,
                       0) == IBV_REREG_MR_ERR_CMD);
    CHECK(errno == EFAULT && mr->addr == new);
    CHECK(transfer(&rig, IBV_WR_RDMA_WRITE, new, mr->rkey) == IBV_WC_SUCCESS && is_all(new, BYTES, 4));
    CHECK(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, IBV_ACCESS_REMOTE_READ) == 0);
    CHECK(transfer(&rig, IBV_WR_RDMA_WRITE, new, mr->rkey) == IBV_WC_REM_ACCESS_ERR);
    CHECK(transfer(&rig, IBV_WR_RDMA_READ, new, mr->rkey) == IBV_WC_SUCCESS);
    CHECK(mprotect(new, BYTES, PROT_READ) == 0);
    CHECK(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, ALL_RIGHTS) == IBV_REREG_MR_ERR_CMD);
    CHECK(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_PD, other, NULL, 0, 0) == 0 && mr->pd == other);
    CHECK(transfer(&rig, IBV_WR_RDMA_READ, new, mr->rkey) == IBV_WC_REM_ACCESS_ERR && ibv_dealloc_pd(other) == EBUSY);
    CHECK(ibv_dereg_mr(mr) == 0 && ibv_dealloc_pd(other) == 0);
}

static void reregistration_of_rights_revives_no_unmapped_page(void) {
    struct rig rig = new_rig();
    char *memory = rig.to->addr;
    CHECK(mmap(memory, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == memory);
    CHECK(ibv_rereg_mr(rig.to, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, ALL_RIGHTS) == 0);
    CHECK(transfer(&rig, IBV_WR_RDMA_WRITE, memory, rig.to->rkey) == IBV_WC_REM_ACCESS_ERR);
}

/* How much of the mapping at an address has not been written back. */
static long dirty_kilobytes(void *memory) {
    FILE *smaps = fopen("/proc/self/smaps", "r");
    char line[512], start[32];
    long total = 0, part;
    snprintf(start, sizeof start, "%lx-", (uintptr_t)memory);
    while (fgets(line, sizeof line, smaps) && strncmp(line, start, strlen(start)) != 0) {}
    while (fgets(line, sizeof line, smaps) && strncmp(line, "VmFlags", 7) != 0)
        if (sscanf(line, "Shared_Dirty: %ld", &part) == 1 || sscanf(line, "Private_Dirty: %ld", &part) == 1)
            total += part;
    fclose(smaps);
    return total;
}

/* rdma-core 44 has no ibv_wr_flush. A request of rxe's has the same fields as an atomic one, which it does build. */
static enum ibv_wc_status flush(struct rig *rig, struct ibv_qp *qp, struct ibv_mr *mr) {
    enum { FLUSH = 14, PERSISTENT = 2, FIRST_SLOT = 384 };
    struct ibv_qp_ex *builder = ibv_qp_to_qp_ex(qp);
    ibv_wr_start(builder);
    builder->wr_id = 0x5EED5EED5EED5EED;
    builder->wr_flags = IBV_SEND_SIGNALED;
    ibv_wr_atomic_cmp_swp(builder, 0, (uintptr_t)mr->addr, (uint64_t)mr->rkey << 32, PERSISTENT);
    ibv_wr_set_sge(builder, 0, 0, BYTES);
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512], *from, *to, *request = NULL;
    while (!request && fgets(line, sizeof line, maps))
        if (strstr(line, "memfd:") && sscanf(line, "%p-%p", &from, &to) == 2 && to - from < BYTES / 4)
            request = memmem(from + FIRST_SLOT, to - from - FIRST_SLOT, &builder->wr_id, sizeof builder->wr_id);
    fclose(maps);
    CHECK(request);
    memcpy(request + 12, &(uint32_t){FLUSH}, 4);
    CHECK(ibv_wr_complete(builder) == 0);
    return next_completion(rig->cq).status;
}

static void persistent_flush_writes_a_file_back(void) {
    struct rig rig = new_rig();
    int rights = ALL_RIGHTS | ACCESS_FLUSH_PERSISTENT;
    char name[] = "/var/tmp/verbena-flush-XXXXXX";
    int file = mkstemp(name);
    CHECK(file >= 0 && ftruncate(file, BYTES) == 0);
    char *memory = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    CHECK(!ibv_reg_mr(rig.pd, rig.to->addr, BYTES, rights) && errno == EINVAL);
    CHECK(!ibv_reg_mr(rig.pd, mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0), BYTES, rights) &&
          errno == EINVAL);
    struct ibv_mr *mr = ibv_reg_mr(rig.pd, memory, BYTES, rights);
    CHECK(unlink(name) == 0 && close(file) == 0 && mr);
    CHECK(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, rights) == 0);
    struct ibv_qp_init_attr_ex init = {
        .send_cq = rig.cq, .recv_cq = rig.cq, .cap = {1, 1, 1, 1}, .qp_type = IBV_QPT_RC, .pd = rig.pd,
        .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
        .send_ops_flags = IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP};
    CHECK(rig.a = ibv_create_qp_ex(rig.context, &init));
    connect_pair(rig.a, rig.b);
    CHECK(ibv_modify_qp(rig.b, &(struct ibv_qp_attr){.qp_access_flags = rights}, IBV_QP_ACCESS_FLAGS) == 0);
    CHECK(transfer(&rig, IBV_WR_RDMA_WRITE, memory, mr->rkey) == IBV_WC_SUCCESS && dirty_kilobytes(memory) > 0);
    CHECK(flush(&rig, rig.a, mr) == IBV_WC_SUCCESS && dirty_kilobytes(memory) == 0);
    CHECK(ibv_dereg_mr(mr) == 0);
}

CASES(CASE(key_on_demand_follows_what_is_mapped), CASE(implicit_key_reaches_only_what_the_process_can),
      CASE(so_does_that_of_an_undumpable_process), CASE(advice_faults_pages_in),
      CASE(reregistration_changes_pages_rights_and_domain), CASE(reregistration_of_rights_revives_no_unmapped_page),
      CASE(persistent_flush_writes_a_file_back))
