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
void LiteRtDestroyTensorBuffer(Handle);
void LiteRtDestroyCompiledModel(Handle);
void LiteRtDestroyOptions(Handle);
void LiteRtDestroyModel(Handle);
void LiteRtDestroyEnvironment(Handle);

struct Session {
  Handle environment, model, options, compiled, signature, input, *outputs;
  size_t output_count;
};

#define OK(call) require((call) == 0, #call)

static void require(int condition, const char *what) {
  if (condition) return;
  fprintf(stderr, "Failed: %s\n", what);
  exit(1);
}

static Handle allocate(Session *s, Handle tensor, Handle requirements) {
  TensorType type;
  Handle buffer;
  OK(LiteRtGetRankedTensorType(tensor, &type));
  OK(LiteRtCreateManagedTensorBufferFromRequirements(s->environment, &type, requirements, &buffer));
  return buffer;
}

static size_t byte_count(Handle buffer) {
  size_t count;
  OK(LiteRtGetTensorBufferPackedSize(buffer, &count));
  return count;
}

Session *litert_open(const char *path) {
  Session *s = calloc(1, sizeof *s);
  Handle tensor, requirements;
  OK(LiteRtCreateEnvironment(0, NULL, &s->environment));
  OK(LiteRtCreateModelFromFile(s->environment, path, &s->model));
  OK(LiteRtCreateOptions(&s->options));
  OK(LiteRtSetOptionsHardwareAccelerators(s->options, CPU));
  OK(LiteRtCreateCompiledModel(s->environment, s->model, s->options, &s->compiled));
  OK(LiteRtGetModelSignature(s->model, 0, &s->signature));
  OK(LiteRtGetSignatureInputTensorByIndex(s->signature, 0, &tensor));
  OK(LiteRtGetCompiledModelInputBufferRequirements(s->compiled, 0, 0, &requirements));
  s->input = allocate(s, tensor, requirements);
  OK(LiteRtGetNumSignatureOutputs(s->signature, &s->output_count));
  s->outputs = calloc(s->output_count, sizeof(Handle));
  for (size_t i = 0; i < s->output_count; i++) {
    OK(LiteRtGetSignatureOutputTensorByIndex(s->signature, i, &tensor));
    OK(LiteRtGetCompiledModelOutputBufferRequirements(s->compiled, 0, i, &requirements));
    s->outputs[i] = allocate(s, tensor, requirements);
  }
  return s;
}

void litert_write(Session *s, const float *input, int count) {
  void *memory;
  require(count * sizeof(float) == byte_count(s->input), "the input has the model's size");
  OK(LiteRtLockTensorBuffer(s->input, &memory, LOCK_WRITE));
  memcpy(memory, input, count * sizeof(float));
  OK(LiteRtUnlockTensorBuffer(s->input));
}

void litert_run(Session *s) {
  OK(LiteRtRunCompiledModel(s->compiled, 0, 1, &s->input, s->output_count, s->outputs));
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

void litert_close(Session *s) {
  for (size_t i = 0; i < s->output_count; i++) LiteRtDestroyTensorBuffer(s->outputs[i]);
  LiteRtDestroyTensorBuffer(s->input);
  LiteRtDestroyCompiledModel(s->compiled);
  LiteRtDestroyOptions(s->options);
  LiteRtDestroyModel(s->model);
  LiteRtDestroyEnvironment(s->environment);
  free(s->outputs);
  free(s);
}
