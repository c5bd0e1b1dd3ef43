// Runs a sketch for each reading in the file "readings", on the flash in "flash", and writes what
// it prints to "output".

#include "../files.h"
#include "Arduino.h"
#include "Arduino_BMI270_BMM150.h"
#include "FlashIAP.h"

SerialPort Serial;
Imu IMU;

namespace {

struct Reading {
  float acc[3], gyro[3], is_pressed;
};

constexpr unsigned long kPeriod = 20000;
constexpr uint32_t kSector = 4096;

Reading readings[6000];
size_t now = 0;
alignas(kSector) uint8_t flash[16 * kSector];
char printed[2048];
size_t used = 0;

int give(const float* values, float& x, float& y, float& z) {
  x = values[0];
  y = values[1];
  z = values[2];
  return 1;
}

}  // namespace

void SerialPort::print(const char* text) {
  while (*text != 0 && used < sizeof printed) printed[used++] = *text++;
}

void SerialPort::print(long number) {
  if (number >= 10) print(number / 10);
  const char digit[2] = {static_cast<char>('0' + (number % 10)), 0};
  print(digit);
}

void pinMode(int /*pin*/, int /*mode*/) {}
int digitalRead(int /*pin*/) { return readings[now - 1].is_pressed > 0 ? LOW : HIGH; }
unsigned long micros() { return now * kPeriod; }

int Imu::readAcceleration(float& x, float& y, float& z) {
  return give(readings[now - 1].acc, x, y, z);
}
int Imu::readGyroscope(float& x, float& y, float& z) {
  return give(readings[now - 1].gyro, x, y, z);
}

uint32_t mbed::FlashIAP::get_flash_start() const { return reinterpret_cast<uintptr_t>(flash); }
uint32_t mbed::FlashIAP::get_flash_size() const { return sizeof flash; }

int mbed::FlashIAP::erase(uint32_t address, uint32_t size) {
  for (uint32_t i = 0; i < size; ++i) flash[address - get_flash_start() + i] = 0xFF;
  return (address | size) % kSector == 0 ? 0 : -1;
}

int mbed::FlashIAP::program(const void* bytes, uint32_t address, uint32_t size) {
  for (uint32_t i = 0; i < size; ++i)
    flash[address - get_flash_start() + i] &= static_cast<const uint8_t*>(bytes)[i];
  return 0;
}

// The example's start-up code calls this in place of the self-test.
extern "C" int run_sketch() {
  const size_t count = transfer("readings", 0, readings, sizeof readings) / sizeof(Reading);
  transfer("flash", 0, flash, sizeof flash);
  setup();
  // The second call of each pair comes before the next sample is due.
  for (now = 1; now <= count; ++now) {
    loop();
    loop();
  }
  transfer("flash", 1, flash, sizeof flash);
  return transfer("output", 1, printed, used) == used ? 0 : 1;
}
