#include "engine/base/system/budget.h"

#include "engine/base/clock.h"

void budget_init(struct budget *budget, size_t total_bytes)
{
    if (total_bytes == 0)
        total_bytes = DEFAULT_MEMORY_BYTES;
    *budget = (struct budget){.total_bytes = total_bytes,
                              .lendable_bytes = total_bytes / 8 * 3,
                              .mutex = PTHREAD_MUTEX_INITIALIZER,
                              .repaid = PTHREAD_COND_INITIALIZER};
}

/* Finishes a change that `lent_bytes` already shows. */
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
    if (bytes < before && atomic_load(&budget->waiter_count) > 0) {
        pthread_mutex_lock(&budget->mutex);
        pthread_cond_broadcast(&budget->repaid);
        pthread_mutex_unlock(&budget->mutex);
    }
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

int loan_await(struct loan *loan, size_t bytes, int64_t wait_ms, struct call *call)
{
    if (loan_try(loan, bytes))
        return 1;
    struct budget *budget = loan->budget;
    if (bytes > budget->lendable_bytes)
        return 0;
    const int64_t deadline = steady_ms() + wait_ms;
    int rc;
    pthread_mutex_lock(&budget->mutex);
    atomic_fetch_add(&budget->waiter_count, 1);
    while ((rc = try_to_lend(budget, bytes - loan->bytes)) == 0 && steady_ms() < deadline &&
           (rc = call_may_wait(call)) == 0)
        condition_wait_ms(&budget->repaid, &budget->mutex, MIN(wait_ms, CANCEL_POLL_MS));
    atomic_fetch_sub(&budget->waiter_count, 1);
    pthread_mutex_unlock(&budget->mutex);
    if (rc > 0)
        record_change(loan, bytes);
    return rc;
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
    return budget &&
           (atomic_load(&budget->lent_bytes) > budget->lendable_bytes ||
            atomic_load(&budget->waiter_count) > 0) &&
           loan->bytes >= loan_fair_share(loan) / 2;
}
