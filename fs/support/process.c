#include "fs/support/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

/* These are two of the kernel's task flags. */
#define PF_DUMPCORE 0x200
#define PF_SIGNALED 0x400

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

/* Fields as proc(5) numbers them. */
#define STATM_TEXT 4
#define STAT_NAME 2
#define STAT_FLAGS 9
#define STAT_MINOR_FAULTS 10
#define STAT_THREADS 20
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

/* Returns the number that lies `count` spaces further on, or 0. */
static uint64_t number_after_spaces(const char *text, int count)
{
    for (; text && count > 0; count--)
        text = strchr(text + 1, ' ');
    return text ? strtoull(text, NULL, 10) : 0;
}

/* Returns the number after a label such as "\nTgid:", or 0. */
static uint64_t labelled_number(const struct proc_text *file, const char *label, int base)
{
    const char *found = strstr(file->text, label);
    return found ? strtoull(found + strlen(label), NULL, base) : 0;
}

void process_probe_free(struct process_probe *probe)
{
    if (probe->thread != 0)
        close(probe->fd);
    if (probe->descriptors)
        closedir(probe->descriptors);
    probe->thread = 0;
    probe->descriptors = NULL;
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

/* `status` takes no lock that an execve holds, so it is safe to read for any process. */
size_t process_lineage(pid_t thread, pid_t last, pid_t *out, size_t most)
{
    size_t count = 0;
    struct proc_text status;
    while (count < most && thread != 0 && thread != last &&
           read_and_close(open_proc(thread, "status"), &status)) {
        out[count] = (pid_t)labelled_number(&status, "\nTgid:", 10);
        if (out[count] == last)
            break;
        count++;
        thread = (pid_t)labelled_number(&status, "\nPPid:", 10);
    }
    return count;
}

/* Without CAP_SYS_PTRACE, even root sees the exit code and the descriptors only of processes of the user as
 * whom it accesses files. Sets our fsuid to the owner of `thread`, and returns whether it did. */
static bool become_owner_of(pid_t thread)
{
    const int fd = geteuid() == 0 ? open_proc(thread, "") : -1;
    struct stat status;
    const bool is_anothers = fd >= 0 && fstat(fd, &status) == 0 && status.st_uid != 0;
    if (fd >= 0)
        close(fd);
    if (is_anothers) {
        setfsgid(status.st_gid);
        setfsuid(status.st_uid);
    }
    return is_anothers;
}

static void become_self(void)
{
    setfsuid(geteuid());
    setfsgid(getegid());
}

/* Returns the thread's pending signals, except those that it blocks or ignores. */
static uint64_t pending_signals(const struct proc_text *status)
{
    return (labelled_number(status, "\nSigPnd:", 16) | labelled_number(status, "\nShdPnd:", 16)) &
           ~labelled_number(status, "\nSigBlk:", 16) & ~labelled_number(status, "\nSigIgn:", 16);
}

/* Returns the signals that do not end the thread. */
static uint64_t harmless_signals(const struct proc_text *status)
{
    return labelled_number(status, "\nSigCgt:", 16) | SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) |
           SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) | SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) |
           SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU);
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
static enum stage stage_locked(struct process_probe *probe, pid_t thread)
{
    struct proc_text statm;
    bool known = thread != 0 && probe->thread == thread && read_text(probe->fd, &statm);
    if (!known) {
        process_probe_free(probe);
        probe->fd = open_proc(thread, "statm");
        probe->thread = probe->fd < 0 ? 0 : thread;
        probe->is_shell = -1;
        known = probe->fd >= 0 && read_text(probe->fd, &statm);
    }
    if (!known)
        return STAGE_UNKNOWN;
    if (statm.text[0] == '0')
        return STAGE_EXITING;
    return number_after_spaces(statm.text, STATM_TEXT - 1) == 0 ? STAGE_EXECUTING : STAGE_RUNNING;
}

static uint64_t stat_field(const struct proc_text *stat, int field)
{
    return number_after_spaces(strrchr(stat->text, ')'), field - STAT_NAME);
}

/* Ended threads are detected by their page faults, which still count in the total of the process. */
static bool had_other_threads(pid_t thread, const struct proc_text *stat)
{
    char name[32];
    struct proc_text own;
    snprintf(name, sizeof(name), "task/%d/stat", thread);
    return stat_field(stat, STAT_THREADS) > 1 || !read_and_close(open_proc(thread, name), &own) ||
           stat_field(&own, STAT_MINOR_FAULTS) != stat_field(stat, STAT_MINOR_FAULTS);
}

/* Classifies a thread that a signal has ended, but whose exit code reads as 0. Either we may not see the
 * code, or another thread has called exit(0), which ends the other threads by SIGKILL. */
static enum ending ending_without_code(pid_t thread, const struct proc_text *stat)
{
    struct proc_text status;
    if (!read_and_close(open_proc(thread, "status"), &status))
        return ENDING_KILLED;
    /* A signal that is sent to the whole process and kills it immediately stays in the pending set. */
    const uint64_t fatal =
        labelled_number(&status, "\nShdPnd:", 16) & pending_signals(&status) & ~harmless_signals(&status);
    if ((fatal & ~SIGNAL_BIT(SIGPIPE)) || (stat_field(stat, STAT_FLAGS) & PF_DUMPCORE))
        return ENDING_KILLED;
    if (had_other_threads(thread, stat))
        return ENDING_SUCCESS;
    /* SIGPIPE leaves no trace. Neither does a signal that the program raised itself, or that was blocked when
     * it came, as signals are while a shell forks. A shell is known here by its handler for SIGCHLD. */
    const uint64_t caught = labelled_number(&status, "\nSigCgt:", 16);
    const bool survives_sigpipe = (caught | labelled_number(&status, "\nSigIgn:", 16)) & SIGNAL_BIT(SIGPIPE);
    return survives_sigpipe || (caught & SIGNAL_BIT(SIGCHLD)) ? ENDING_KILLED : ENDING_UNKNOWN_SIGNAL;
}

enum ending process_ending(struct process_probe *probe, pid_t thread)
{
    struct proc_text stat;
    pthread_mutex_lock(&probe->mutex);
    const enum stage stage = stage_locked(probe, thread);
    pthread_mutex_unlock(&probe->mutex);
    if (stage != STAGE_EXITING || !read_and_close(open_proc(thread, "stat"), &stat))
        return ENDING_NONE;
    const bool signaled = stat_field(&stat, STAT_FLAGS) & PF_SIGNALED;
    int code = (int)stat_field(&stat, STAT_EXIT_CODE);
    if (signaled && code == 0 && become_owner_of(thread)) {
        struct proc_text shown;
        if (read_and_close(open_proc(thread, "stat"), &shown))
            code = (int)stat_field(&shown, STAT_EXIT_CODE);
        become_self();
    }
    if (code == 0)
        return signaled ? ending_without_code(thread, &stat) : ENDING_SUCCESS;
    return WIFSIGNALED(code) && WTERMSIG(code) != SIGPIPE ? ENDING_KILLED : ENDING_FAILURE;
}

static bool has_name_of_shell(pid_t thread)
{
    char path[64];
    char program[PATH_MAX];
    snprintf(path, sizeof(path), "/proc/%d/exe", thread);
    const ssize_t len = readlink(path, program, sizeof(program) - 1);
    program[len > 0 ? len : 0] = '\0';
    return len <= 0 || strstr(basename(program), "sh") || strstr(basename(program), "busybox");
}

bool process_is_shell(struct process_probe *probe, pid_t thread)
{
    pthread_mutex_lock(&probe->mutex);
    if ((probe->thread != thread || probe->is_shell < 0) && stage_locked(probe, thread) == STAGE_RUNNING)
        probe->is_shell = has_name_of_shell(thread);
    const bool is_shell = probe->is_shell > 0;
    pthread_mutex_unlock(&probe->mutex);
    return is_shell;
}

static enum holding search_descriptors_locked(struct process_probe *probe, uint64_t inode, int limit)
{
    char path[64];
    snprintf(path, sizeof(path), "/proc/%d/fd", probe->thread);
    if (probe->descriptors)
        rewinddir(probe->descriptors);
    else if (!(probe->descriptors = opendir(path)))
        return errno == ENOENT ? HOLDING_NO : HOLDING_UNKNOWN;
    for (const struct dirent *entry; (entry = readdir(probe->descriptors));) {
        if (entry->d_name[0] == '.')
            continue;
        if (strtol(entry->d_name, NULL, 10) >= limit)
            break;
        /* The flag keeps the kernel from asking the file's filesystem, which may be ours. */
        struct statx file;
        const bool seen = statx(dirfd(probe->descriptors), entry->d_name, AT_STATX_DONT_SYNC, 0, &file) == 0;
        if (seen && file.stx_ino == inode)
            return HOLDING_YES;
        if (!seen && errno == EACCES)
            return HOLDING_UNKNOWN;
    }
    return HOLDING_NO;
}

enum holding process_holds(struct process_probe *probe, pid_t thread, uint64_t inode, int limit)
{
    pthread_mutex_lock(&probe->mutex);
    enum holding holding = stage_locked(probe, thread) == STAGE_RUNNING
                               ? search_descriptors_locked(probe, inode, limit)
                               : HOLDING_NO;
    if (holding == HOLDING_UNKNOWN && become_owner_of(thread)) {
        holding = search_descriptors_locked(probe, inode, limit);
        become_self();
    }
    pthread_mutex_unlock(&probe->mutex);
    return holding;
}

bool process_is_told_to_stop(pid_t thread, bool closing)
{
    struct proc_text status;
    if (!read_and_close(open_proc(thread, "status"), &status))
        return thread != 0;
    uint64_t stopping = ~harmless_signals(&status) | SIGNAL_BIT(SIGINT);
    if (!closing)
        stopping |= SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGQUIT);
    return (pending_signals(&status) & stopping) != 0;
}
