/* A budget is the memory limit of one store, set by the option memory=. Imports, scans and open files borrow
 * from it for their buffers, and the store's cache shrinks by that amount. A borrower that is refused must
 * spill to a file or go on with less. The budget only counts bytes: borrowers allocate them as usual. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "engine/base/compiler.h"

#define DEFAULT_MEMORY_BYTES (256 * MIB)

/* Any thread may use a budget. */
struct budget {
    size_t total_bytes;
    size_t lendable_bytes; /* The limit for all loans. The rest is for memstores and a minimal cache. */
    atomic_size_t lent_bytes;
    atomic_size_t loan_count; /* Counts the loans that hold any bytes. */

    /* This optional function is called after a loan has grown, so that the store can shrink its cache. */
    void (*make_room)(void *context);
    void *context;
};

/* A loan is the memory that one borrower holds. Start it as `{.budget = store_budget(store)}`, and end it
 * with loan_end. One thread at a time may use a loan. A loan without a budget is never refused.
 *
 * Each call below takes the new size of the whole loan, not a difference. A loan can always shrink. A change
 * costs a few atomic operations, so resize a loan once per buffer and not once per row. */
struct loan {
    struct budget *budget;
    size_t bytes;
};

/* A `total_bytes` of 0 means the default. A budget needs no cleanup. */
void budget_init(struct budget *budget, size_t total_bytes);

/* Returns false, and changes nothing, if the budget cannot spare that much. */
MUST_CHECK bool loan_try(struct loan *loan, size_t bytes);

/* Records memory that is already allocated, or without which the borrower cannot work. It may overdraw the
 * budget, so the borrower should then ask loan_should_shrink. */
void loan_force(struct loan *loan, size_t bytes);

/* Returns the size that the loan would have if all borrowers got the same. */
size_t loan_fair_share(const struct loan *loan);

/* Returns true if the budget is overdrawn and this loan holds at least half of its fair share. The borrower
 * should then spill to a file or free memory. */
bool loan_should_shrink(const struct loan *loan);

static inline void loan_end(struct loan *loan)
{
    loan_force(loan, 0);
}
