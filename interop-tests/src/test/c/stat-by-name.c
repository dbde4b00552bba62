/* Calls the stat family as a program does that looks it up by name. An old glibc lacks these. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

int main(void) {
    int (*by_path)(const char *, struct stat *) = dlsym(RTLD_DEFAULT, "stat");
    int (*by_descriptor)(int, struct stat *) = dlsym(RTLD_DEFAULT, "fstat");
    struct stat device, root;
    if (!by_path || by_path("/dev/infiniband/uverbs0", &device) != 0 || !S_ISCHR(device.st_mode)) return 1;
    if (!by_descriptor || by_descriptor(open("/", O_RDONLY), &root) != 0 || !S_ISDIR(root.st_mode)) return 2;
    puts("stat and fstat work");
}
