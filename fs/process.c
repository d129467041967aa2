#include "fs/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PF_SIGNALED 0x400 /* of the kernel's task flags */
#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

/* Fields as proc(5) numbers them. */
#define STATM_TEXT 4
#define STAT_NAME 2
#define STAT_FLAGS 9
#define STAT_EXIT_CODE 52

struct proc_text {
    char text[8192];
};

static int open_proc(pid_t thread, const char *name)
{
    char path[64];
    snprintf(path, sizeof(path), "/proc/%d/%s", thread, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static bool read_text(int fd, struct proc_text *out)
{
    const ssize_t len = pread(fd, out->text, sizeof(out->text) - 1, 0);
    out->text[len > 0 ? len : 0] = '\0';
    return len > 0;
}

static bool read_and_close(int fd, struct proc_text *out)
{
    if (fd < 0)
        return false;
    const bool read = read_text(fd, out);
    close(fd);
    return read;
}

/* The number that lies `count` spaces further on, or 0. */
static uint64_t number_after_spaces(const char *text, int count)
{
    for (; text && count > 0; count--)
        text = strchr(text + 1, ' ');
    return text ? strtoull(text, NULL, 10) : 0;
}

/* The number after a label such as "\nTgid:", or 0. */
static uint64_t labelled_number(const struct proc_text *file, const char *label, int base)
{
    const char *found = strstr(file->text, label);
    return found ? strtoull(found + strlen(label), NULL, base) : 0;
}

void process_probe_init(struct process_probe *probe)
{
    *probe = (struct process_probe){.mutex = PTHREAD_MUTEX_INITIALIZER};
}

void process_probe_free(struct process_probe *probe)
{
    if (probe->thread != 0)
        close(probe->fd);
    probe->thread = 0;
}

bool process_has_thread(pid_t process, pid_t thread)
{
    return process == thread || tgkill(process, thread, 0) == 0 || errno == EPERM;
}

pid_t process_of_thread(pid_t thread)
{
    if (thread == 0 || tgkill(thread, thread, 0) == 0 || errno == EPERM)
        return thread;
    struct proc_text status;
    if (!read_and_close(open_proc(thread, "status"), &status))
        return thread;
    return (pid_t)labelled_number(&status, "\nTgid:", 10);
}

enum stage {
    STAGE_UNKNOWN,
    STAGE_RUNNING,
    STAGE_EXECUTING,
    STAGE_EXITING,
};

/* A thread closes files in the middle of execve while it holds a lock that much of /proc waits for, so
 * reading there could deadlock with the request that we are answering. `statm` takes no such lock, and is
 * cheap: it shows no memory during an exit, and no program text yet during an execve. */
static enum stage stage_of(struct process_probe *probe, pid_t thread)
{
    struct proc_text statm;
    pthread_mutex_lock(&probe->mutex);
    bool known = thread != 0 && probe->thread == thread && read_text(probe->fd, &statm);
    if (!known) {
        process_probe_free(probe);
        probe->fd = open_proc(thread, "statm");
        probe->thread = probe->fd < 0 ? 0 : thread;
        known = probe->fd >= 0 && read_text(probe->fd, &statm);
    }
    pthread_mutex_unlock(&probe->mutex);
    if (!known)
        return STAGE_UNKNOWN;
    if (statm.text[0] == '0')
        return STAGE_EXITING;
    return number_after_spaces(statm.text, STATM_TEXT - 1) == 0 ? STAGE_EXECUTING : STAGE_RUNNING;
}

int process_fatal_signal(struct process_probe *probe, pid_t thread, uid_t uid)
{
    struct proc_text stat;
    if (stage_of(probe, thread) != STAGE_EXITING || !read_and_close(open_proc(thread, "stat"), &stat))
        return 0;
    const char *name_end = strrchr(stat.text, ')');
    if (!(number_after_spaces(name_end, STAT_FLAGS - STAT_NAME) & PF_SIGNALED))
        return 0;
    /* A plain exit() also ends the other threads by a signal, and one of those may be the last to go. The
     * exit code tells that apart, but it reads as 0 for another user's process. */
    const bool code_is_shown = geteuid() == 0 || geteuid() == uid;
    return code_is_shown ? (int)(number_after_spaces(name_end, STAT_EXIT_CODE - STAT_NAME) & 0x7f) : SIGKILL;
}

bool process_holds(struct process_probe *probe, pid_t thread, uint64_t inode)
{
    if (stage_of(probe, thread) != STAGE_RUNNING)
        return false;
    char path[64];
    snprintf(path, sizeof(path), "/proc/%d/fdinfo", thread);
    DIR *descriptors = opendir(path);
    if (!descriptors)
        return false;
    bool holds = false;
    struct proc_text info;
    for (const struct dirent *entry; !holds && (entry = readdir(descriptors));)
        holds = read_and_close(openat(dirfd(descriptors), entry->d_name, O_RDONLY | O_CLOEXEC), &info) &&
                labelled_number(&info, "\nino:", 10) == inode;
    closedir(descriptors);
    return holds;
}

bool process_is_told_to_stop(pid_t thread, bool closing)
{
    struct proc_text status;
    if (!read_and_close(open_proc(thread, "status"), &status))
        return true;
    const uint64_t pending =
        (labelled_number(&status, "\nSigPnd:", 16) | labelled_number(&status, "\nShdPnd:", 16)) &
        ~labelled_number(&status, "\nSigBlk:", 16) & ~labelled_number(&status, "\nSigIgn:", 16);
    const uint64_t harmless = labelled_number(&status, "\nSigCgt:", 16) | SIGNAL_BIT(SIGCHLD) |
                              SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) |
                              SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) |
                              SIGNAL_BIT(SIGTTOU);
    uint64_t stopping = ~harmless | SIGNAL_BIT(SIGINT);
    if (!closing)
        stopping |= SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGQUIT);
    return (pending & stopping) != 0;
}
