/* What the libraries of this suite share. */
#include <erl_nif.h>
#include <stdio.h>
#include <string.h>

#define NIF(name) static ERL_NIF_TERM name(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[])
#define ATOM(name) enif_make_atom(env, name)
#define BOOL(value) ((value) ? ATOM("true") : ATOM("false"))
#define INT(value) enif_make_int64(env, value)
#define STRING(text) enif_make_string(env, text, ERL_NIF_LATIN1)
#define OR_FALSE(test, term) ((test) ? (term) : ATOM("false"))

/* The line of a check that fails becomes the NIF's error. */
#define CHECK(test) \
    if (!(test))    \
    return enif_raise_exception(env, enif_make_tuple2(env, ATOM("line"), INT(__LINE__)))

static inline int int_of(ErlNifEnv *env, ERL_NIF_TERM term) {
    int value = -1;
    enif_get_int(env, term, &value);
    return value;
}
