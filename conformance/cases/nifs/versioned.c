/* A library that is loaded again and again. Each load tells the process `main` of its callbacks,
   and the variable FAULT spoils its entry. */
#include <stdint.h>

#include "helpers.h"

static ErlNifResourceType *type;

static void tell(ErlNifEnv *env, const char *event, intptr_t number) {
    ErlNifPid pid;
    ERL_NIF_TERM message = enif_make_tuple2(env, ATOM(event), INT(number));
    if (enif_whereis_pid(env, ATOM("main"), &pid)) enif_send(env, &pid, NULL, message);
}

static void destroy(ErlNifEnv *env, void *object) {
    tell(env, "destroyed_by", (intptr_t)enif_priv_data(env));
}

/* The information is the number of this load. A negative one fails. */
static int load(ErlNifEnv *env, void **private, ERL_NIF_TERM info) {
    intptr_t number = int_of(env, info);
    ErlNifResourceFlags done = 0;
    *private = (void *)number;
    ErlNifResourceFlags either = ERL_NIF_RT_CREATE | ERL_NIF_RT_TAKEOVER;
    type = enif_open_resource_type(env, NULL, "thing", destroy, either, &done);
    tell(env, "opened", done);
    return number < 0 ? -number : 0;
}

static int upgrade(ErlNifEnv *env, void **private, void **old, ERL_NIF_TERM info) {
    tell(env, "upgrading", (intptr_t)*old);
    return load(env, private, info);
}

static void unload(ErlNifEnv *env, void *private) { tell(env, "unloaded", (intptr_t)private); }

NIF(which) { return INT((intptr_t)enif_priv_data(env)); }

NIF(thing) {
    void *object = enif_alloc_resource(type, 1);
    ERL_NIF_TERM term = enif_make_resource(env, object);
    enif_release_resource(object);
    return term;
}

ErlNifEntry *nif_init(void) {
    static ErlNifFunc functions[2];
    static ErlNifEntry entry;
    char fault[20] = "";
    enif_getenv("FAULT", fault, &(size_t){sizeof fault});
    functions[0] = (ErlNifFunc){"which", 0, which};
    functions[1] = (ErlNifFunc){"thing", 0, thing};
    entry = (ErlNifEntry){2, 14, "versioned", 2, functions, load, NULL, upgrade, unload,
                          ERL_NIF_VM_VARIANT, 1, sizeof(ErlNifResourceTypeInit), "erts-99"};
    if (!strcmp(fault, "null")) return NULL;
    if (!strcmp(fault, "newer")) entry.minor = 99;
    if (!strcmp(fault, "older")) entry.major = 1;
    if (!strcmp(fault, "variant")) entry.vm_variant = "other";
    if (!strcmp(fault, "module")) entry.name = "other";
    if (!strcmp(fault, "arity")) functions[1].arity = 3;
    if (!strcmp(fault, "undeclared")) functions[1].name = "loop";
    if (!strcmp(fault, "duplicate")) functions[1].name = "which";
    if (!strcmp(fault, "flags")) functions[1].flags = 3;
    if (!strcmp(fault, "no_upgrade")) entry.upgrade = NULL;
    return &entry;
}
