#include "engine/base/system/budget.h"

#include <stdint.h>

void budget_init(struct budget *budget, size_t total_bytes)
{
    if (total_bytes == 0)
        total_bytes = DEFAULT_MEMORY_BYTES;
    *budget = (struct budget){.total_bytes = total_bytes, .lendable_bytes = total_bytes / 8 * 3};
}

/* Records the loan's new size. The caller has already updated the budget's `lent_bytes`. */
static void record_change(struct loan *loan, size_t bytes)
{
    struct budget *budget = loan->budget;
    const size_t before = loan->bytes;
    loan->bytes = bytes;
    if (!budget || bytes == before)
        return;
    if (before == 0)
        atomic_fetch_add(&budget->loan_count, 1);
    if (bytes == 0)
        atomic_fetch_sub(&budget->loan_count, 1);
    if (bytes > before && budget->make_room)
        budget->make_room(budget->context);
}

void loan_force(struct loan *loan, size_t bytes)
{
    if (loan->budget)
        atomic_fetch_add(&loan->budget->lent_bytes, bytes - loan->bytes);
    record_change(loan, bytes);
}

static bool try_to_lend(struct budget *budget, size_t more_bytes)
{
    size_t lent = atomic_load(&budget->lent_bytes);
    do {
        if (more_bytes > budget->lendable_bytes - MIN(lent, budget->lendable_bytes))
            return false;
    } while (!atomic_compare_exchange_weak(&budget->lent_bytes, &lent, lent + more_bytes));
    return true;
}

bool loan_try(struct loan *loan, size_t bytes)
{
    if (!loan->budget || bytes <= loan->bytes) {
        loan_force(loan, bytes);
        return true;
    }
    if (!try_to_lend(loan->budget, bytes - loan->bytes))
        return false;
    record_change(loan, bytes);
    return true;
}

size_t loan_fair_share(const struct loan *loan)
{
    const struct budget *budget = loan->budget;
    return budget ? budget->lendable_bytes / (atomic_load(&budget->loan_count) + (loan->bytes == 0))
                  : SIZE_MAX;
}

bool loan_should_shrink(const struct loan *loan)
{
    const struct budget *budget = loan->budget;
    return budget && atomic_load(&budget->lent_bytes) > budget->lendable_bytes &&
           loan->bytes >= loan_fair_share(loan) / 2;
}
