/* Reads an hbase-site.xml. */
#pragma once

#include "engine/model/schema.h"

/* Adds the file's properties to `out`, by Hadoop's rules. Of two properties with one name the later wins,
 * unless the earlier is final. xi:include reads another file. In a value, ${NAME} stands for another property
 * or for Java's user.name or user.home, and ${env.NAME} stands for an environment variable. */
MUST_CHECK int site_read(const char *path, const char *user, struct settings *out, struct arena *arena,
                         struct error *err);

/* Returns the text without white space at either end. */
struct slice site_trim(struct slice text);
