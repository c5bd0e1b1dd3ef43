#pragma once

#include <memory>

#include "bindings/bindings.hpp"
#include "host/model.hpp"

namespace harcore::bindings {

using ModelClass = py::class_<host::Model, std::shared_ptr<host::Model>>;

/// Adds the calls that teach a model, and exchange what it has learned with a device.
void bind_teaching(ModelClass& bound);

}  // namespace harcore::bindings
