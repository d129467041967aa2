/* An hbase-site.xml. */
#pragma once

#include "engine/model/schema.h"

/* Adds its properties to `site`. Of two with one name the later wins, as in Hadoop. */
MUST_CHECK int site_read(const char *path, struct settings *site, struct arena *arena, struct error *err);

/* Without white space at either end. */
struct slice site_trim(struct slice text);
