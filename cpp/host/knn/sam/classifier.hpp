#pragma once

#include <memory>

#include "harcore/knn/config.hpp"
#include "host/stage.hpp"

namespace harcore::host {

/// SAM-kNN (Losing, Hammer and Wersing, 2016), which only the host runs. It starts empty.
std::unique_ptr<Stage> make_sam(KnnConfig config, const Context& context);

}  // namespace harcore::host
