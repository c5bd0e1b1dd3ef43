#pragma once

#include <cstdint>

#include "host/checks.hpp"
#include "simd/feature_kernels.hpp"
#include "simd/kernels.hpp"

namespace harcore::host {

/// Writes a row of finite features as the integers that an integer front end would give.
inline void write_steps(const simd::Kernels& kernels, const Rows& row, const float* units,
                        int32_t* out) {
  row.singles != nullptr ? kernels.features->floats_in_steps(row.singles, units, row.width, out)
                         : kernels.features->doubles_in_steps(row.doubles, units, row.width, out);
}

}  // namespace harcore::host
