/* Calls words.erl from C.
 *
 *   joist build words.erl --emit lib -o libwords.a
 *   cc host.c libwords.a -lm -o host
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "words.h"

static void expect(joist_status status, joist_status expected) {
    if (status != expected) {
        fprintf(stderr, "status %d in place of %d\n", status, expected);
        exit(1);
    }
}

static void count_words(joist_env *env) {
    const char *text = "to be\nor not\nto be";
    joist_term counts;
    expect(words__count_1(env, joist_binary(env, text, strlen(text)), &counts), JOIST_OK);

    size_t pairs = 0;
    const joist_term *pair = joist_get_map(env, counts, &pairs);
    for (; pairs > 0; pairs--, pair += 2) {
        size_t size = 0;
        int64_t count = 0;
        const uint8_t *word = joist_get_binary(env, pair[0], &size);
        joist_get_integer(pair[1], &count);
        printf("%.*s: %" PRId64 "\n", (int)size, (const char *)word, count);
    }
}

static void find_longest(joist_env *env) {
    joist_term words[] = {joist_string(env, "beam"), joist_string(env, "Träger")};
    joist_term result;
    size_t size;
    expect(words__longest_1(env, joist_list(env, 2, words), &result), JOIST_OK);
    printf("longest: %s\n", joist_get_string(env, joist_get_tuple(result, &size)[1]));
}

static void keep_state(joist_env *env) {
    joist_term key = joist_atom("sizes");
    joist_term sizes[] = {joist_float(env, 2.5), joist_integer(env, INT64_MAX)};
    joist_term pair = joist_tuple(env, 2, sizes);
    joist_term value = joist_map(env, 1, &key, &pair);
    joist_term result;
    /* The two languages buffer their output apart. */
    fflush(stdout);
    expect(words__remember_1(env, value, &result), JOIST_OK);
    expect(joist_call(env, "words", "recall", 0, NULL, &result), JOIST_OK);
    printf("recalled: %s\n", joist_is_identical(result, value) ? "the same" : "another");
}

static void fail(joist_env *env) {
    joist_term result;
    size_t size;
    expect(words__longest_1(env, joist_list(env, 0, NULL), &result), JOIST_RAISED);
    const joist_term *exception = joist_get_tuple(result, &size);
    printf("raised: %s %s\n", joist_get_atom(env, exception[0]), joist_format(env, exception[1]));

    expect(words__crash_partner_0(env, &result), JOIST_KILLED);
    printf("killed: %s\n", joist_format(env, result));

    expect(words__count_1(env, joist_string(env, "\xFF is not UTF-8"), &result), JOIST_REFUSED);
}

int main(void) {
    expect(joist_start(), JOIST_OK);
    joist_env *env = joist_env_new();
    count_words(env);
    find_longest(env);
    joist_env_clear(env);
    keep_state(env);
    fail(env);
    joist_stop();

    joist_term result;
    expect(words__recall_0(env, &result), JOIST_REFUSED);
    joist_env_free(env);
    puts("stopped");
    return 0;
}
