#include "engine/lsm/file/qualifiers.h"

void qualifier_set_add(struct qualifier_set *set, struct slice qualifier)
{
    if (set->incomplete)
        return;
    size_t slot = key_hash(qualifier) % COUNT_OF(set->slots);
    for (; set->slots[slot] != 0; slot = (slot + 1) % COUNT_OF(set->slots)) {
        struct reader known = reader_of(slice_tail(buffer_slice(&set->strings), set->slots[slot] - 1U));
        if (slice_equal(read_string(&known), qualifier))
            return;
    }
    set->incomplete = set->count == QUALIFIER_SET_MAX ||
                      set->strings.len + VARINT_BYTES_MAX + qualifier.len > QUALIFIER_SET_BYTES;
    if (set->incomplete)
        return;
    set->slots[slot] = (uint16_t)(set->strings.len + 1);
    set->count++;
    add_string(&set->strings, qualifier);
    set->incomplete = set->strings.failed;
}

void qualifier_set_add_strings(struct qualifier_set *set, struct slice strings)
{
    for (struct reader in = reader_of(strings); reader_left(&in) > 0 && !set->incomplete;) {
        qualifier_set_add(set, read_string(&in));
        set->incomplete |= in.overrun;
    }
}
