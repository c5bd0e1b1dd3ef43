#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/features/moments.hpp"
#include "harcore/knn/config.hpp"
#include "harcore/numeric/floats.hpp"

// The table of vector kernels, which kernels.cpp fills once for each instruction set.
//
// That file is compiled with instructions that the CPU may lack, and the linker keeps one copy of
// an inline function. So kernels use the core's types and constants, but never its functions.

namespace harcore::simd {

inline constexpr uint32_t kMaxLanes = 16;
inline constexpr uint32_t kMaxQueryTile = 8;

/// Maps a row to integer codes: (value - centre) * inverse_step, clipped and rounded.
struct Grid {
  const float* centre;  ///< Followed by zeros, to a multiple of kMaxLanes.
  float inverse_step;
  uint32_t features;
  uint32_t words;  ///< 32-bit words that the codes of a row take.
  Metric metric;
};

/// In grid steps, and squared if the metric is Euclidean.
struct Encoding {
  float error;   ///< From the clipped row to its codes.
  int32_t norm;  ///< From the centre to its codes; Euclidean only.
};

/// The score of a lane that holds no row. Real scores are smaller.
inline constexpr int32_t kNoScore = 1 << 30;

/// Rows form stripes of this many blocks. The rows in one lane of a stripe are a column. Its rows
/// are looked at only if their least score is low enough.
inline constexpr uint32_t kStripeBlocks = 8;

/// The most rows that one call scores, and the most that one call selects.
inline constexpr uint32_t kMaxScored = 8192;
inline constexpr uint32_t kMaxSelected = 512;

/// One query's scores for a run of blocks, padded to whole stripes. Several queries' arrays lie at
/// equal strides.
struct Scores {
  int32_t* rows;
  int32_t* minima;  ///< The least score in each column.
  uint32_t block_count;
  uint32_t first;  ///< The first row's slot.
};

inline constexpr uint32_t kScanRows = 8;

/// A query in each lane, and what was found of a few rows.
struct Scan {
  const float* columns;     ///< A vector for each feature.
  float bounds[kMaxLanes];  ///< Negative for a lane with no query.
  float estimates[kScanRows][kMaxLanes];
  uint32_t within[kScanRows];  ///< A bit for each lane whose estimate is within its bound.
};

/// Queries that are searched for together: a multiple of every set's lanes and query tile.
inline constexpr uint32_t kGroupQueries = 48;
inline constexpr uint32_t kMaxShortlistRows = 1024;
inline constexpr uint32_t kMaxShortlistK = 15;
inline constexpr uint32_t kShortlistPadding = 8;
/// No packed row's codes are farther than this from the centre.
inline constexpr float kPackedRadius = 20000;

/// Each row is half its squared norm and then Grid::words pairs of 16-bit codes. kShortlistPadding
/// more rows follow, with kNoScore and zeros.
struct PackedRows {
  const int32_t* words;
  uint32_t count;
};

/// For each query of a group, the k rows that seem nearest, in order. The flags are not zero where
/// these are certainly the nearest, and where their order is certain as well.
struct Shortlist {
  uint32_t slots[kMaxShortlistK][kGroupQueries];
  int32_t members_certain[kGroupQueries];
  int32_t order_certain[kGroupQueries];
};

struct Rescaling {
  const float* centre;
  const float* centre_low;  ///< May be null.
  const float* scale;
  uint32_t width;
  float limit;
  bool rounds;
};

/// A block has an output in each lane: a vector of starting values, then `depth` vectors of terms.
template <class T>
struct LaneMatrix {
  const T* blocks;
  uint32_t block_count;
  uint32_t depth;
};

template <class T>
using Multiply = void (*)(const LaneMatrix<T>& matrix, const T* rows, size_t stride, uint32_t count,
                          T* out);

/// A float32 score, summed in any order, is within (features + 2) * kScoreRounding of the sum of
/// its terms' magnitudes. Two such sums lose less than kScoreUnderflow more.
inline constexpr float kScoreRounding = 1.01F * 0x1p-24F;
inline constexpr float kScoreUnderflow = 1e-33F;

/// Support vectors in blocks, each of one class.
struct GaussianSums {
  const int32_t* norms;
  const float* coefficients;  ///< For each block, a vector for each other class.
  const uint32_t* class_blocks;
  uint32_t block_count;
  uint32_t classes;
  float gamma;
};

struct TreeNode {
  float threshold;
  uint32_t feature;
  uint32_t branches[2];  ///< As the core's Branch: left, then right.
};

/// Rows on their way down trees: where each is, and its row's offset in floats. Walks of one
/// row need no offsets.
struct Walks {
  uint32_t* branches;
  uint32_t* offsets;
};

struct FeatureKernels;

struct Kernels {
  const char* name;
  const FeatureKernels* features;
  uint32_t lanes;           ///< Rows in a block.
  uint32_t words_per_step;  ///< Grid::words is a multiple of this.
  uint32_t query_tile;      ///< Queries that `score` takes at once at its best.
  float levels;             ///< An 8-bit code is a whole number from -levels to levels.

  /// False if any value is NaN or of greater magnitude than `bound`.
  bool (*floats_within)(const float* values, size_t count, float bound);
  bool (*doubles_within)(const double* values, size_t count, double bound);

  /// As ScalarMoments, for contiguous samples. `upcoming` is a window to fetch meanwhile.
  /// `scratch` has 4 * (kPhases * channels + kMaxLanes) floats.
  void (*moments)(const float* samples, uint32_t size, uint32_t channels, const float* pivot,
                  const float* upcoming, float* scratch, const Moments& out);

  /// A block is one vector of score offsets and then `words` vectors of codes, a row to a lane.
  Encoding (*encode_row)(const Grid& grid, const float* row, int32_t* lane);
  /// Writes `words` words, and may write up to kMaxLanes / 4 more.
  Encoding (*encode_query)(const Grid& grid, const float* query, int32_t* codes);

  /// Scores every row of the blocks for each query. With D the distance between their codes, a
  /// Manhattan score is D, and a Euclidean one is at most (D^2 - the query's norm) / 2.
  void (*score)(const Grid& grid, const int32_t* blocks, const int32_t* queries,
                uint32_t query_count, const Scores* scores);

  /// A score that at least k rows do not exceed, and few more than k; or else kNoScore or above.
  int32_t (*kth_score)(const Scores& scores, uint32_t k);

  /// Lists the rows with above < score <= limit and returns how many, or gives up and returns more
  /// than kMaxSelected. `slots` has room for kMaxSelected + kStripeBlocks.
  uint32_t (*select)(const Scores& scores, int32_t above, int32_t limit, uint32_t* slots);

  /// Lists the indices of the values whose bits are at most `bound`, and returns how many. With an
  /// infinite bound it may leave out any but the k least. Both arrays have kMaxLanes spare.
  uint32_t (*list_least)(const float* values, uint32_t count, uint32_t k, uint32_t bound,
                         uint32_t* indices);

  /// Float32 distances from the query to the listed rows, summed in no particular order. Writes
  /// them four at a time.
  void (*estimate)(const Grid& grid, const float* query, const float* rows, const uint32_t* slots,
                   uint32_t count, float* estimates);

  /// Estimates kScanRows rows at a time until any is within a bound, and gives the first of those
  /// rows; or else `end` or more. Rows past the end repeat the last.
  uint32_t (*scan)(const Grid& grid, const float* rows, uint32_t row, uint32_t end, Scan& scan);

  /// Writes the numbers below `count` in nearly the order of their estimates, or in their own order
  /// if there are too many to be worth it. `estimates` may be read to the end of a whole vector.
  void (*order)(const float* estimates, uint32_t count, uint16_t* order);

  /// Writes codes within 32767, and up to kMaxLanes words past them. Returns their squared norm,
  /// modulo 2^32.
  int32_t (*pack_row)(const Grid& grid, const float* row, int32_t* packed);
  /// There must be more than k rows. `scratch` has (words + kMaxLanes) * kGroupQueries words.
  void (*shortlist)(const Grid& grid, const PackedRows& rows, const float* queries, uint32_t count,
                    uint32_t k, int32_t* scratch, Shortlist& out);

  /// As Affine, for float32 rows with no selection or imputing.
  void (*rescale)(const Rescaling& rescaling, const float* rows, uint32_t count, float* out);

  /// For each row, `stride` values apart, writes a result for every lane of the matrix: as the
  /// core's `dot`, as its `squared_distance`, and as `dot` on pairs of 16-bit codes, modulo 2^32.
  Multiply<float> multiply;
  Multiply<float> squared_distances;
  Multiply<int32_t> multiply_pairs;

  /// As `multiply`, but quicker, and rounded as the instruction set likes.
  Multiply<float> multiply_fused;
  /// Each column's largest magnitude.
  void (*largest_magnitudes)(const float* rows, uint32_t count, uint32_t width, float* out);
  /// The first row from `row` with a result that is NaN or of less magnitude than its bound.
  uint32_t (*next_near_zero)(const float* sums, uint32_t row, uint32_t count, uint32_t width,
                             const float* bounds);

  /// Whole numbers within 32767, as 16 bits each, with rows `words` apart. May write kMaxLanes
  /// words past them.
  void (*narrow)(const float* rows, uint32_t count, uint32_t features, uint32_t words,
                 int32_t* out);

  /// For each row of `width` <= 64 results from `multiply`, a bit for each that is above zero.
  void (*positive_floats)(const float* sums, uint32_t count, uint32_t width, uint64_t* masks);
  void (*positive_integers)(const int32_t* sums, uint32_t count, uint32_t width, uint64_t* masks);

  /// For each row of results from `multiply`, the first of the highest.
  void (*highest_floats)(const float* sums, uint32_t count, uint32_t width, uint16_t* labels);
  void (*highest_integers)(const int32_t* sums, uint32_t count, uint32_t width, uint16_t* labels);
  /// Fused products of up to kGroupQueries rows with 1 + `outputs` rows of weights, which are
  /// padded with zeros to `stride`. The first's products are of magnitudes. Each writes
  /// kGroupQueries results, eight at a time. The vectors run along the rows, so no lane is wasted.
  void (*multiply_along)(const float* weights, size_t stride, uint32_t outputs, const float* rows,
                         uint32_t count, uint32_t features, float* out);

  /// From a row's products with the support vectors, and its squared norm, writes for each class
  /// its sums against the others, and up to 7 floats more. `kernels` has a float for each product.
  void (*gaussian_sums)(const GaussianSums& sums, const int32_t* products, int32_t norm,
                        float* kernels, float* out);

  /// Adds each of `count` kernels, times its row of coefficients, to the columns' sums, in order.
  /// The coefficients and the sums have kMaxLanes spare.
  void (*add_weighted)(const float* kernels, const float* coefficients, size_t count,
                       size_t columns, double* sums);
  /// As `negative_exp2_fixed`, whose results a float holds.
  void (*fixed_exponentials)(const uint32_t* exponents, size_t count, float* out);

  /// Takes walks to their leaves, in any order. Both lists have kMaxLanes spare.
  void (*walk)(const TreeNode* nodes, const float* rows, Walks walking, uint32_t count,
               Walks ended);

  /// Takes kGroupQueries rows through the tree whose `splits` begin at `root`, and writes each
  /// one's leaf as a branch. `columns` has every row's first feature, then their next.
  void (*sweep)(const TreeNode* nodes, uint32_t root, uint32_t splits, const float* columns,
                uint32_t* ends);
};

namespace avx512 {
extern const Kernels kKernels;
}
namespace avx2 {
extern const Kernels kKernels;
}
namespace neon {
extern const Kernels kKernels;
}
namespace portable {
extern const Kernels kKernels;
}

}  // namespace harcore::simd
