#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "harcore/format/bytes.hpp"
#include "harcore/label.hpp"
#include "harcore/model/front_sections.hpp"
#include "host/checks.hpp"
#include "simd/kernels.hpp"

namespace harcore::host {

/// Takes each row of features in turn, with the label that covers its window.
class RowSink {
 public:
  RowSink() = default;
  RowSink(const RowSink&) = delete;
  RowSink& operator=(const RowSink&) = delete;
  virtual ~RowSink() = default;
  virtual void take(const Rows& row, Label label) = 0;
};

/// The core's FrontEnd on the host's vectors: it measures the windows of one push in groups.
class SampleStream {
 public:
  SampleStream() = default;
  SampleStream(const SampleStream&) = delete;
  SampleStream& operator=(const SampleStream&) = delete;
  virtual ~SampleStream() = default;

  virtual void push(const float* samples, size_t count, Label label, RowSink& sink) = 0;
  virtual void push(const int16_t* counts, size_t count, Label label, RowSink& sink) = 0;
  virtual void reset() = 0;

  /// The windows that this many more samples will end.
  [[nodiscard]] virtual size_t windows_in(size_t count) const = 0;

  /// False if the state is malformed.
  virtual bool load(Bytes state, uint32_t classes) = 0;
  virtual void save(Writer& out) const = 0;

  [[nodiscard]] virtual size_t core_bytes() const = 0;
  [[nodiscard]] virtual size_t host_bytes() const = 0;
};

/// `stages` must outlive the stream.
std::unique_ptr<SampleStream> make_stream(const simd::Kernels& kernels, const FrontStages& stages);

}  // namespace harcore::host
