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

template <Metric M>
void score_queries(size_t words, const int32_t* blocks, const int32_t* queries, size_t count,
                   const Scores* out) {
  size_t q = 0;
  for (; q + kQueryTile <= count; q += kQueryTile) {
    score_tiles<M, kQueryTile, kBlockTile>(words, blocks, queries + (q * words), out + q);
  }
  // A lone query takes a whole stripe, for enough independent sums to hide the latency.
  for (; q < count; ++q) {
    score_tiles<M, 1, kStripeBlocks>(words, blocks, queries + (q * words), out + q);
  }
}

inline void score(const Grid& grid, const int32_t* blocks, const int32_t* queries,
                  uint32_t query_count, const Scores* scores) {
  const auto run = grid.metric == Metric::kEuclidean ? score_queries<Metric::kEuclidean>
                                                     : score_queries<Metric::kManhattan>;
  run(grid.words, blocks, queries, query_count, scores);
}

}  // namespace harcore::simd::HARCORE_TARGET
