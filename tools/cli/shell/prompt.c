/* Runs the shell at a terminal. It times each command, and Ctrl-C cancels one. */
#include <locale.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "engine/base/clock.h"
#include "engine/command/handlers/commands.h"
#include "tools/cli/cli.h"
#include "tools/cli/shell/shell.h"

static volatile sig_atomic_t interrupted;

static void note_interrupt(int signal_number UNUSED)
{
    interrupted = 1;
}

static unsigned terminal_columns(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

static double seconds_now(void)
{
    return (double)steady_ns() / 1e9;
}

/* Each command opens .ctl anew. Closing it ends a cancelled scan, and a mount that was restarted is found
 * again. */
static void run_command(struct editor *editor, const char *directory, struct slice command, int flags)
{
    struct control control = {.terminal_columns = terminal_columns(), .interrupted = &interrupted};
    double start = seconds_now();
    if (control_open(&control, directory) != STATUS_OK)
        return;
    int status = control_send(&control, command);
    if (status == STATUS_OK && (flags & COMMAND_ASKS) && control.asked) {
        struct buffer answer = {0};
        const bool answered = editor_read(editor, "", &answer);
        start = seconds_now();
        status = answered ? control_send(&control, buffer_slice(&answer)) : STATUS_FAILED;
        buffer_free(&answer);
    }
    control_close(&control);
    clearerr(stdout);
    if (interrupted)
        printf("\n%s after %.4f seconds\n", status == STATUS_OK ? "Finished" : "Cancelled",
               seconds_now() - start);
    else if (flags < 0 || !(flags & COMMAND_EXITS))
        printf("Took %.4f seconds\n", seconds_now() - start);
}

/* Reads lines until they make a command. Returns false at the end of input, or after Ctrl-C. */
static bool read_command(struct editor *editor, struct buffer *command, int *flags, int *exit_status)
{
    struct parser parser = {0};
    bool whole = false;
    *flags = 0;
    for (size_t seen = 0; !whole && editor_read(editor, seen == 0 ? "cellfs> " : "cellfs* ", command);) {
        struct slice rest = slice_tail(buffer_slice(command), seen);
        seen = command->len;
        while (*flags >= 0 && rest.len > 0) {
            struct slice line;
            slice_cut(rest, '\n', &line, &rest);
            *flags |= shell_preview_line(&parser, line, exit_status);
        }
        whole = !parser.open;
    }
    parser_free(&parser);
    return whole && !command->failed;
}

static int run_commands(struct editor *editor, const char *directory)
{
    struct buffer command = {0};
    int exit_status = STATUS_OK;
    for (bool going_on = true; going_on; buffer_clear(&command)) {
        int flags;
        interrupted = 0;
        exit_status = STATUS_OK;
        if (!read_command(editor, &command, &flags, &exit_status)) {
            while (putchar('\n') == EOF && errno == EINTR) /* A second Ctrl-C can interrupt the write. */
                clearerr(stdout);
            going_on = interrupted || command.len > 0;
            continue;
        }
        if (strspn(buffer_text(&command), " \t\n") == command.len)
            continue;
        going_on = flags < 0 || !(flags & COMMAND_EXITS);
        editor_remember(editor, buffer_text(&command));
        if (command.data[command.len - 1] != '\n')
            buffer_add_byte(&command, '\n');
        run_command(editor, directory, buffer_slice(&command), flags);
    }
    buffer_free(&command);
    return exit_status;
}

int prompt_run(const char *directory)
{
    struct control control = {0};
    int status = control_open(&control, directory);
    if (status != STATUS_OK)
        return status;
    control_close(&control);

    (void)setlocale(LC_CTYPE, "");
    /* There is no SA_RESTART, so that the signal ends a wait for the terminal or for the mount. */
    const struct sigaction action = {.sa_handler = note_interrupt};
    sigaction(SIGINT, &action, NULL);
    struct editor *editor = editor_open(directory);
    if (!editor)
        return cli_fail("out of memory");
    printf("cellfs " CELLFS_VERSION " on %s. Type help for the commands, and exit to leave.\n", directory);
    status = run_commands(editor, directory);
    editor_close(editor);
    return status;
}
