#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/pipeline/stage.hpp"

namespace harcore {

/// How some windows look under one placement.
struct Survey {
  /// Classes past these share a count, which can only make a search more wary.
  static constexpr uint32_t kCounts = 16;

  int64_t novelty;     ///< Their sum.
  uint32_t commonest;  ///< How many have the commonest label.
  uint32_t counts[kCounts];

  void add(int32_t own_novelty, Label label) {
    novelty += own_novelty;
    commonest = larger(commonest, ++counts[label % kCounts]);
  }
};

/// Which axes of each device are reversed from how it was worn in training.
struct Placement {
  static constexpr uint32_t kAxes = 3;
  static constexpr uint32_t kWays = 1U << kAxes;
  /// Another placement must make the average window this much less novel: about 10%.
  static constexpr uint32_t kLeastGain = 9455;
  /// One activity, turned, often looks a little more like itself or another than it did. So it must
  /// gain this much, 1.5 times, and several as much of it as is the commonest one's share.
  static constexpr uint32_t kGainOfOneActivity = 38336;

  uint8_t* reversed;  ///< A bit for each axis of each device.
  uint32_t devices;
  uint32_t enough_windows;  ///< Fewer must gain as much in all as this many would.

  [[nodiscard]] uint32_t sign_count() const { return kAxes * devices; }
  [[nodiscard]] int8_t sign(uint32_t axis) const {
    return ((uint32_t{reversed[axis / kAxes]} >> (axis % kAxes)) & 1) != 0 ? -1 : 1;
  }

  /// Takes `sign_count` of them. Returns false, and changes nothing, unless each is 1 or -1.
  bool set(const int8_t* signs) const {
    for (uint32_t axis = 0; axis < sign_count(); ++axis) {
      if (signs[axis] != 1 && signs[axis] != -1) return false;
    }
    for (uint32_t device = 0; device < devices; ++device, signs += kAxes) {
      reversed[device] = static_cast<uint8_t>((signs[0] < 0 ? 1 : 0) + (signs[1] < 0 ? 2 : 0) +
                                              (signs[2] < 0 ? 4 : 0));
    }
    return true;
  }

  /// Reverses the axes under which some windows are least novel, unless they gain little or would
  /// still be unfamiliar. `survey()` looks at them under the placement as it then stands.
  ///
  /// Trying every way for every device at once would take 8^devices runs. Instead each step tries
  /// each device alone, and changes the one that gains most.
  template <class Look>
  void search(size_t windows, int32_t most_familiar, const Look& survey) const {
    const auto count = static_cast<int64_t>(windows);
    int64_t present = survey().novelty;
    size_t commonest = 0;
    for (uint32_t step = 0; step + 1 < 2 * devices; ++step) {
      int64_t least = present;
      uint8_t* changed = nullptr;
      uint32_t change = 0;
      for (uint8_t* own = reversed; own != reversed + devices; ++own) {
        const uint8_t kept = *own;
        for (uint32_t way = 1; way < kWays; ++way) {
          *own = static_cast<uint8_t>(kept ^ way);
          const Survey& tried = survey();
          if (tried.novelty >= least) continue;
          least = tried.novelty;
          commonest = tried.commonest;
          changed = own;
          change = way;
        }
        *own = kept;
      }
      if (changed == nullptr) break;
      // The upper bits remember the way back.
      *changed = static_cast<uint8_t>(*changed ^ change ^ (change << kAxes));
      present = least;
    }
    const auto share = static_cast<uint32_t>(256 * commonest / larger<size_t>(windows, 1));
    const int64_t least_gain = larger(kLeastGain, kGainOfOneActivity * share / 256) *
                               larger<int64_t>(count, enough_windows);
    // What one device's change gains shows only once the others are right.
    for (uint8_t* own = reversed; own != reversed + devices; ++own) {
      const uint8_t found = *own;
      if (found < kWays) continue;
      *own = as_before(found);
      const int64_t without = survey().novelty;
      if (without - present > least_gain) *own = found;
      if (*own != found) present = without;
    }
    const bool familiar = present <= count * most_familiar;
    for (uint8_t* own = reversed; own != reversed + devices; ++own) {
      *own = familiar ? static_cast<uint8_t>(*own % kWays) : as_before(*own);
    }
  }

 private:
  static uint8_t as_before(uint32_t own) {
    return static_cast<uint8_t>((own ^ (own >> kAxes)) % kWays);
  }
};

/// Gives the samples the signs that they would have had if each device were worn as in training.
class PlacementStage : public Stage {
 public:
  static constexpr Role kRole = Role::kSignal;
  static constexpr SectionSet kConstants = set_of(Section::kPlacement);
  static constexpr SectionSet kLearned = set_of(Section::kPlacementState);

  static bool is_in(const Sections& sections) { return sections.has(Section::kPlacement); }

  template <class Image>
  [[gnu::cold]] bool read(const Image& sections, Shape& shape) {
    auto reader = sections.reader(Section::kPlacement);
    shape.channels = channels_ = reader.word_in(1, kMaxChannels);
    placement_.devices = reader.word_in(1, channels_);
    placement_.enough_windows = reader.word();
    rules_ = reader.template array<Rule>(channels_);
    for (uint32_t c = 0; !reader.failed() && c < channels_; ++c) {
      reader.require(rules_[c].device < placement_.devices && rules_[c].axes < Placement::kWays);
    }
    return reader.complete();
  }

  /// A host changes more samples at once, so that their windows are measured together.
  void set_block(uint32_t samples) { block_ = samples; }

  void attach(Arena& arena) {
    changed_ = arena.take<float>(size_t{block_} * channels_);
    placement_.reversed = arena.take<uint8_t>(placement_.devices);
  }

  template <class Sample, class Next>
  void run(const Chunk<Sample>& chunk, const Next& next) {
    uint32_t any = 0;
    for (uint32_t device = 0; device < placement_.devices; ++device) {
      any |= placement_.reversed[device];
    }
    constexpr size_t kRoomPerValue = sizeof(float);
    Chunk<Sample> part = chunk;
    for (size_t done = 0; done < chunk.count; done += part.count) {
      if (any != 0) {
        part.count = smaller<size_t>(chunk.count - done, block_ * (kRoomPerValue / sizeof(Sample)));
        part.samples = changed(chunk.samples + (done * channels_), part.count);
      }
      next(part);
    }
  }

  [[nodiscard]] const Placement* placement() const { return &placement_; }

  void save(Section section, Writer& out) const {
    if (section != Section::kPlacementState) return;
    out.padded_array<uint8_t>(placement_.reversed, placement_.devices);
  }

  [[nodiscard]] size_t most_saved(Section /*section*/) const {
    return (size_t{placement_.devices} + 3) / 4 * 4;
  }

  /// Without the section, every device is worn as in training.
  [[nodiscard, gnu::cold]] bool restore(const Sections& sections, uint32_t /*classes*/,
                                        bool apply) const {
    Reader reader(sections[Section::kPlacementState]);
    const bool is_saved = sections.has(Section::kPlacementState);
    const auto* saved = reader.array<uint8_t>(is_saved ? placement_.devices : 0);
    for (uint32_t device = 0; !reader.failed() && device < placement_.devices; ++device) {
      const uint8_t own = is_saved ? saved[device] : 0;
      reader.require(own < Placement::kWays);
      if (apply) placement_.reversed[device] = own;
    }
    return reader.complete();
  }

 private:
  /// A channel's sign is the product of those of some axes of its device: an accelerometer's own
  /// axis, the other two for a gyroscope or magnetometer, and none for any other channel.
  struct Rule {
    uint16_t device;
    uint16_t axes;
  };

  static float negated(float sample) { return -sample; }
  static int16_t negated(int16_t count) {
    return static_cast<int16_t>(count == INT16_MIN ? INT16_MAX : -count);
  }

  template <class Sample>
  [[gnu::noinline]] const Sample* changed(const Sample* samples, size_t count) const {
    constexpr uint32_t kHaveOddBits = 0x96;
    auto* const out = static_cast<Sample*>(changed_);
    for (size_t c = 0; c < channels_; ++c) {
      const bool negates =
          ((kHaveOddBits >> (uint32_t{placement_.reversed[rules_[c].device]} & rules_[c].axes)) &
           1) != 0;
      for (size_t i = c; i < count * channels_; i += channels_) {
        out[i] = negates ? negated(samples[i]) : samples[i];
      }
    }
    return out;
  }

  Placement placement_{};
  const Rule* rules_ = nullptr;
  void* changed_ = nullptr;
  uint32_t channels_ = 0;
  uint32_t block_ = 2;  ///< In samples of floats.
};

}  // namespace harcore
