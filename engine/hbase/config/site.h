/* An hbase-site.xml. */
#pragma once

#include "engine/model/schema.h"

/* Adds its properties to `out`, by Hadoop's rules. Of two with one name the later wins, unless the earlier is
 * final. xi:include reads another file. In a value, ${NAME} stands for another property, for one of Java's
 * user.name and user.home, or as ${env.NAME} for a variable of the environment. */
MUST_CHECK int site_read(const char *path, const char *user, struct settings *out, struct arena *arena,
                         struct error *err);

/* Without white space at either end. */
struct slice site_trim(struct slice text);
