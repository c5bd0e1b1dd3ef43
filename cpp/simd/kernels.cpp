// Compiled once for each instruction set, with HARCORE_TARGET as its namespace.

#include "simd/kernels.hpp"

#include "simd/feature_kernels.hpp"
#include "simd/kernels/affine.hpp"
#include "simd/kernels/encode.hpp"
#include "simd/kernels/estimate.hpp"
#include "simd/kernels/gaussian.hpp"
#include "simd/kernels/moments.hpp"
#include "simd/kernels/products.hpp"
#include "simd/kernels/range.hpp"
#include "simd/kernels/score.hpp"
#include "simd/kernels/select.hpp"
#include "simd/kernels/shortlist.hpp"
#include "simd/kernels/signs.hpp"
#include "simd/kernels/walk.hpp"

namespace harcore::simd::HARCORE_TARGET {

const Kernels kKernels = {kName,
                          &kFeatureKernels,
                          kLanes,
                          kWordsPerStep,
                          kQueryTile,
                          kLevels,
                          all_within<float, uint32_t>,
                          all_within<double, uint64_t>,
                          moments,
                          encode_row,
                          encode_query,
                          score,
                          kth_score,
                          select,
                          list_least,
                          estimate,
                          scan,
                          order,
                          pack_row,
                          shortlist,
                          rescale,
                          multiply<Product>,
                          multiply<SquaredDifference>,
                          multiply<PairProduct>,
                          multiply<FusedProduct>,
                          largest_magnitudes,
                          next_near_zero,
                          narrow,
                          positive<F32, float>,
                          positive<I32, int32_t>,
                          highest<F32, float>,
                          highest<I32, int32_t>,
                          multiply_along,
                          gaussian_sums,
                          add_weighted,
                          fixed_exponentials,
                          walk,
                          sweep};

}  // namespace harcore::simd::HARCORE_TARGET
