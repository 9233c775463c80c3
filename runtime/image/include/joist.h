/* Calls into an Erlang program that `joist build --emit lib` has made into a library.
 *
 * Terms live in an environment, and are valid until it is cleared or freed. One thread at a time
 * may use an environment; any number of threads may make calls, each with its own.
 */
#ifndef JOIST_H
#define JOIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct joist_env joist_env;

/* An Erlang value. Only joist_is_identical can tell whether two are the same. */
typedef uintptr_t joist_term;

/* Not a value: what a function gives that cannot make one. Every function accepts it, and fails in
 * turn, so it is enough to test the status of the call that a term was made for. */
#define JOIST_NONE ((joist_term)0x3B)

typedef int joist_status;
enum {
    /* The result is what the function returned. */
    JOIST_OK = 0,
    /* The result is {Class, Reason, Stacktrace}. */
    JOIST_RAISED = 1,
    /* An exit signal or a limit ended the call. The result is the exit reason. */
    JOIST_KILLED = 2,
    /* Nothing was done: the runtime is not running, or an argument is not valid. */
    JOIST_REFUSED = 3
};

/* Starts the runtime, with the options in JOIST_FLAGS, and the program's applications. It can be
 * started once. Wrong options are named on standard error. */
joist_status joist_start(void);

/* Stops the applications, ends every process and writes what output is left. */
void joist_stop(void);

/* Calls an exported function in a new process, and waits for it to end. The arguments may be of
 * any environment, and the result is of `env`. Names are UTF-8. */
joist_status joist_call(joist_env *env, const char *module, const char *function, size_t arity,
                        const joist_term *arguments, joist_term *result);

joist_env *joist_env_new(void);
void joist_env_clear(joist_env *env);
void joist_env_free(joist_env *env);

/* Making terms. The parts of a term must be of its environment: joist_copy brings one there. */
joist_term joist_copy(joist_env *env, joist_term term);
joist_term joist_integer(joist_env *env, int64_t value);
joist_term joist_float(joist_env *env, double value);
joist_term joist_atom(const char *text);
joist_term joist_binary(joist_env *env, const void *bytes, size_t size);
joist_term joist_string(joist_env *env, const char *text);
joist_term joist_tuple(joist_env *env, size_t count, const joist_term *elements);
joist_term joist_list(joist_env *env, size_t count, const joist_term *elements);
joist_term joist_map(joist_env *env, size_t count, const joist_term *keys,
                     const joist_term *values);

/* Reading terms. Each gives false or NULL if the term is of another type. What a pointer leads to
 * is valid for as long as both the term and `env` are, and texts are UTF-8 ended by a zero. */
bool joist_get_integer(joist_term term, int64_t *value);
bool joist_get_float(joist_term term, double *value);
const char *joist_get_atom(joist_env *env, joist_term term);
const uint8_t *joist_get_binary(joist_env *env, joist_term term, size_t *size);
const char *joist_get_string(joist_env *env, joist_term term);
const joist_term *joist_get_tuple(joist_term term, size_t *count);
const joist_term *joist_get_list(joist_env *env, joist_term term, size_t *count);
/* The keys and the values in turn: twice `count` terms. */
const joist_term *joist_get_map(joist_env *env, joist_term term, size_t *count);
bool joist_is_identical(joist_term left, joist_term right);

/* Any term, as erlang:display/1 prints it. */
const char *joist_format(joist_env *env, joist_term term);

#ifdef __cplusplus
}
#endif

#endif
