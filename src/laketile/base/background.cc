#include <arrow/util/thread_pool.h>

#include "laketile/base/arrow_status_internal.h"
#include "laketile/base/background_internal.h"

namespace laketile {

Background::Background(int most_threads)
    : pool_(Unwrap(arrow::internal::ThreadPool::Make(most_threads))) {}

void Background::Start(std::function<void()> task) { Check(pool_->Spawn(std::move(task))); }

}  // namespace laketile
