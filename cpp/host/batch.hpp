#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace harcore::host {

/// How a long call runs.
struct Batch {
  unsigned jobs = 1;
  /// Called between slices of the work, with no lock held. It may throw to stop the call.
  std::function<void()> poll = [] {};
};

/// The items of one call, which workers take `grain` at a time until their slice of time is over.
class WorkQueue {
 public:
  WorkQueue(size_t count, size_t grain) : count_(count), grain_(std::max<size_t>(grain, 1)) {}

  struct Range {
    size_t begin;
    size_t end;
  };

  /// Calls `work(range)` at least once if any item is left, and until the slice ends.
  template <class Work>
  void each(const Work& work) {
    do {
      const size_t begin = next_.fetch_add(grain_, std::memory_order_relaxed);
      if (begin >= count_) return;
      work(Range{begin, std::min(begin + grain_, count_)});
    } while (!finished() && Clock::now() < deadline_);
  }

  /// Runs `worker()` on up to `jobs` threads for one slice. A worker calls `each`.
  template <class Worker>
  void run_slice(unsigned jobs, const Worker& worker) {
    if (count_ > grain_) deadline_ = Clock::now() + kSlice;
    // Starting a thread takes about as long as a grain.
    const size_t threads = std::min<size_t>(jobs, (count_ - next_) / (2 * grain_));
    if (threads > 1) {
      run_threads(threads, worker);
    } else {
      worker();
    }
  }

  [[nodiscard]] bool finished() const { return next_ >= count_; }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kSlice{100};

  void run_threads(size_t count, const std::function<void()>& worker) {
    std::mutex mutex;
    std::exception_ptr failure;
    const auto guarded = [&] {
      try {
        worker();
      } catch (...) {
        const std::scoped_lock lock(mutex);
        failure = std::current_exception();
        next_ = count_;
      }
    };
    std::vector<std::thread> threads;
    threads.reserve(count - 1);
    try {
      while (threads.size() + 1 < count) threads.emplace_back(guarded);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
      // Out of threads: those that started share the work.
    }
    guarded();
    for (std::thread& thread : threads) thread.join();
    if (failure) std::rethrow_exception(failure);
  }

  size_t count_;
  size_t grain_;
  std::atomic<size_t> next_{0};
  Clock::time_point deadline_;
};

/// Calls `slice(queue)` until all `count` items are done, polling in between.
template <class Slice>
void run_in_slices(const Batch& batch, size_t count, size_t grain, const Slice& slice) {
  WorkQueue queue(count, grain);
  while (!queue.finished()) {
    slice(queue);
    if (!queue.finished()) batch.poll();
  }
}

}  // namespace harcore::host
