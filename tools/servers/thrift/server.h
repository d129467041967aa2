/* Serves HBase's Thrift 1 service on the connections of an acceptor. */
#pragma once

#include "tools/servers/common/acceptor.h"

extern const struct protocol thrift_protocol;
