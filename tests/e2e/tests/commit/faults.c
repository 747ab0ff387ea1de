/* Preloaded into weft. Counts the calls that change files, and spoils the one numbered FAULT_AT:
 * with FAULT_KILLS set the process dies there, and otherwise the disk is full. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define REAL(name) (__extension__(__typeof__(&name)) dlsym(RTLD_NEXT, #name))

static int is_due(void) {
    static int calls;
    return __atomic_add_fetch(&calls, 1, __ATOMIC_SEQ_CST) == atoi(getenv("FAULT_AT"));
}

static int spoil(void) {
    if (getenv("FAULT_KILLS"))
        raise(SIGKILL);
    errno = ENOSPC;
    return -1;
}

ssize_t write(int file, const void *bytes, size_t count) {
    if (file <= STDERR_FILENO || !is_due())
        return REAL(write)(file, bytes, count);
    REAL(write)(file, bytes, count / 2);
    return spoil();
}

int fsync(int file) {
    return is_due() ? spoil() : REAL(fsync)(file);
}

int rename(const char *from, const char *to) {
    return is_due() ? spoil() : REAL(rename)(from, to);
}
