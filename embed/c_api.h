// Sorus for C hosts, and for other languages. docs/embedding.md is the manual.
//
// A function that gives an int gives 0, or else 1 and leaves a message for sorus_error. Text that a program
// gives lasts until the next call on that program. One program serves one thread at a time, but any may call
// sorus_cancel.
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using,readability-identifier-naming)
typedef struct SorusProgram SorusProgram;
typedef struct SorusResults SorusResults;

typedef enum {
  SORUS_BOOL,
  SORUS_I8,
  SORUS_I16,
  SORUS_I32,
  SORUS_I64,
  SORUS_U8,
  SORUS_U16,
  SORUS_U32,
  SORUS_U64,
  SORUS_F16,
  SORUS_BF16,
  SORUS_F32,
  SORUS_F64,
  SORUS_C64,
  SORUS_C128,
} SorusDType;

/// Dense, in row-major order. A number has rank 0: Python's int is SORUS_I64, and its float SORUS_F64.
typedef struct {
  const void* data;
  const int64_t* shape;
  int32_t rank;
  int32_t dtype;
} SorusArray;

/// An array as it lies in memory, for sorus_call. Arrays may overlap, and need not be aligned.
typedef struct {
  void* data;  ///< The element whose indices are all 0.
  const int64_t* shape;
  const int64_t* strides;  ///< In bytes, and of any sign. Null in an argument means row-major without gaps.
  int32_t rank;
  int32_t dtype;
  int32_t flags;
} SorusView;

/// For a view, to be joined by `|`. A swapped one has the opposite of this machine's byte order.
enum { SORUS_READ_ONLY = 1, SORUS_SWAPPED = 2 };

/// For sorus_compile, to be joined by `|`.
enum { SORUS_INTERPRET = 1, SORUS_STRICT_FP = 2 };
// NOLINTEND(modernize-use-using,readability-identifier-naming)

/// Null if there is no memory.
SorusProgram* sorus_create(void);
void sorus_destroy(SorusProgram* program);
/// What the last call that failed had to say.
const char* sorus_error(const SorusProgram* program);

/// Reads any file that the command does. `entry` names a function or a signature, and may be null.
int sorus_load(SorusProgram* program, const char* path, const char* entry);
/// The same from memory. The ending of the name tells the format.
int sorus_load_bytes(SorusProgram* program, const char* name, const void* bytes, int64_t size,
                     const char* entry);
/// Gives an input a type such as "f32[B,3]".
int sorus_set_type(SorusProgram* program, const char* input, const char* type);
/// Narrows a symbol of the inputs. The ends are included.
int sorus_assume(SorusProgram* program, const char* symbol, int64_t low, int64_t high);
int sorus_infer(SorusProgram* program);

/// All that inference found, as `sorus infer --format json` gives it. These two give null on failure.
const char* sorus_report(SorusProgram* program);
const char* sorus_type(SorusProgram* program, const char* value);
int sorus_rank(SorusProgram* program, const char* value, int32_t* rank);
/// The size of an axis when `count` symbols have these sizes.
int sorus_size(SorusProgram* program, const char* value, int32_t axis, const char* const* symbols,
               const int64_t* sizes, int64_t count, int64_t* size);
/// Sets `same` to 1 if two axes have one size in every run, and to 0 if that cannot be proved.
int sorus_same_size(SorusProgram* program, const char* a, int32_t a_axis, const char* b, int32_t b_axis,
                    int* same);

int sorus_compile(SorusProgram* program, int flags);
/// Tuples, lists and dicts are given and returned as their numbers and arrays, depth first. A result that is
/// None only in some runs keeps its place, with a rank of -1.
int sorus_run(SorusProgram* program, const SorusArray* arguments, int64_t count, SorusResults** results);
/// The same on the caller's own arrays. Writes reach them as the program makes them, also before an error,
/// and a result that is a view of one lies in its memory. The first call with a new layout compiles for it.
int sorus_call(SorusProgram* program, const SorusView* arguments, int64_t count, SorusResults** results);
/// Ends the run of native code that is under way, or else the next one.
void sorus_cancel(SorusProgram* program);

int64_t sorus_result_count(const SorusResults* results);
/// A result of sorus_run, or null if there is no such one. It lasts until the results are freed.
const SorusArray* sorus_result(const SorusResults* results, int64_t index);
/// The same for sorus_call.
const SorusView* sorus_result_view(const SorusResults* results, int64_t index);
void sorus_free_results(SorusResults* results);

#ifdef __cplusplus
}
#endif
