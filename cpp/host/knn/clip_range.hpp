#pragma once

#include "harcore/knn/store.hpp"

namespace harcore::host {

/// Finds a range for each feature, all of one width, that holds the bulk of the stored rows. Writes
/// their centres, and returns the width.
///
/// Glitches and heavy tails are left outside, so that they cannot coarsen a grid laid over it.
double fit_clip_range(const Store<float>& store, float* centre);

}  // namespace harcore::host
