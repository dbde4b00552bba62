/* Runs a command under a seccomp filter that refuses what Docker's default profile does, of the
 * calls that a JVM, Netty or the library might make. Older profiles refuse process_vm_readv too. */
#include "rig.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define REFUSE(call, error) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error)

int main(int count, char **arguments) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        REFUSE(clone3, ENOSYS),
        REFUSE(bpf, EPERM),
        REFUSE(get_mempolicy, EPERM),
        REFUSE(io_uring_enter, EPERM),
        REFUSE(io_uring_register, EPERM),
        REFUSE(io_uring_setup, EPERM),
        REFUSE(kcmp, EPERM),
        REFUSE(mbind, EPERM),
        REFUSE(mount, EPERM),
        REFUSE(move_pages, EPERM),
        REFUSE(perf_event_open, EPERM),
        REFUSE(pidfd_getfd, EPERM),
        REFUSE(process_vm_readv, EPERM),
        REFUSE(process_vm_writev, EPERM),
        REFUSE(ptrace, EPERM),
        REFUSE(set_mempolicy, EPERM),
        REFUSE(setns, EPERM),
        REFUSE(unshare, EPERM),
        REFUSE(userfaultfd, EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    CHECK(count > 1 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    CHECK(syscall(SYS_unshare, 0) == -1 && errno == EPERM);
    CHECK(execvp(arguments[1], arguments + 1) == 0);
}
