/* Reads and makes every kind of term. */
#include <sys/mman.h>
#include <unistd.h>

#include "helpers.h"

static ErlNifResourceType *mapping_type;

static void unmap(ErlNifEnv *env, void *object) { munmap(*(void **)object, 2 * getpagesize()); }

static int load(ErlNifEnv *env, void **private, ERL_NIF_TERM info) {
    static int number;
    number = int_of(env, info);
    *private = &number;
    mapping_type = enif_open_resource_type(env, NULL, "mapping", unmap, ERL_NIF_RT_CREATE, NULL);
    return !mapping_type;
}

NIF(private_data) { return INT(*(int *)enif_priv_data(env)); }

NIF(arguments) { return enif_make_list_from_array(env, argv, argc); }

NIF(types) {
    int (*tests[])(ErlNifEnv *, ERL_NIF_TERM) = {
        enif_is_atom, enif_is_binary, enif_is_empty_list, enif_is_fun, enif_is_list, enif_is_map,
        enif_is_number, enif_is_pid, enif_is_port, enif_is_ref, enif_is_tuple};
    char passed[12] = {0};
    for (int i = 0; i < 11; i++) passed[i] = tests[i](env, argv[0]) ? 'x' : '.';
    return enif_make_tuple2(env, INT(enif_term_type(env, argv[0])), STRING(passed));
}

NIF(numbers) {
    int i; unsigned u; long l; unsigned long ul; double d;
    return enif_make_list5(env, OR_FALSE(enif_get_int(env, argv[0], &i), enif_make_int(env, i)),
        OR_FALSE(enif_get_uint(env, argv[0], &u), enif_make_uint(env, u)),
        OR_FALSE(enif_get_long(env, argv[0], &l), enif_make_long(env, l)),
        OR_FALSE(enif_get_ulong(env, argv[0], &ul), enif_make_ulong(env, ul)),
        OR_FALSE(enif_get_double(env, argv[0], &d), enif_make_double(env, d * d)));
}

/* Takes a term apart and builds it again. As many libraries do, it takes 0 for no term. */
static ERL_NIF_TERM rebuilt(ErlNifEnv *env, ERL_NIF_TERM term) {
    ERL_NIF_TERM head, tail, parts[8], map = enif_make_new_map(env);
    const ERL_NIF_TERM *elements;
    ErlNifMapIterator pairs;
    int arity;
    if (!term) return ATOM("no_term");
    if (enif_get_list_cell(env, term, &head, &tail))
        return enif_make_list_cell(env, rebuilt(env, head), rebuilt(env, tail));
    if (enif_get_tuple(env, term, &arity, &elements)) {
        for (int i = 0; i < arity; i++) parts[i] = rebuilt(env, elements[i]);
        return enif_make_tuple_from_array(env, parts, arity);
    }
    if (!enif_map_iterator_create(env, term, &pairs, ERL_NIF_MAP_ITERATOR_LAST))
        return enif_make_copy(env, term);
    while (enif_map_iterator_get_pair(env, &pairs, &head, &tail)) {
        enif_make_map_put(env, map, rebuilt(env, head), rebuilt(env, tail), &map);
        enif_map_iterator_prev(env, &pairs);
    }
    enif_map_iterator_destroy(env, &pairs);
    return map;
}

NIF(rebuild) {
    ErlNifEnv *other = enif_alloc_env();
    rebuilt(other, enif_make_copy(other, argv[0]));
    enif_clear_env(other);
    ERL_NIF_TERM result = enif_make_copy(env, rebuilt(other, enif_make_copy(other, argv[0])));
    enif_free_env(other);
    return rebuilt(env, result);
}

NIF(variadic) {
    ERL_NIF_TERM x = argv[0];
    return enif_make_tuple(env, 4, enif_make_tuple(env, 0), enif_make_list(env, 0),
        enif_make_tuple(env, 11, INT(0), x, INT(2), x, INT(4), x, INT(6), x, INT(8), x, INT(10)),
        enif_make_list(env, 9, x, INT(1), x, INT(3), x, INT(5), x, INT(7), INT(0)));
}

NIF(lists) {
    unsigned length;
    ERL_NIF_TERM reversed;
    return enif_make_tuple2(env, OR_FALSE(enif_get_list_length(env, argv[0], &length), INT(length)),
        OR_FALSE(enif_make_reverse_list(env, argv[0], &reversed), reversed));
}

NIF(order) {
    return enif_make_tuple3(env, INT(enif_compare(argv[0], argv[1])),
        BOOL(enif_is_identical(argv[0], argv[1])),
        BOOL(enif_hash(ERL_NIF_INTERNAL_HASH, argv[0], 7) ==
             enif_hash(ERL_NIF_INTERNAL_HASH, argv[1], 7)));
}

NIF(wide_hash) {
    ErlNifUInt64 bits = 0;
    for (int salt = 0; salt < 100; salt++) bits |= enif_hash(ERL_NIF_INTERNAL_HASH, argv[0], salt);
    return BOOL(bits == (ErlNifUInt)-1);
}

NIF(phash2) { return INT(enif_hash(ERL_NIF_PHASH2, argv[0], 0)); }

NIF(maps) {
    ERL_NIF_TERM map = argv[0], key = argv[1], out[4];
    size_t size;
    return enif_make_list5(env, OR_FALSE(enif_get_map_size(env, map, &size), INT(size)),
        OR_FALSE(enif_get_map_value(env, map, key, &out[0]), out[0]),
        OR_FALSE(enif_make_map_update(env, map, key, INT(0), &out[1]), out[1]),
        OR_FALSE(enif_make_map_remove(env, map, key, &out[2]), out[2]),
        OR_FALSE(enif_make_map_from_arrays(env, (ERL_NIF_TERM[]){key, INT(2)},
                                           (ERL_NIF_TERM[]){INT(0), INT(1)}, 2, &out[3]), out[3]));
}

/* Goes past each end and back, and gives the number of steps from one end to the other. */
NIF(walk) {
    ErlNifMapIterator at;
    int steps = 0, back = 0;
    CHECK(enif_map_iterator_create(env, argv[0], &at, ERL_NIF_MAP_ITERATOR_FIRST));
    for (; !enif_map_iterator_is_tail(env, &at); steps++) enif_map_iterator_next(env, &at);
    CHECK(!enif_map_iterator_next(env, &at));
    while (enif_map_iterator_prev(env, &at)) back++;
    CHECK(enif_map_iterator_is_head(env, &at) && !enif_map_iterator_prev(env, &at));
    enif_map_iterator_destroy(env, &at);
    return enif_make_tuple2(env, INT(steps), INT(back));
}

static ERL_NIF_TERM bytes(ErlNifEnv *env, const void *data, size_t size) {
    ERL_NIF_TERM term;
    memcpy(enif_make_new_binary(env, size, &term), data, size);
    return term;
}

NIF(read_text) {
    char text[16] = "", name[16] = "";
    unsigned size = int_of(env, argv[1]), length;
    ErlNifCharEncoding encoding = int_of(env, argv[2]);
    int as_string = enif_get_string(env, argv[0], text, size, encoding);
    int as_atom = enif_get_atom(env, argv[0], name, size, encoding);
    return enif_make_list5(env, INT(as_string), bytes(env, text, as_string ? strlen(text) : 0),
        INT(as_atom), bytes(env, name, strlen(name)),
        OR_FALSE(enif_get_atom_length(env, argv[0], &length, encoding), INT(length)));
}

NIF(make_text) {
    ErlNifBinary in;
    ERL_NIF_TERM atom;
    CHECK(enif_inspect_binary(env, argv[0], &in));
    const char *text = (char *)in.data;
    int exists = enif_make_existing_atom_len(env, text, in.size, &atom, ERL_NIF_LATIN1);
    return enif_make_tuple3(env, OR_FALSE(exists, atom), enif_make_atom_len(env, text, in.size),
        enif_make_string_len(env, text, in.size, ERL_NIF_LATIN1));
}

NIF(make_utf8) {
#if ERL_NIF_MINOR_VERSION >= 17
    ErlNifBinary in;
    ERL_NIF_TERM atom;
    unsigned length;
    CHECK(enif_inspect_binary(env, argv[0], &in));
    if (!enif_make_new_atom_len(env, (char *)in.data, in.size, &atom, ERL_NIF_UTF8)) return BOOL(0);
    ERL_NIF_TERM string = enif_make_string_len(env, (char *)in.data, in.size, ERL_NIF_UTF8);
    CHECK(enif_get_string_length(env, string, &length, ERL_NIF_UTF8));
    return enif_make_tuple3(env, atom, string, INT(length));
#else
    return enif_make_badarg(env);
#endif
}

/* The data twice over, and then all of that but its first and last byte. */
NIF(twice) {
    ErlNifBinary in, out;
    if (!enif_inspect_iolist_as_binary(env, argv[0], &in)) return enif_make_badarg(env);
    out = in;
    CHECK(enif_realloc_binary(&out, in.size + 1) && enif_realloc_binary(&out, 3 * in.size));
    memcpy(out.data + in.size, in.data, in.size);
    out.size = 2 * in.size;
    ERL_NIF_TERM whole = enif_make_binary(env, &out);
    CHECK(!memcmp(out.data, in.data, in.size));
    enif_release_binary(&out);
    return enif_make_tuple2(env, whole, enif_make_sub_binary(env, whole, 1, 2 * in.size - 2));
}

NIF(too_large) {
    ErlNifBinary binary;
    return BOOL(enif_alloc_binary((size_t)-1 / 2, &binary));
}

/* A binary that ends this many bytes before a page that cannot be read. */
NIF(mapped) {
    size_t page = getpagesize(), size = int_of(env, argv[0]);
    char **object = enif_alloc_resource(mapping_type, sizeof *object);
    *object = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(*object, 7, page);
    mprotect(*object + page, page, PROT_NONE);
    char *start = *object + page - int_of(env, argv[1]) - size;
    ERL_NIF_TERM binary = enif_make_resource_binary(env, object, start, size);
    enif_release_resource(object);
    return binary;
}

NIF(is_mapped) {
    void *object;
    return BOOL(enif_get_resource(env, argv[0], mapping_type, &object));
}

NIF(encode) {
    ErlNifBinary binary;
    CHECK(enif_term_to_binary(env, argv[0], &binary));
    return enif_make_binary(env, &binary);
}

NIF(decode) {
    ErlNifBinary in;
    ERL_NIF_TERM term;
    CHECK(enif_inspect_binary(env, argv[0], &in));
    size_t used = enif_binary_to_term(env, in.data, in.size, &term, ERL_NIF_BIN2TERM_SAFE);
    return OR_FALSE(used, enif_make_tuple2(env, term, INT(used)));
}

/* Queues up to three of the binaries and a fourth, less a byte of each, and takes some bytes. */
NIF(queue) {
    ErlNifIOQueue *queue = enif_ioq_create(ERL_NIF_IOQ_NORMAL);
    ErlNifIOVec room, *lent = &room, *owned = NULL;
    ErlNifBinary last;
    ERL_NIF_TERM tail, head, all = enif_make_list(env, 0);
    size_t left, size;
    int count;
    if (!enif_inspect_iovec(env, 3, argv[0], &tail, &lent)) {
        enif_ioq_destroy(queue);
        return BOOL(0);
    }
    CHECK(enif_inspect_iovec(NULL, 3, argv[0], &tail, &owned) && owned->size == lent->size);
    CHECK(!enif_ioq_enqv(queue, lent, lent->size + 1) && enif_ioq_enqv(queue, owned, 1));
    enif_free_iovec(owned);
    CHECK(enif_alloc_binary(3, &last) && memcpy(last.data, "xyz", 3));
    CHECK(enif_ioq_enq_binary(queue, &last, 1) && !enif_ioq_deq(queue, 1000, NULL));
    CHECK(enif_ioq_deq(queue, int_of(env, argv[1]), &left) && left == enif_ioq_size(queue));
    SysIOVec *spans = enif_ioq_peek(queue, &count);
    for (SysIOVec *span = spans + count; count--;) {
        span--;
        all = enif_make_list_cell(env, bytes(env, span->iov_base, span->iov_len), all);
    }
    head = OR_FALSE(enif_ioq_peek_head(env, queue, &size, &head), head);
    enif_ioq_destroy(queue);
    return enif_make_tuple4(env, INT(left), head, all, tail);
}

NIF(format) {
    char text[300], few[6], streamed[40];
    int length = enif_snprintf(text, sizeof text,
        "%d %5u|%-4x|%ld %llu %c %s %.2s %*d%% %T "
        "%.1f %.1f %.1f %.1f %.1f %.1f %.1f %.1f %.1f %b64d",
        -1, 2u, 255u, -4L, -1ULL, 'c', "text", "abc", 3, 9, argv[0], 1., 2., 3., 4., 5., 6., 7., 8.,
        9.5, (ErlNifSInt64)1 << 40);
    int whole = enif_snprintf(few, sizeof few, "%s", "cut short");
    FILE *stream = fmemopen(streamed, sizeof streamed, "w");
    enif_fprintf(stream, "%T in a stream", argv[0]);
    fclose(stream);
    return enif_make_tuple5(env, INT(length), STRING(text), INT(whole), STRING(few),
        STRING(streamed));
}

NIF(fail) {
    ERL_NIF_TERM reason;
    CHECK(!enif_has_pending_exception(env, NULL));
    CHECK(enif_is_exception(env, enif_raise_exception(env, argv[0])));
    CHECK(enif_has_pending_exception(env, &reason) && reason == argv[0]);
    return ATOM("ignored");
}

NIF(clocks) {
    return enif_make_list7(env, INT(enif_monotonic_time(ERL_NIF_USEC)),
        INT(enif_time_offset(ERL_NIF_SEC)), enif_now_time(env), enif_cpu_time(env),
        enif_make_unique_integer(env, ERL_NIF_UNIQUE_POSITIVE | ERL_NIF_UNIQUE_MONOTONIC),
        enif_make_ref(env),
        enif_make_list3(env, INT(enif_convert_time_unit(-1001, ERL_NIF_MSEC, ERL_NIF_SEC)),
            INT(enif_convert_time_unit(2, ERL_NIF_SEC, ERL_NIF_NSEC)),
            BOOL(enif_convert_time_unit(2, 9, ERL_NIF_SEC) == ERL_NIF_TIME_ERROR)));
}

NIF(variable) {
    char value[8];
    size_t size = sizeof value;
    int status = enif_getenv("NIF_VARIABLE", value, &size);
    return status ? INT(status) : enif_make_tuple2(env, INT(size), STRING(value));
}

NIF(system_info) {
    ErlNifSysInfo info;
    enif_system_info(&info, sizeof info);
    return enif_make_tuple3(env, STRING(info.otp_release), INT(info.scheduler_threads),
        INT(info.nif_major_version));
}

static ErlNifFunc functions[] = {
    {"private_data", 0, private_data}, {"arguments", 1, arguments}, {"arguments", 12, arguments},
    {"hidden", 1, arguments}, {"types", 1, types}, {"numbers", 1, numbers},
    {"rebuild", 1, rebuild}, {"variadic", 1, variadic}, {"lists", 1, lists}, {"order", 2, order},
    {"phash2", 1, phash2}, {"maps", 2, maps}, {"walk", 1, walk}, {"read_text", 3, read_text},
    {"make_text", 1, make_text}, {"make_utf8", 1, make_utf8}, {"twice", 1, twice},
    {"too_large", 0, too_large}, {"mapped", 2, mapped}, {"is_mapped", 1, is_mapped},
    {"encode", 1, encode}, {"decode", 1, decode}, {"queue", 2, queue}, {"format", 1, format},
    {"fail", 1, fail}, {"clocks", 0, clocks}, {"variable", 0, variable},
    {"system_info", 0, system_info}, {"wide_hash", 1, wide_hash}};

ERL_NIF_INIT(nif_terms, functions, load, NULL, NULL, NULL)
