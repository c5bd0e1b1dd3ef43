#pragma once

#include "simd/isa/target.hpp"
#include "simd/kernels.hpp"

namespace harcore::simd::HARCORE_TARGET {

/// The scores of `Queries` queries for `Blocks` blocks, small enough to stay in registers.
template <Metric M, size_t Queries, size_t Blocks>
struct ScoreTile {
  static_assert(kStripeBlocks % Blocks == 0);

  const int32_t* block[Blocks];
  I32 sums[Queries][Blocks];

  /// A tile that runs past the end repeats the last block.
  HARCORE_KERNEL_INLINE void begin(const int32_t* blocks, size_t words, size_t first,
                                   size_t count) {
#pragma GCC unroll 8
    for (size_t b = 0; b < Blocks; ++b) {
      block[b] = blocks + (Min{}(first + b, count - 1) * (words + 1) * kLanes);
#pragma GCC unroll 8
      for (size_t q = 0; q < Queries; ++q) sums[q][b] = load<I32>(block[b]);
    }
  }

  HARCORE_KERNEL_INLINE void add_step(const int32_t* queries, size_t words, size_t word) {
#pragma GCC unroll 8
    for (size_t q = 0; q < Queries; ++q) {
      I32 query[kWordsPerStep];
      for (size_t i = 0; i < kWordsPerStep; ++i) {
        query[i] = splat<I32>(queries[(q * words) + word + i]);
      }
#pragma GCC unroll 8
      for (size_t b = 0; b < Blocks; ++b) {
        I32 codes[kWordsPerStep];
        for (size_t i = 0; i < kWordsPerStep; ++i) {
          codes[i] = load<I32>(block[b] + ((1 + word + i) * kLanes));
        }
        sums[q][b] = M == Metric::kEuclidean ? dot(sums[q][b], query, codes)
                                             : absolute_differences(sums[q][b], query, codes);
      }
    }
  }

  HARCORE_KERNEL_INLINE void write(size_t first, int32_t* rows, int32_t* minima,
                                   size_t stride) const {
#pragma GCC unroll 8
    for (size_t q = 0; q < Queries; ++q) {
      int32_t* least_of_column = minima + (q * stride) + (first / kStripeBlocks * kLanes);
      I32 least = sums[q][0];
#pragma GCC unroll 8
      for (size_t b = 0; b < Blocks; ++b) {
        store(sums[q][b], rows + (q * stride) + ((first + b) * kLanes));
        if (b > 0) least = Min{}(least, sums[q][b]);
      }
      store(first % kStripeBlocks == 0 ? least : Min{}(least, load<I32>(least_of_column)),
            least_of_column);
    }
  }
};

template <Metric M, size_t Queries, size_t Blocks>
void score_tiles(size_t words, const int32_t* blocks, const int32_t* queries, const Scores* out) {
  const size_t block_count = out->block_count;
  int32_t* const rows = out->rows;
  int32_t* const minima = out->minima;
  const size_t stride = Queries > 1 ? static_cast<size_t>(out[1].rows - rows) : 0;
  for (size_t first = 0; first < block_count; first += Blocks) {
    ScoreTile<M, Queries, Blocks> tile;
    tile.begin(blocks, words, first, block_count);
    size_t word = 0;
    do {
      if constexpr (Queries > 1) {
        // The next tile, in the order of memory.
        for (size_t i = 0; i < Blocks; ++i)
          __builtin_prefetch(blocks +
                             ((((first + Blocks) * (words + 1)) + (word * Blocks) + i) * kLanes));
      }
      tile.add_step(queries, words, word);
      word += kWordsPerStep;
    } while (word < words);
    tile.write(first, rows, minima, stride);
  }
  for (size_t q = 0; q < Queries; ++q) {
    for (size_t b = block_count; b % kStripeBlocks != 0; ++b) {
      store(splat<I32>(kNoScore), rows + (q * stride) + (b * kLanes));
    }
  }
}

/// One query's scores for one block, in four independent sums.
template <Metric M>
HARCORE_KERNEL_INLINE I32 score_block(size_t words, const int32_t* block, const int32_t* query) {
  constexpr size_t kSums = 4;
  ScoreTile<M, 1, 1> parts[kSums] = {};
  for (auto& part : parts) part.block[0] = block;
  size_t word = 0;
  for (; word + (kSums * kWordsPerStep) <= words; word += kSums * kWordsPerStep) {
#pragma GCC unroll 4
    for (size_t i = 0; i < kSums; ++i) parts[i].add_step(query, words, word + (i * kWordsPerStep));
  }
  for (; word < words; word += kWordsPerStep) parts[0].add_step(query, words, word);
  auto total = load<I32>(block);
  for (const auto& part : parts) total += part.sums[0][0];
  return total;
}

/// A lone query's scores for blocks beyond the first cache. A tile reads eight short runs of memory
/// at once, which defeats the prefetcher, so this takes one block at a time.
template <Metric M>
void score_in_order(size_t words, const int32_t* block, const int32_t* query, const Scores& out) {
  const size_t block_count = out.block_count;
  int32_t* const rows = out.rows;
  for (size_t first = 0; first < block_count; first += kStripeBlocks) {
    auto least = splat<I32>(kNoScore);
    for (size_t b = first; b < first + kStripeBlocks; ++b) {
      auto total = splat<I32>(kNoScore);
      if (b < block_count) {
        total = score_block<M>(words, block, query);
        block += (words + 1) * kLanes;
      }
      store(total, rows + (b * kLanes));
      least = Min{}(least, total);
    }
    store(least, out.minima + (first / kStripeBlocks * kLanes));
  }
}

template <Metric M>
void score_queries(size_t words, const int32_t* blocks, const int32_t* queries, size_t count,
                   const Scores* out) {
  size_t q = 0;
  for (; q + kQueryTile <= count; q += kQueryTile) {
    score_tiles<M, kQueryTile, kBlockTile>(words, blocks, queries + (q * words), out + q);
  }
  constexpr size_t kFirstCacheBytes = 48 * size_t{1024};
  // With narrower vectors the tile was measured to be as quick.
  const bool streams =
      kLanes == 16 && words >= 12 && out->block_count * words * sizeof(I32) > kFirstCacheBytes;
  for (; q < count; ++q) {
    if (streams) {
      score_in_order<M>(words, blocks, queries + (q * words), out[q]);
    } else {
      // A whole stripe at once, for enough independent sums to hide the latency.
      score_tiles<M, 1, kStripeBlocks>(words, blocks, queries + (q * words), out + q);
    }
  }
}

inline void score(const Grid& grid, const int32_t* blocks, const int32_t* queries,
                  uint32_t query_count, const Scores* scores) {
  const auto run = grid.metric == Metric::kEuclidean ? score_queries<Metric::kEuclidean>
                                                     : score_queries<Metric::kManhattan>;
  run(grid.words, blocks, queries, query_count, scores);
}

}  // namespace harcore::simd::HARCORE_TARGET
