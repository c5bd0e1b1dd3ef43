#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/format/bytes.hpp"
#include "harcore/pipeline/status.h"

namespace harcore {

/// A model's names and input, read in place. One that is absent or damaged is not `valid`, and
/// has no names.
class Description {
 public:
  [[gnu::cold, gnu::noinline]] explicit Description(Bytes bytes) {
    Reader reader(bytes);
    head_ = reader.array<Head>(1);
    if (head_ != nullptr && head_->takes_counts != 0)
      unit_per_count_ = reader.array<float>(head_->channels);
    text_ = reader.array<char>(0);
    // The last byte ends a string, so that none can run past the section.
    // NOLINTNEXTLINE(*.NullDereference): with no bytes, reading the head has failed
    if (!reader.failed() && bytes.data[bytes.size - 1] == 0)
      end_ = reinterpret_cast<const char*>(bytes.data + bytes.size);
  }

  [[nodiscard]] bool valid() const { return end_ != nullptr; }

  /// These three give null past the last.
  [[nodiscard]] const char* class_name(size_t label) const {
    if (!valid()) return nullptr;
    if (label == HARCORE_UNKNOWN) return string(head_->classes + (2 * size_t{head_->channels}));
    return label < head_->classes ? string(label) : nullptr;
  }
  [[nodiscard]] const char* channel_name(size_t channel) const {
    return valid() && channel < head_->channels ? string(head_->classes + channel) : nullptr;
  }
  [[nodiscard]] const char* unit(size_t channel) const {
    if (channel_name(channel) == nullptr) return nullptr;
    return string(size_t{head_->classes} + head_->channels + channel);
  }

  harcore_status tell(harcore_info& info) const {
    if (!valid()) return HARCORE_UNSUPPORTED;
    info = {head_->classes, head_->features, head_->channels, head_->window,
            head_->step,    head_->rate,     unit_per_count_};
    return HARCORE_OK;
  }

  /// Whether an application that was written for the model `known` can run this one.
  [[nodiscard]] harcore_status can_replace(const Description& known) const {
    if (!valid()) return HARCORE_UNSUPPORTED;
    if (head_->input != known.head_->input || head_->channels != known.head_->channels ||
        !has_rate_of(known) || !has_counts_of(known))
      return HARCORE_OTHER_INPUT;
    for (uint32_t label = 0; label < smaller(head_->classes, known.head_->classes); ++label) {
      const char* own = string(label);
      const char* other = known.string(label);
      if (own == nullptr) return HARCORE_CORRUPT;
      for (; *own == *other && *own != 0; ++own) ++other;
      if (*own != *other) return HARCORE_OTHER_CLASSES;
    }
    return HARCORE_OK;
  }

 private:
  struct Head {
    uint32_t input;  ///< A checksum of the names and units of the channels and features.
    uint32_t classes, features, channels, window, step, takes_counts;
    float rate;
  };

  [[nodiscard, gnu::noinline]] const char* string(size_t index) const {
    const char* at = text_;
    for (; index > 0 && at != end_; ++at) index -= *at == 0 ? 1 : 0;
    return at != end_ ? at : nullptr;
  }

  /// A rate is measured from a log's clock, so two of one sensor differ a little. Positive floats
  /// keep their order as integers, in which 2^16 is a step of 0.4% to 0.8%.
  [[nodiscard]] bool has_rate_of(const Description& known) const {
    uint32_t own = 0;
    uint32_t other = 0;
    __builtin_memcpy(&own, &head_->rate, sizeof own);
    __builtin_memcpy(&other, &known.head_->rate, sizeof other);
    return larger(own, other) - smaller(own, other) <= 1U << 16;
  }

  /// An application whose model takes no counts pushes none.
  [[nodiscard]] bool has_counts_of(const Description& known) const {
    return known.unit_per_count_ == nullptr ||
           (unit_per_count_ != nullptr &&
            __builtin_memcmp(static_cast<const void*>(unit_per_count_),
                             static_cast<const void*>(known.unit_per_count_),
                             head_->channels * sizeof(float)) == 0);
  }

  const Head* head_ = nullptr;
  const float* unit_per_count_ = nullptr;
  const char* text_ = nullptr;
  const char* end_ = nullptr;
};

}  // namespace harcore
