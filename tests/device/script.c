/* Takes the place of an export's self-test: runs the calls in the file "script", and writes each
   one's status and result to the file "output". script.py writes the one and reads the other. */

#include "any.h"
#include "files.h"

enum {
  kLoad,
  kPush,
  kPushCounts,
  kPredict,
  kReset,
  kSave,
  kRestore,
  kScores,
  kFeatures,
  kNews,
  kLearnLast,
  kLastTaught,
  kUndo,
  kForget,
  kAddClass,
  kFindPlacement,
  kPlacement
};
enum { kMemoryWords = 40000, kScriptWords = 160000, kOutputWords = 20000, kClasses = 16 };

/* The `size` bytes that follow it are `count` samples or rows. They are padded to 8. */
typedef struct Call {
  uint32_t kind, size, count, label;
} Call;

typedef struct Result {
  uint32_t status, size;
} Result;

static uint64_t memory[kMemoryWords];
static uint64_t script[kScriptWords];
static uint64_t output[kOutputWords];

static harcore_status classify(const Call* call, harcore_label* labels, size_t* found) {
  any_t* model = (any_t*)memory;
  const harcore_label label = (harcore_label)call->label;
  harcore_status status = HARCORE_OK;
  /* Samples come in bursts of 1 to 7, as from a sensor's queue. */
  for (size_t at = 0, burst = 1; status == HARCORE_OK && at < call->count; at += burst) {
    const void* values = (const char*)(call + 1) + (at * (call->size / call->count));
    burst = call->kind == kPredict || call->count - at < 7 ? 1 : 1 + (at % 7);
    harcore_label* out = labels + *found;
    size_t written = 1;
    if (call->kind == kPush) {
      status = any_push(model, values, burst, label, out, 7, &written);
    } else if (call->kind == kPushCounts) {
      status = any_push_counts(model, values, burst, label, out, 7, &written);
    } else if (label == HARCORE_NO_LABEL) {
      status = any_predict(model, values, out);
    } else {
      status = any_learn(model, values, label, out);
    }
    *found += status == HARCORE_OK ? written : 0;
  }
  return status;
}

/* The latest decision, and then each report of an event. */
static harcore_status news(harcore_decision* latest, size_t* size) {
  harcore_event* const first = (harcore_event*)(latest + 1);
  harcore_event* event = first;
  while (any_next_event((any_t*)memory, event) == HARCORE_OK) ++event;
  *size = sizeof *latest + (sizeof *event * (size_t)(event - first));
  return any_latest((any_t*)memory, latest);
}

static harcore_status run(const Call* call, void* out, size_t* size) {
  any_t* model = (any_t*)memory;
  switch (call->kind) {
    case kLoad:
      return any_load_into(memory, call->count ? call->count : sizeof memory, call + 1, call->size,
                           kClasses);
    case kReset:
      return any_reset(model);
    case kNews:
      return news(out, size);
    case kLearnLast:
      return any_learn_last(model, (harcore_label)call->label, call->count);
    case kLastTaught: {
      /* Field by field, as the struct's padding may hold anything. */
      harcore_taught taught = {0};
      const harcore_status status = any_last_taught(model, &taught);
      uint32_t* words = out;
      words[0] = taught.label;
      words[1] = taught.learned;
      words[2] = taught.held;
      words[3] = taught.dropped;
      *size = 4 * sizeof *words;
      return status;
    }
    case kUndo:
      return any_undo(model);
    case kForget:
      return any_forget(model, (harcore_label)call->label);
    case kAddClass:
      *size = sizeof(harcore_label);
      return any_add_class(model, (const char*)(call + 1), out);
    case kFindPlacement:
      return any_find_placement_counts(model, (const int16_t*)(call + 1), call->count);
    case kPlacement:
      return any_placement(model, out, 9, size);
    case kSave:
      return any_save(model, out, call->count, size);
    case kRestore:
      return any_restore(model, call + 1, call->size);
    case kScores:
    case kFeatures: {
      const harcore_status status = call->kind == kScores
                                        ? any_scores(model, out, call->count, size)
                                        : any_features(model, out, call->count, size);
      *size *= sizeof(float);
      return status;
    }
    default: {
      const harcore_status status = classify(call, out, size);
      *size *= sizeof(harcore_label);
      return status;
    }
  }
}

int self_test(void); /* NOLINT(misc-use-internal-linkage): the example's start-up code calls it */

int self_test(void) {
  const size_t words = transfer("script", 0, script, sizeof script) / 8;
  size_t used = 0;
  for (size_t at = 0; at < words;) {
    const Call* call = (const Call*)(script + at);
    Result* result = (Result*)(output + used);
    size_t size = 0;
    result->status = (uint32_t)run(call, result + 1, &size);
    result->size = result->status == HARCORE_OK ? (uint32_t)size : 0;
    at += 2 + ((call->size + 7) / 8);
    used += 1 + ((result->size + 7) / 8);
  }
  return transfer("output", 1, output, used * 8) == used * 8 ? 0 : 1;
}
