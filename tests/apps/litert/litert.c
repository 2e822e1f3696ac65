// The ai-edge-litert wheel has the library but no headers, so the few calls are declared here.

#include "include/litert.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void *Handle;
typedef struct {
  uint64_t opaque[32];  // LiteRtRankedTensorType takes 72 bytes
} TensorType;
enum { CPU = 1, LOCK_READ = 0, LOCK_WRITE = 1 };

int LiteRtCreateEnvironment(int, const void *, Handle *);
int LiteRtCreateModelFromFile(Handle, const char *, Handle *);
int LiteRtCreateOptions(Handle *);
int LiteRtSetOptionsHardwareAccelerators(Handle, int);
int LiteRtCreateCompiledModel(Handle, Handle, Handle, Handle *);
int LiteRtGetModelSignature(Handle, size_t, Handle *);
int LiteRtGetNumSignatureInputs(Handle, size_t *);
int LiteRtGetSignatureInputName(Handle, size_t, const char **);
int LiteRtGetNumSignatureOutputs(Handle, size_t *);
int LiteRtGetSignatureOutputName(Handle, size_t, const char **);
int LiteRtGetSignatureInputTensorByIndex(Handle, size_t, Handle *);
int LiteRtGetSignatureOutputTensorByIndex(Handle, size_t, Handle *);
int LiteRtGetRankedTensorType(Handle, TensorType *);
int LiteRtGetCompiledModelInputBufferRequirements(Handle, size_t, size_t, Handle *);
int LiteRtGetCompiledModelOutputBufferRequirements(Handle, size_t, size_t, Handle *);
int LiteRtCreateManagedTensorBufferFromRequirements(Handle, const TensorType *, Handle, Handle *);
int LiteRtGetTensorBufferPackedSize(Handle, size_t *);
int LiteRtLockTensorBuffer(Handle, void **, int);
int LiteRtUnlockTensorBuffer(Handle);
int LiteRtRunCompiledModel(Handle, size_t, size_t, Handle *, size_t, Handle *);

struct Session {
  Handle environment, model, options, compiled, signature, *inputs, *outputs;
  size_t input_count, output_count;
};

#define OK(call) require((call) == 0, #call)

static void require(int condition, const char *what) {
  if (condition) return;
  fprintf(stderr, "Failed: %s\n", what);
  exit(1);
}

// A buffer for each input, or for each output.
static Handle *allocate(Session *s, size_t count, int get_tensor(Handle, size_t, Handle *),
                        int get_requirements(Handle, size_t, size_t, Handle *)) {
  Handle tensor, needs, *buffers = calloc(count, sizeof(Handle));
  TensorType type;
  for (size_t i = 0; i < count; i++) {
    OK(get_tensor(s->signature, i, &tensor));
    OK(get_requirements(s->compiled, 0, i, &needs));
    OK(LiteRtGetRankedTensorType(tensor, &type));
    OK(LiteRtCreateManagedTensorBufferFromRequirements(s->environment, &type, needs, &buffers[i]));
  }
  return buffers;
}

static size_t byte_count(Handle buffer) {
  size_t count;
  OK(LiteRtGetTensorBufferPackedSize(buffer, &count));
  return count;
}

Session *litert_open(const char *path) {
  Session *s = calloc(1, sizeof *s);
  OK(LiteRtCreateEnvironment(0, NULL, &s->environment));
  OK(LiteRtCreateModelFromFile(s->environment, path, &s->model));
  OK(LiteRtCreateOptions(&s->options));
  OK(LiteRtSetOptionsHardwareAccelerators(s->options, CPU));
  OK(LiteRtCreateCompiledModel(s->environment, s->model, s->options, &s->compiled));
  OK(LiteRtGetModelSignature(s->model, 0, &s->signature));
  OK(LiteRtGetNumSignatureInputs(s->signature, &s->input_count));
  OK(LiteRtGetNumSignatureOutputs(s->signature, &s->output_count));
  s->inputs = allocate(s, s->input_count, LiteRtGetSignatureInputTensorByIndex,
                       LiteRtGetCompiledModelInputBufferRequirements);
  s->outputs = allocate(s, s->output_count, LiteRtGetSignatureOutputTensorByIndex,
                        LiteRtGetCompiledModelOutputBufferRequirements);
  return s;
}

static Handle input_named(Session *s, const char *name) {
  for (size_t i = 0; i < s->input_count; i++) {
    const char *its;
    OK(LiteRtGetSignatureInputName(s->signature, i, &its));
    if (strcmp(its, name) == 0) return s->inputs[i];
  }
  require(0, "the model has an input of this name");
  return NULL;
}

void litert_write(Session *s, const char *name, const float *input, int count) {
  void *memory;
  Handle buffer = name ? input_named(s, name) : s->inputs[0];
  require(count * sizeof(float) == byte_count(buffer), "the input has the model's size");
  OK(LiteRtLockTensorBuffer(buffer, &memory, LOCK_WRITE));
  memcpy(memory, input, count * sizeof(float));
  OK(LiteRtUnlockTensorBuffer(buffer));
}

void litert_run(Session *s) {
  OK(LiteRtRunCompiledModel(s->compiled, 0, s->input_count, s->inputs, s->output_count, s->outputs));
}

int litert_output_count(Session *s) { return s->output_count; }

const char *litert_output_name(Session *s, int index) {
  const char *name;
  OK(LiteRtGetSignatureOutputName(s->signature, index, &name));
  return name;
}

int litert_output_size(Session *s, int index) {
  return byte_count(s->outputs[index]) / sizeof(float);
}

void litert_read(Session *s, int index, float *output) {
  void *memory;
  OK(LiteRtLockTensorBuffer(s->outputs[index], &memory, LOCK_READ));
  memcpy(output, memory, byte_count(s->outputs[index]));
  OK(LiteRtUnlockTensorBuffer(s->outputs[index]));
}
