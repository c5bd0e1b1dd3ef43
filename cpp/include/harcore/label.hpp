#pragma once

#include <stdint.h>

namespace harcore {

/// A class by its number. Names live in the image's metadata, which the core never reads.
using Label = uint16_t;

inline constexpr Label kNoLabel = 0xFFFF;
/// What a model with a decision stage gives a window that it rejects, unless a class stands for
/// that.
inline constexpr Label kUnknown = 0xFFFE;

}  // namespace harcore
