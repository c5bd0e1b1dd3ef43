#pragma once

#include <pthread.h>

#include <atomic>
#include <mutex>
#include <new>
#include <shared_mutex>
#include <stdexcept>

namespace harcore::host {

/// A shared mutex that never makes a forked child wait for a thread that only its parent has.
///
/// The child's first use frees it of the parent's readers. If a writer held it, the model may be
/// half changed, so every use in the child throws std::runtime_error.
class ModelMutex {
 public:
  ModelMutex() {
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] {
      new (&recovering_) std::mutex;
      ++forks_;
    });
  }

  void lock() {
    usable().lock();
    is_writing_.store(true, std::memory_order_release);
  }
  bool try_lock() {
    if (!usable().try_lock()) return false;
    is_writing_.store(true, std::memory_order_release);
    return true;
  }
  void unlock() {
    is_writing_.store(false, std::memory_order_release);
    mutex_.unlock();
  }
  void lock_shared() { usable().lock_shared(); }
  void unlock_shared() { mutex_.unlock_shared(); }

 private:
  std::shared_mutex& usable() {
    if (forks_seen_.load(std::memory_order_acquire) != forks_) recover();
    return mutex_;
  }

  void recover() {
    const std::scoped_lock alone(recovering_);
    if (forks_seen_ == forks_) return;
    if (is_writing_) {
      throw std::runtime_error(
          "This process was forked while another thread was changing the model. Pass the model to "
          "the worker as an argument of its task, or start it with "
          "multiprocessing.get_context(\"spawn\").");
    }
    new (&mutex_) std::shared_mutex;
    forks_seen_ = forks_;
  }

  /// Changes only in a new child, which has one thread.
  static inline unsigned forks_ = 0;
  static inline std::mutex recovering_;
  std::atomic<unsigned> forks_seen_{forks_};
  std::atomic<bool> is_writing_{false};
  std::shared_mutex mutex_;
};

}  // namespace harcore::host
