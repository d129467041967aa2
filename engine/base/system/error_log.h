/* Keeps the last hundred errors of requests and background work, which `.errors` and the status page show.
 * Any thread may use the log. */
#pragma once

#include "engine/base/buffer.h"

struct error_log;

/* `echo`, unless NULL, also gets each line as it is added, on the thread that adds it. */
struct error_log *error_log_new(void (*echo)(const char *line));
void error_log_free(struct error_log *log);

/* Adds "TIME SUBJECT: MESSAGE" as one line. The subject is a path or a job. If `log` is NULL, it does
 * nothing. */
void error_log_add(struct error_log *log, const char *subject, const char *message);

/* Adds the lines to `out`, newest last. */
void error_log_read(struct error_log *log, struct buffer *out);
