#include <algorithm>
#include <memory>
#include <vector>

#include "bindings/arrays.hpp"
#include "bindings/bindings.hpp"
#include "host/model.hpp"

// Results cross as int64 arrays with a column for each field of the core's struct.

namespace harcore::bindings {
namespace {

using host::Model;

Array<int64_t> event_rows(const std::vector<Event>& events) {
  auto rows = new_array<int64_t>(events.size(), 5);
  int64_t* out = rows.mutable_data();
  for (const Event& event : events) {
    const int64_t row[] = {event.label, event.stream, event.start, event.end,
                           event.mean_confidence()};
    out = std::copy(std::begin(row), std::end(row), out);
  }
  return rows;
}

/// Gives each row's costs, and its novelty and motion.
py::tuple assess(const Model& model, py::handle X, unsigned jobs) {
  const host::Rows rows = require_rows(X, model.shape().features);
  const uint32_t classes = model.classes();
  auto costs = new_array<Cost>(rows.count, classes);
  auto assessments = new_array<int32_t>(rows.count, 2);
  const host::Assessed out{costs.mutable_data(),
                           reinterpret_cast<Assessment*>(assessments.mutable_data()), rows.count,
                           classes, nullptr};
  run_batch(jobs, [&](const host::Batch& batch) {
    model.decider().assess(model.classifier(), rows, out, batch);
  });
  return py::make_tuple(costs, assessments);
}

/// Views what `assess` gave, with each window's recording.
host::Assessed assessed(Array<Cost>& costs, Array<int32_t>& assessments,
                        const Array<int64_t>& recordings) {
  const py::ssize_t count = recordings.size();
  if (costs.ndim() != 2 || costs.shape(0) != count || assessments.size() != 2 * count ||
      costs.shape(1) < 1 || costs.shape(1) > kUnknown) {
    throw py::value_error("expected what assess gave");
  }
  return {costs.mutable_data(), reinterpret_cast<Assessment*>(assessments.mutable_data()),
          static_cast<size_t>(count), static_cast<uint32_t>(costs.shape(1)), recordings.data()};
}

/// Gives the decisions and the events.
py::tuple decide(const Model& model, Array<Cost> costs, Array<int32_t> assessments,
                 const Array<int64_t>& recordings, bool offline) {
  const host::Assessed windows = assessed(costs, assessments, recordings);
  std::vector<Decision> decisions(windows.count);
  std::vector<Event> events;
  run_batch(1, [&](const host::Batch& /*batch*/) {
    events = model.decider().decide(windows, offline, decisions.data());
  });
  return py::make_tuple(decision_rows(decisions), event_rows(events));
}

// Training tries out the next two under several settings.

Array<Cost> smooth(Array<Cost> costs, Array<int32_t> assessments, const Array<int64_t>& recordings,
                   const Array<Cost>& priors, Cost change, bool offline) {
  const host::Assessed windows = assessed(costs, assessments, recordings);
  auto totals = new_array<Cost>(windows.count, windows.classes);
  host::smooth(windows, priors.data(), static_cast<uint32_t>(priors.size()), change, offline,
               totals.mutable_data());
  return totals;
}

Array<int32_t> average_novelty(Array<Cost> costs, Array<int32_t> assessments,
                               const Array<int64_t>& recordings, int32_t rate) {
  const host::Assessed windows = assessed(costs, assessments, recordings);
  auto averages = new_array<int32_t>(windows.count);
  host::average_novelty(windows, rate, false, averages.mutable_data());
  return averages;
}

}  // namespace

py::object decision_rows(const std::vector<Decision>& decisions) {
  auto rows = new_array<int64_t>(decisions.size(), 3);
  int64_t* out = rows.mutable_data();
  for (const Decision& decision : decisions) {
    out[0] = index_of(decision.label);
    out[1] = decision.confidence;
    out[2] = decision.novelty;
    out += 3;
  }
  return std::move(rows);
}

void bind_decision(py::module_& module) {
  module.def("assess", assess);
  module.def("decide", decide);
  module.def("smooth", smooth);
  module.def("average_novelty", average_novelty);
  module.def("latest_decision", [](Model& model) {
    const auto lock = lock_holding_gil(model.mutex());
    return decision_rows({model.latest()});
  });
  module.def("pop_events", [](Model& model) {
    const auto lock = lock_holding_gil(model.mutex());
    return event_rows(model.decider().pop_events());
  });
  module.attr("UNKNOWN") = kUnknown;
  module.attr("LOG2_BITS") = kLog2Bits;
  module.attr("LARGEST_COST") = kLargestCost;
  module.attr("LARGEST_NOVELTY") = DecisionRules::kLargestNovelty;
  module.attr("REJECTS_NOTHING") = DecisionRules::kRejectsNothing;
  module.attr("LEVEL_BITS") = ClassSpread::kLevelBits;
  module.attr("UNIT_GAIN") = ClassSpread::kUnitGain;
  module.attr("MOST_EVENT_WINDOWS") = Event::kMostWindows;
}

}  // namespace harcore::bindings
