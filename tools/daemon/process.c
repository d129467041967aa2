#include "tools/daemon/process.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <syslog.h>
#include <unistd.h>

#include "engine/base/compiler.h"

#define READY_FD (STDERR_FILENO + 1)

static atomic_bool logs_to_syslog;
static int stop_pipe = -1;

void daemon_log(const char *line)
{
    if (logs_to_syslog)
        syslog(LOG_WARNING, "%s", line);
    else
        fprintf(stderr, "cellfs: %s\n", line);
}

static int fail(const char *what, const char *cause)
{
    fprintf(stderr, "cellfs: %s: %s\n", what, cause);
    return EXIT_FAILURE;
}

/* Waits until the child is ready or has ended, and returns an exit status. A child that fails prints its own
 * message. */
static int wait_for_child(pid_t child, int ready_fd)
{
    char byte;
    if (TEMP_FAILURE_RETRY(read(ready_fd, &byte, 1)) == 1)
        return EXIT_SUCCESS;
    int status;
    if (waitpid(child, &status, 0) == child && WIFSIGNALED(status))
        return fail("the daemon ended", strsignal(WTERMSIG(status)));
    return EXIT_FAILURE;
}

static bool fork_daemon(struct daemon_process *process, int *status)
{
    int ends[2];
    const pid_t child = pipe(ends) < 0 ? -1 : fork();
    if (child < 0) {
        *status = fail("cannot start the daemon", strerror(errno));
        return false;
    }
    if (child > 0) {
        close(ends[1]);
        *status = wait_for_child(child, ends[0]);
        close(ends[0]);
        return false;
    }
    /* Close inherited descriptors. One could be a script's lock, or a pipe whose reader waits for its end. */
    dup2(ends[1], READY_FD);
    fcntl(READY_FD, F_SETFD, FD_CLOEXEC);
    closefrom(READY_FD + 1);
    process->ready_fd = READY_FD;
    return true;
}

static void raise_file_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* By default malloc keeps for each thread as much as that thread ever held, which would defeat memory=. With
 * these limits, the 1 MiB buffers of FUSE requests are still reused. */
static void limit_malloc_reserves(void)
{
    mallopt(M_MMAP_THRESHOLD, 3 * MIB / 2);
    mallopt(M_TRIM_THRESHOLD, 3 * MIB);
    mallopt(M_ARENA_MAX, 8);
}

static void on_stop_signal(int number UNUSED)
{
    const int saved_errno = errno;
    UNUSED const ssize_t written = write(stop_pipe, "", 1);
    errno = saved_errno;
}

bool daemon_process_begin(struct daemon_process *process, bool foreground, int *status)
{
    process->ready_fd = -1;
    if (!foreground && !fork_daemon(process, status))
        return false;
    raise_file_limit();
    limit_malloc_reserves();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0) {
        *status = fail("cannot watch for signals", strerror(errno));
        return false;
    }
    process->stop_fd = ends[0];
    stop_pipe = ends[1];
    return true;
}

void daemon_process_catch_signals(void)
{
    const struct sigaction action = {.sa_handler = on_stop_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) /* Under nohup the signal stays ignored. */
        sigaction(SIGHUP, &action, NULL);
}

/* Tells systemd that the daemon is ready, by the protocol of sd_notify(3). */
static void notify_systemd(void)
{
    const char *path = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!path || strlen(path) >= sizeof(address.sun_path))
        return;
    memcpy(address.sun_path, path, strlen(path));
    if (path[0] == '@')
        address.sun_path[0] = '\0';
    const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return;
    char message[64];
    const int len = snprintf(message, sizeof(message), "READY=1\nMAINPID=%d\n", getpid());
    sendto(fd, message, (size_t)len, MSG_DONTWAIT, (const struct sockaddr *)&address,
           (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path)));
    close(fd);
}

static void leave_terminal(void)
{
    setsid();
    openlog("cellfs", LOG_PID, LOG_DAEMON);
    logs_to_syslog = true;
    const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; null >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    if (null >= 0)
        close(null);
}

void daemon_process_ready(struct daemon_process *process)
{
    if (chdir("/") < 0)
        daemon_log("cannot leave the working directory");
    /* Only a foreground daemon notifies systemd. In the background, NOTIFY_SOCKET belongs to whichever
     * service ran the command. */
    if (process->ready_fd < 0) {
        notify_systemd();
        return;
    }
    leave_terminal();
    if (write(process->ready_fd, "", 1) < 0)
        daemon_log("the command that started the daemon is gone");
    close(process->ready_fd);
    process->ready_fd = -1;
}
