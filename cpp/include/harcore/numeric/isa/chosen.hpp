#pragma once

// Names the fastest integer primitives for this processor `harcore::isa`, and its kernels for a
// window's sums `harcore::SpanKernels`.

#ifdef __ARM_NEON
#include "harcore/numeric/isa/neon.hpp"
namespace harcore {
namespace isa = neon;
}
#elif defined(__ARM_FEATURE_SIMD32) && defined(__OPTIMIZE__) && \
    (defined(__clang__) || __GNUC__ >= 10)
// Its assembly needs more registers than -O0 leaves free, and an older GCC lacks its intrinsics.
#include "harcore/numeric/isa/dsp.hpp"
namespace harcore {
namespace isa = dsp;
}
#elif defined(__ARM_ARCH_6M__) && defined(__OPTIMIZE__)
#include "harcore/numeric/isa/narrow.hpp"
namespace harcore {
namespace isa = narrow;
}
#else
#include "harcore/numeric/isa/plain.hpp"
namespace harcore {
namespace isa = plain;
}
#endif

// Unoptimised code has too few registers for the assembly.
#if defined(__ARM_FEATURE_SIMD32) && !defined(__ARM_NEON) && defined(__OPTIMIZE__)
#include "harcore/numeric/isa/dsp_spans.hpp"
namespace harcore {
using dsp::SpanKernels;
}
#elif defined(__ARM_ARCH_6M__)
#include "harcore/numeric/isa/narrow_spans.hpp"
namespace harcore {
using narrow::SpanKernels;
}
#else
#include "harcore/numeric/isa/plain_spans.hpp"
namespace harcore {
using plain::SpanKernels;
}
#endif
