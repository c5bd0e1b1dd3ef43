// Runs a sketch, and writes what it prints to the file "output".

#include "../files.h"
#include "Arduino.h"

SerialPort Serial;

namespace {
char printed[2048];
size_t used = 0;
}  // namespace

void SerialPort::print(const char* text) {
  while (*text != 0 && used < sizeof printed) printed[used++] = *text++;
}

void SerialPort::print(long number) {
  if (number >= 10) print(number / 10);
  const char digit[2] = {static_cast<char>('0' + (number % 10)), 0};
  print(digit);
}

// The example's start-up code calls this in place of the self-test.
extern "C" int run_sketch() {
  setup();
  loop();
  return transfer("output", 1, printed, used) == used ? 0 : 1;
}
