// As much of an Arduino core as the examples use. core.cpp plays the board.
#pragma once

#include <stddef.h>
#include <stdint.h>

// These break any header that has a function of the same name.
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define abs(x) ((x) > 0 ? (x) : -(x))
#define round(x) ((x) >= 0 ? (long)((x) + 0.5) : (long)((x) - 0.5))
#define constrain(x, low, high) ((x) < (low) ? (low) : ((x) > (high) ? (high) : (x)))

enum { LOW = 0, HIGH = 1, INPUT_PULLUP = 2 };

void setup();
void loop();
void pinMode(int pin, int mode);
int digitalRead(int pin);
unsigned long micros();

struct SerialPort {
  void begin(long /*baud*/) {}
  explicit operator bool() const { return true; }
  void print(const char* text);
  void print(long number);
  void print(int number) { print(static_cast<long>(number)); }
  void print(unsigned long number) { print(static_cast<long>(number)); }
  template <class T>
  void println(T value) {
    print(value);
    print("\n");
  }
};

extern SerialPort Serial;
