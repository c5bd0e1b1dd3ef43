#pragma once

// Names the fastest integer primitives for this processor `harcore::isa`.

#ifdef __ARM_NEON
#include "harcore/numeric/isa/neon.hpp"
namespace harcore {
namespace isa = neon;
}
#elif defined(__ARM_FEATURE_SIMD32)
#include "harcore/numeric/isa/dsp.hpp"
namespace harcore {
namespace isa = dsp;
}
#else
#include "harcore/numeric/isa/plain.hpp"
namespace harcore {
namespace isa = plain;
}
#endif
