#pragma once

#include <stdint.h>

namespace harcore {

/// Keeps sums of 8-bit products within 2^30, and float32 distances within 0.1% of the truth.
inline constexpr uint32_t kMaxFeatures = 16384;
inline constexpr uint32_t kMaxCapacity = 1U << 24;
/// Capacity times features. Keeps a full store within an image's 32-bit offsets.
inline constexpr uint32_t kMaxStoredValues = 1000000000;
/// Keeps the difference of two stored values within 16 bits.
inline constexpr uint32_t kMaxStoredInteger = 16383;
inline constexpr uint32_t kMaxNeighbours = 4096;
/// Windows that a guarded kNN keeps for `learn_last`.
inline constexpr uint32_t kMaxHistory = 65536;
inline constexpr uint32_t kMaxTables = 256;
inline constexpr uint32_t kMaxProjections = 64;
inline constexpr uint32_t kMaxClasses = 65535;
inline constexpr uint32_t kMaxTrees = 16384;
/// Keeps a split's feature and two branches within 64 bits.
inline constexpr uint32_t kMaxSplits = (1U << 24) - 65537;
inline constexpr uint32_t kMaxChannels = 1024;
inline constexpr uint32_t kMaxWindow = 65536;
/// Keeps the sums of integer features within their words.
inline constexpr uint32_t kMaxIntegerWindow = 16384;
inline constexpr uint32_t kMaxSlots = 64;
inline constexpr uint32_t kMaxSteps = 65536;
inline constexpr uint32_t kMaxStep = 1U << 30;
/// Keeps a window's sum of squared deviations finite: 65536 * (2e15)^2 < 3.4e38.
inline constexpr float kMaxSampleMagnitude = 1e15F;

}  // namespace harcore
