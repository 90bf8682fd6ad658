// Runs work on the context's own pool, so that its limit on threads holds.

#include "shim.h"

#include "mlir/CAPI/IR.h"
#include "llvm/Support/ThreadPool.h"

void spirvaneRunOnThreads(MlirContext context, size_t limit,
                          void (*work)(const void *), const void *data) {
  size_t count = std::min<size_t>(limit, unwrap(context)->getNumThreads());
  if (count < 2)
    return work(data);
  llvm::ThreadPoolTaskGroup group(unwrap(context)->getThreadPool());
  for (size_t started = 1; started < count; ++started)
    group.async([=] { work(data); });
  work(data);
  group.wait();
}
