#pragma once

#include "harcore/numeric/isa/plain_spans.hpp"
#include "harcore/signal/count_stream.hpp"
#include "simd/isa/target.hpp"
#include "simd/kernels/integers.hpp"
#include "simd/kernels/transpose.hpp"

namespace harcore::simd::HARCORE_TARGET {

/// As plain::SpanKernels, with the vectors along the span. They read up to cpu::kSpanSlack values
/// past its end, and mask them.
struct VectorSpans : plain::SpanKernels {
  static void totals(const int16_t* x, size_t count, uint64_t* out) {
    I32 sums{};
    WideSum squares;
    for (size_t i = 0; i < count; i += kHalves) {
      const I32 own = halves_at(x + i, count - i);
      sums = dot_pairs(sums, own, splat<I32>(kOnes));
      squares.add(own, own);
    }
    out[0] = static_cast<uint64_t>(int64_t{reduce<int32_t, Sum>(sums)});
    out[1] = squares.total(count);
  }

  static void products(const int16_t* a, const int16_t* b, size_t count, uint64_t* out) {
    WideSum sum;
    for (size_t i = 0; i < count; i += kHalves)
      sum.add(halves_at(a + i, count - i), load<I32>(b + i));
    *out = sum.total(count);
  }

  static void lagged_products(const int16_t* a, const int16_t* b, size_t count, uint64_t* out) {
    WideSum sums[3];
    for (size_t i = 0; i < count; i += kHalves) {
      const I32 own = halves_at(a + i, count - i);
      const I32 other = halves_at(b + i, count - i);
      sums[0].add(own, other);
      sums[1].add(load<I32>(a + i - 1), other);
      sums[2].add(own, load<I32>(b + i - 1));
    }
    for (size_t k = 0; k < 3; ++k) out[k] = sums[k].total(count);
  }

  /// In doubles, which hold a sum of 2^7 terms of 2^46 exactly.
  static void shape(const int16_t* x, size_t count, uint64_t* out) {
    constexpr size_t kBlock = 128;
    out[0] = out[1] = out[2] = 0;
    for (size_t i = 0; i < count;) {
      F64 sums[3] = {};
      for (const size_t end = Min{}(i + kBlock, count); i < end; i += kHalves) {
        // Even places and then odd ones.
        const I32 own = halves_at(x + i, count - i);
        const I32 earlier = halves_at(x + i - 1, count - i);
        const I32 values[2][2] = {{low_half(own), own >> 16}, {low_half(earlier), earlier >> 16}};
#pragma GCC unroll 4
        for (size_t k = 0; k < 4; ++k) {
          const F64 value = doubles_of(values[0][k / 2], k % 2);
          const F64 before = doubles_of(values[1][k / 2], k % 2);
          const F64 slope = value - before;
          sums[0] += value * value * value;
          sums[1] += slope * slope;
          sums[2] += value * before * slope;
        }
      }
      for (size_t k = 0; k < 3; ++k) out[k] += whole_total(sums[k]);
    }
  }

  static Extremes<int32_t> extremes(const int16_t* x, size_t count) {
    if (count < kHalves) return plain::SpanKernels::extremes(x, count);
    auto lowest = load<I16>(x + count - kHalves);
    I16 highest = lowest;
    for (size_t i = 0; i + kHalves < count; i += kHalves) {
      lowest = Min{}(lowest, load<I16>(x + i));
      highest = Max{}(highest, load<I16>(x + i));
    }
    const auto low = as<I32>(lowest);
    const auto high = as<I32>(highest);
    return {static_cast<int16_t>(reduce<int32_t, Min>(Min{}(low_half(low), low >> 16))),
            static_cast<int16_t>(reduce<int32_t, Max>(Max{}(low_half(high), high >> 16)))};
  }

  /// An octave's sum is within 2^51, so doubles hold it exactly.
  static void octaves(const int16_t* x, size_t count, uint32_t levels, int32_t* work,
                      uint64_t* out) {
    if (levels < 2) return;
    out[1] = next_octave(count / 2, work, [=](size_t i) {
      return dot_pairs(I32{}, load<I32>(x + (2 * i)), splat<I32>(kOnes));
    });
    for (uint32_t k = 2; k < levels; ++k) {
      out[k] = next_octave(count >> k, work, [=](size_t i) {
        const auto first = load<U32>(work + (2 * i));
        const auto second = load<U32>(work + (2 * i) + kLanes);
        return as<I32>(picked<0, 2>(first, second) + picked<1, 2>(first, second));
      });
    }
  }

 private:
  static constexpr size_t kHalves = 2 * size_t{kLanes};

  /// Sums of two products, each of which fits an unsigned word once it is raised by a bias.
  struct WideSum {
    static constexpr int32_t kBias = INT32_MAX;

    U64 lanes{};

    void add(I32 a, I32 b) {
      const auto pairs = as<U64>(dot_pairs(splat<I32>(kBias), a, b));
      lanes += (pairs & UINT32_MAX) + (pairs >> 32);
    }

    [[nodiscard]] uint64_t total(size_t count) const {
      return folded<uint64_t>(lanes) - ((count + kHalves - 1) / kHalves * kLanes * kBias);
    }
  };

  /// Ones in the first `count` 16-bit places.
  static I32 mask_of(size_t count) {
    static constexpr int64_t kOnesThenZeros[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
    return load<I32>(reinterpret_cast<const char*>(kOnesThenZeros + 8) -
                     (2 * Min{}(count, kHalves)));
  }

  static I32 halves_at(const int16_t* x, size_t count) { return load<I32>(x) & mask_of(count); }

  template <class T, class V>
  static T folded(V lanes) {
    if constexpr (sizeof(V) == 2 * sizeof(T)) {
      return lanes[0] + lanes[1];
    } else {
      Vector<T, sizeof(V) / sizeof(T) / 2> halves[2];
      store(lanes, halves);
      return folded<T>(halves[0] + halves[1]);
    }
  }

  static uint64_t whole_total(F64 lanes) {
    return static_cast<uint64_t>(static_cast<int64_t>(folded<double>(lanes)));
  }

  /// `totals_at(i)` gives a vector of the `count` totals, which are written for the next level.
  template <class TotalsAt>
  static uint64_t next_octave(size_t count, int32_t* out, const TotalsAt& totals_at) {
    F64 sum{};
    I32 before{};
    for (size_t i = 0; i < count; i += kLanes) {
      const I32 totals = totals_at(i) & mask_of(2 * (count - i));
      store(totals, out + i);
      if (i == 0) before = splat<I32>(totals[0]);
      const I32 gaps = (totals - picked<kLanes - 1, 1>(before, totals)) & mask_of(2 * (count - i));
      sum +=
          (doubles_of(gaps, 0) * doubles_of(gaps, 0)) + (doubles_of(gaps, 1) * doubles_of(gaps, 1));
      before = totals;
    }
    return whole_total(sum);
  }
};

/// As ScalarSpread, a square of samples and channels at a time.
HARCORE_KERNEL_INLINE void spread(const Input& input, const float* samples, size_t count,
                                  int16_t* out, size_t stride) {
  if (count < kLanes) {
    ScalarSpread{}(input, samples, count, out, stride);
    return;
  }
  const size_t channels = input.channels;
  const float* const gains = input.counts_per_unit;
  for (size_t first = 0; first < channels; first += kLanes) {
    const auto width = static_cast<uint32_t>(Min{}(channels - first, size_t{kLanes}));
    for (size_t done = 0; done < count; done += kLanes) {
      const size_t at = Min{}(done, count - kLanes);
      const float* sample = samples + (at * channels) + first;
      F32 held[kLanes];
#pragma GCC unroll 16
      for (uint32_t i = 0; i < kLanes; ++i, sample += channels)
        held[i] = width < kLanes ? load_first(sample, width) : load<F32>(sample);
      transpose(held);
#pragma GCC unroll 16
      for (uint32_t c = 0; c < kLanes; ++c) {
        if (c == width) break;
        const I32 counts = __builtin_convertvector(rounded_counts(held[c] * gains[first + c]), I32);
        store_halves(counts, out + ((first + c) * stride) + at);
      }
    }
  }
}

}  // namespace harcore::simd::HARCORE_TARGET
