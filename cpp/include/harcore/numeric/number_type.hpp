#pragma once

#include <stdint.h>

namespace harcore {

/// What a classifier's rows and parameters are made of. The numbers are part of the model format.
enum class NumberType : uint8_t { kFloat32 = 0, kInt16 = 1, kInt8 = 2 };

template <class T>
inline constexpr bool kIsFloat = sizeof(T) == sizeof(float);

template <class T>
inline constexpr NumberType kNumberTypeOf = NumberType::kFloat32;
template <>
inline constexpr NumberType kNumberTypeOf<int16_t> = NumberType::kInt16;
template <>
inline constexpr NumberType kNumberTypeOf<int8_t> = NumberType::kInt8;

/// Picks `IfFloat` for float rows and `IfInteger` for int16 and int8 ones.
template <bool Float, class IfFloat, class IfInteger>
struct Pick {
  using Type = IfFloat;
};

template <class IfFloat, class IfInteger>
struct Pick<false, IfFloat, IfInteger> {
  using Type = IfInteger;
};

template <class T, class IfFloat, class IfInteger>
using ByNumberType = typename Pick<kIsFloat<T>, IfFloat, IfInteger>::Type;

/// Calls `use` with a zero of the type that `type` names.
template <class Use>
auto with_number_type(NumberType type, const Use& use) {
  if (type == NumberType::kInt16) return use(int16_t{0});
  if (type == NumberType::kInt8) return use(int8_t{0});
  return use(0.0F);
}

}  // namespace harcore
