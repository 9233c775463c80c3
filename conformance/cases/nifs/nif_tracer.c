/* A tracer module. Its state is a pid to tell, and the tags that it does not want. */
#include "helpers.h"

NIF(enabled) {
    int arity;
    const ERL_NIF_TERM *state;
    ERL_NIF_TERM answer;
    if (!enif_get_tuple(env, argv[1], &arity, &state)) return ATOM("remove");
    return enif_get_map_value(env, state[1], argv[0], &answer) ? answer : ATOM("trace");
}

static ERL_NIF_TERM tell(ErlNifEnv *env, const char *callback, const ERL_NIF_TERM argv[]) {
    int arity;
    const ERL_NIF_TERM *state;
    ErlNifPid to, self;
    int is_tracee = enif_self(env, &self) && enif_is_identical(enif_make_pid(env, &self), argv[2]);
    if (enif_get_tuple(env, argv[1], &arity, &state) && enif_get_local_pid(env, state[0], &to))
        enif_send(env, &to, NULL,
                  enif_make_tuple5(env, ATOM(callback), argv[0], argv[3], argv[4], BOOL(is_tracee)));
    return ATOM("ok");
}

NIF(trace) { return tell(env, "trace", argv); }

NIF(trace_send) { return tell(env, "trace_send", argv); }

NIF(consume) { return BOOL(enif_consume_timeslice(env, int_of(env, argv[0]))); }

static ErlNifFunc functions[] = {
    {"enabled", 3, enabled, 0}, {"trace", 5, trace, 0}, {"trace_send", 5, trace_send, 0},
    {"consume", 1, consume, 0}};

ERL_NIF_INIT(nif_tracer, functions, NULL, NULL, NULL, NULL)
