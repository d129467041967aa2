#include "engine/base/system/error_log.h"

#include <pthread.h>
#include <stdlib.h>

#include "engine/base/system/env.h"
#include "engine/base/text/number.h"

#define LINES_KEPT 100

struct error_log {
    void (*echo)(const char *line);

    pthread_mutex_t mutex; /* Guards the fields below. */
    struct buffer lines[LINES_KEPT];
    size_t oldest;
};

struct error_log *error_log_new(void (*echo)(const char *line))
{
    struct error_log *log = calloc(1, sizeof *log);
    if (log) {
        log->echo = echo;
        pthread_mutex_init(&log->mutex, NULL);
    }
    return log;
}

void error_log_free(struct error_log *log)
{
    if (!log)
        return;
    for (size_t i = 0; i < LINES_KEPT; i++)
        buffer_free(&log->lines[i]);
    pthread_mutex_destroy(&log->mutex);
    free(log);
}

/* Appends the text with its control bytes escaped, so that a path cannot forge a log line or control a
 * terminal. Backslashes are left alone, since names and messages are escaped already. */
static void add_on_one_line(struct buffer *line, const char *text)
{
    for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
        if (*at < 0x20 || *at == 0x7F)
            buffer_printf(line, "\\x%02X", *at);
        else
            buffer_add_byte(line, *at);
    }
}

void error_log_add(struct error_log *log, const char *subject, const char *message)
{
    if (!log)
        return;
    struct buffer line = {0};
    format_timestamp(&line, posix_env.now_ms(&posix_env));
    buffer_add_byte(&line, ' ');
    add_on_one_line(&line, subject);
    buffer_add_text(&line, ": ");
    add_on_one_line(&line, message);
    const char *text = buffer_text(&line);
    if (line.failed) {
        buffer_free(&line);
        return;
    }
    if (log->echo)
        log->echo(text);

    pthread_mutex_lock(&log->mutex);
    buffer_free(&log->lines[log->oldest]);
    log->lines[log->oldest] = line;
    log->oldest = (log->oldest + 1) % LINES_KEPT;
    pthread_mutex_unlock(&log->mutex);
}

void error_log_read(struct error_log *log, struct buffer *out)
{
    pthread_mutex_lock(&log->mutex);
    for (size_t i = 0; i < LINES_KEPT; i++) {
        const struct buffer *line = &log->lines[(log->oldest + i) % LINES_KEPT];
        if (line->len > 0) {
            buffer_add(out, buffer_slice(line));
            buffer_add_byte(out, '\n');
        }
    }
    pthread_mutex_unlock(&log->mutex);
}
