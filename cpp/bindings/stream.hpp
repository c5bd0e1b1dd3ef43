#pragma once

#include "bindings/teaching.hpp"

namespace harcore::bindings {

/// Adds the calls that take samples.
void bind_stream(ModelClass& bound);

}  // namespace harcore::bindings
