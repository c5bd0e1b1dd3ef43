/* What the functions of every exported model share. */
#ifndef HARCORE_STATUS_H
#define HARCORE_STATUS_H

#include <stddef.h>
#include <stdint.h>

/* NOLINTBEGIN(modernize-*, performance-enum-size): this is C */

/* A class by its number. */
typedef uint16_t harcore_label;

/* For samples whose activity is not known. */
#define HARCORE_NO_LABEL ((harcore_label)0xFFFF)

/* The label of a window that the model rejects, unless one of its classes stands for that. It is
   past every class, so do not index an array by it. */
#define HARCORE_UNKNOWN ((harcore_label)0xFFFE)

/* Confidence and novelty count in parts of this. */
#define HARCORE_ONE 65536

/* A call that does not return HARCORE_OK has changed nothing. It is an int and not the enum,
   whose size differs from one compiler to the next. */
typedef int harcore_status;

enum {
  HARCORE_OK = 0,
  /* No model has been loaded into this memory, or it has had no window or row to score. */
  HARCORE_NOT_READY = 1,
  /* The bytes are not a whole, valid image, or not aligned to 8. */
  HARCORE_CORRUPT = 2,
  /* They come from a newer harcore. */
  HARCORE_TOO_NEW = 3,
  /* The state was saved by another model. */
  HARCORE_OTHER_MODEL = 4,
  /* The model needs code that this export left out, or lacks what the call needs: features to
     take samples, a unit_per_count to take counts, a kNN to learn, or a decision stage. */
  HARCORE_UNSUPPORTED = 5,
  /* The memory or the output buffer is too small. */
  HARCORE_NO_ROOM = 6,
  /* A value is NaN, infinite or too large. */
  HARCORE_BAD_INPUT = 7,
  /* The label is past the last class that there is room for. */
  HARCORE_BAD_LABEL = 8,
  /* The image's channels, units, rate, count scale or features are not the built-in model's. */
  HARCORE_OTHER_INPUT = 9,
  /* It gives one of the built-in model's class numbers to another class. */
  HARCORE_OTHER_CLASSES = 10,
  /* The application's harcore_write did not return 0. */
  HARCORE_WRITE_FAILED = 11,
  /* No event has begun or ended since the last one was taken. */
  HARCORE_NO_EVENT = 12,
  /* The image is of format version 1. Load it and save it again in Python. */
  HARCORE_TOO_OLD = 13
};

/* What a model takes. One that takes only rows of features has no channels. */
typedef struct harcore_info {
  uint32_t classes; /* Those that it was trained on. */
  uint32_t features;
  uint32_t channels;
  uint32_t window; /* This and the step are in samples. */
  uint32_t step;
  float rate_hz;               /* 0 if it is not known. */
  const float* unit_per_count; /* One for each channel, or NULL if it takes no counts. */
} harcore_info;

/* What the model made of one window. */
typedef struct harcore_decision {
  uint32_t label;
  uint32_t confidence; /* In the likeliest class, even if the window was then rejected. */
  int32_t novelty;     /* 0 is usual, and each HARCORE_ONE more is twice as unfamiliar. */
} harcore_decision;

/* A bout or a gesture. Its times count samples since init or the last reset. */
typedef struct harcore_event {
  uint32_t label;
  uint32_t ended; /* 0 when it has begun, and 1 when it is reported again. */
  uint32_t start;
  uint32_t end;        /* So far, if it has not ended. */
  uint32_t confidence; /* The mean over its windows. */
} harcore_event;

/* Stores one block of a saved state, `offset` bytes from its start, and returns 0. Blocks come in
   order, are aligned to 8, and all have HARCORE_BLOCK_BYTES. */
typedef int (*harcore_write)(void* context, size_t offset, const void* bytes, size_t size);
#define HARCORE_BLOCK_BYTES 32

/* What became of the windows of the latest bout that was taught. */
typedef struct harcore_taught {
  /* HARCORE_NO_LABEL if there is none. */
  harcore_label label;
  uint32_t learned;
  /* These contradict the model, and do not vote until another bout confirms them. */
  uint32_t held;
  /* These were too still for their class. */
  uint32_t dropped;
} harcore_taught;

/* NOLINTEND(modernize-*, performance-enum-size) */

#endif
