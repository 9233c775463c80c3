/* Resources, monitors, threads, descriptors, and calls that pause or block. */
#include <errno.h>
#include <unistd.h>

#include "helpers.h"

/* It tells its owner of each callback. */
typedef struct {
    ErlNifPid owner;
    int number, pipe[2];
    ErlNifMonitor monitor;
} Box;

static ErlNifResourceType *box_type, *plain_type;
static ErlNifMutex *mutex;
static ErlNifCond *opened;
static int is_open, is_halting;

static void tell(ErlNifEnv *caller, Box *box, const char *event, ERL_NIF_TERM detail) {
    ErlNifEnv *env = enif_alloc_env();
    ERL_NIF_TERM message = enif_make_tuple3(env, ATOM(event), INT(box->number), detail);
    enif_send(caller, &box->owner, env, message);
    enif_free_env(env);
}

static void destroy(ErlNifEnv *env, void *box) {
    int is_whole = enif_sizeof_resource(box) == sizeof(Box) && enif_priv_data(env);
    tell(env, box, "destroyed", BOOL(is_whole));
}

static void stop(ErlNifEnv *env, void *box, ErlNifEvent descriptor, int is_direct) {
    tell(env, box, "stopped", BOOL(!close(descriptor)));
}

static void down(ErlNifEnv *env, void *object, ErlNifPid *pid, ErlNifMonitor *monitor) {
    Box *box = object;
    tell(env, box, enif_compare_monitors(monitor, &box->monitor) ? "other" : "down",
         enif_make_pid(env, pid));
}

static void add(ErlNifEnv *env, void *box, void *total) { *(int *)total += ((Box *)box)->number; }

static void on_halt(void *private) {
    printf("halting\n");
    enif_mutex_lock(mutex);
    is_halting = 1;
    enif_cond_broadcast(opened);
    enif_mutex_unlock(mutex);
}

static int load(ErlNifEnv *env, void **private, ERL_NIF_TERM info) {
    ErlNifResourceTypeInit init = {destroy, stop, down, 4, add};
    box_type = enif_init_resource_type(env, "box", &init, ERL_NIF_RT_CREATE, NULL);
    plain_type = enif_open_resource_type(env, NULL, "plain", NULL, ERL_NIF_RT_CREATE, NULL);
    *private = mutex = enif_mutex_create("gate");
    opened = enif_cond_create("opened");
#if ERL_NIF_MINOR_VERSION >= 17
    return enif_set_option(env, ERL_NIF_OPT_DELAY_HALT) ||
           enif_set_option(env, ERL_NIF_OPT_ON_HALT, on_halt) ||
           enif_set_option(env, ERL_NIF_OPT_DELAY_HALT) != EINVAL;
#else
    return 0;
#endif
}

#define BOX(term) \
    Box *box;     \
    if (!enif_get_resource(env, term, box_type, (void **)&box)) return enif_make_badarg(env)

NIF(new_box) {
    Box *box = enif_alloc_resource(box_type, sizeof *box);
    CHECK(enif_get_local_pid(env, argv[0], &box->owner));
    box->number = int_of(env, argv[1]);
    ERL_NIF_TERM term = enif_make_resource(env, box);
    enif_release_resource(box);
    return term;
}

NIF(new_plain) {
    void *object = enif_alloc_resource(plain_type, 0);
    ErlNifPid self;
    CHECK(enif_monitor_process(env, object, enif_self(env, &self), NULL) < 0);
    CHECK(!enif_open_resource_type(env, NULL, "late", NULL, ERL_NIF_RT_CREATE, NULL));
    ERL_NIF_TERM term = enif_make_resource(env, object);
    enif_release_resource(object);
    return term;
}

NIF(number) {
    BOX(argv[0]);
    int total = 100;
    CHECK(enif_dynamic_resource_call(env, ATOM("nif_processes"), ATOM("plain"), argv[0], &total));
    CHECK(!enif_dynamic_resource_call(env, ATOM("nif_processes"), ATOM("box"), argv[0], &total));
    return INT(total - 100);
}

static Box *kept;

NIF(keep) {
    BOX(argv[0]);
    enif_keep_resource(kept = box);
    return ATOM("ok");
}

NIF(give_back) {
    ERL_NIF_TERM term = enif_make_resource(env, kept);
    enif_release_resource(kept);
    return term;
}

NIF(watch) {
    BOX(argv[0]);
    ErlNifPid pid;
    if (!enif_get_local_pid(env, argv[1], &pid)) enif_set_pid_undefined(&pid);
    if (enif_monitor_process(env, box, &pid, &box->monitor)) return ATOM("dead");
    return BOOL(enif_is_ref(env, enif_make_monitor_term(env, &box->monitor)));
}

NIF(unwatch) {
    BOX(argv[0]);
    return BOOL(!enif_demonitor_process(env, box, &box->monitor));
}

NIF(open_pipe) {
    BOX(argv[0]);
    return BOOL(!pipe(box->pipe));
}

NIF(transfer) {
    BOX(argv[0]);
    char byte = 'x';
    return INT(int_of(env, argv[1]) ? write(box->pipe[1], &byte, 1) : read(box->pipe[0], &byte, 1));
}

/* Takes the end of the pipe, the mode, and a reference or a message. */
NIF(choose) {
    BOX(argv[0]);
    int descriptor = box->pipe[int_of(env, argv[1])], mode = int_of(env, argv[2]);
    int status = enif_select_x(env, descriptor, mode, box, NULL, argv[3], NULL);
    return INT(status & ~(ERL_NIF_SELECT_STOP_CALLED | ERL_NIF_SELECT_STOP_SCHEDULED));
}

NIF(look_up) {
    ErlNifPid pid;
    ErlNifPort port;
    if (enif_whereis_pid(env, argv[0], &pid)) return BOOL(enif_is_process_alive(env, &pid));
    return OR_FALSE(enif_whereis_port(env, argv[0], &port), INT(enif_is_port_alive(env, &port)));
}

NIF(command) {
    ErlNifPort port;
    return BOOL(enif_get_local_port(env, argv[0], &port) &&
                enif_port_command(env, &port, NULL, argv[1]));
}

NIF(send) {
    ErlNifPid pid;
    CHECK(enif_get_local_pid(env, argv[0], &pid));
    return BOOL(enif_send(env, &pid, NULL, argv[1]));
}

enum { THREADS = 4, MESSAGES = 200 };
static struct Worker { ErlNifTid id; ErlNifPid to; int number; } workers[THREADS];
static ErlNifRWLock *counter_lock;
static ErlNifTSDKey key;
static int counter;

static void *work(void *argument) {
    struct Worker *worker = argument;
    ErlNifEnv *env = enif_alloc_env();
    enif_tsd_set(key, worker);
    for (int i = 0; i < MESSAGES; i++) {
        enif_rwlock_rwlock(counter_lock);
        counter++;
        enif_rwlock_rwunlock(counter_lock);
        enif_send(NULL, &worker->to, env, enif_make_tuple2(env, INT(worker->number), INT(i)));
        enif_clear_env(env);
    }
    enif_free_env(env);
    int is_right = enif_tsd_get(key) == worker && enif_thread_type() == ERL_NIF_THR_UNDEFINED &&
                   enif_equal_tids(enif_thread_self(), worker->id) &&
                   !strcmp(enif_thread_name(enif_thread_self()), "worker");
    if (worker->number % 2) enif_thread_exit(is_right ? worker : NULL);
    return is_right ? worker : NULL;
}

NIF(start_threads) {
    ErlNifThreadOpts *options = enif_thread_opts_create("options");
    options->suggested_stack_size = 32;
    counter_lock = enif_rwlock_create("counter");
    /* More than the system has keys for. */
    for (int i = 0; i < 2000; i++) CHECK(!enif_tsd_key_create("key", &key));
    enif_rwlock_rlock(counter_lock);
    for (int i = 0; i < THREADS; i++) {
        workers[i].number = i;
        enif_self(env, &workers[i].to);
        CHECK(!enif_thread_create("worker", &workers[i].id, work, &workers[i], i ? options : NULL));
    }
    enif_rwlock_runlock(counter_lock);
    enif_thread_opts_destroy(options);
    return ATOM("ok");
}

NIF(join_threads) {
    void *result;
    for (int i = 0; i < THREADS; i++)
        CHECK(!enif_thread_join(workers[i].id, &result) && result == &workers[i]);
    CHECK(!enif_tsd_get(key) && !strcmp(enif_rwlock_name(counter_lock), "counter"));
    CHECK(!enif_rwlock_tryrlock(counter_lock) && enif_rwlock_tryrwlock(counter_lock) == EBUSY);
    enif_rwlock_runlock(counter_lock);
    CHECK(!enif_mutex_trylock(mutex) && enif_mutex_trylock(mutex) == EBUSY);
    enif_mutex_unlock(mutex);
    enif_rwlock_destroy(counter_lock);
    enif_tsd_key_destroy(key);
    return INT(counter);
}

/* Goes on with each of the flags in turn, and collects the kinds of thread. An atom is an error. */
NIF(hop) {
    ERL_NIF_TERM flags, next[2];
    next[1] = enif_make_list_cell(env, INT(enif_thread_type()), argv[1]);
    if (!enif_get_list_cell(env, argv[0], &flags, &next[0])) return next[1];
    if (enif_is_atom(env, flags)) return enif_raise_exception(env, next[1]);
    return enif_schedule_nif(env, "hop", int_of(env, flags), hop, 2, next);
}

/* Counts down in slices, and leaves garbage in each. */
NIF(spin) {
    int left = int_of(env, argv[0]);
    ERL_NIF_TERM garbage;
    if (!left) return ATOM("done");
    for (int i = 0; i < 200; i++) garbage = enif_make_tuple2(env, argv[0], argv[0]);
    for (int i = 0; !enif_consume_timeslice(env, 10); i++) CHECK(i < 10 && garbage);
    return enif_schedule_nif(env, "spin", 0, spin, 1, (ERL_NIF_TERM[]){INT(left - 1)});
}

/* Blocks until the gate opens, and then uses its arguments. */
NIF(wait_at_gate) {
    BOX(argv[0]);
    tell(env, box, "waiting", INT(enif_thread_type()));
    enif_mutex_lock(mutex);
    while (!is_open && !is_halting) enif_cond_wait(opened, mutex);
    is_open = 0;
    enif_mutex_unlock(mutex);
    if (is_halting) {
        usleep(20000);
        printf("the halt has waited\n");
    }
    return enif_make_tuple2(env, BOOL(enif_is_current_process_alive(env)), argv[1]);
}

NIF(open_gate) {
    enif_mutex_lock(mutex);
    is_open = 1;
    enif_cond_signal(opened);
    enif_mutex_unlock(mutex);
    return ATOM("ok");
}

static ErlNifFunc functions[] = {
    {"new_box", 2, new_box}, {"new_plain", 0, new_plain}, {"number", 1, number}, {"keep", 1, keep},
    {"give_back", 0, give_back}, {"watch", 2, watch}, {"unwatch", 1, unwatch},
    {"open_pipe", 1, open_pipe}, {"transfer", 2, transfer}, {"choose", 4, choose},
    {"dirty_choose", 4, choose, ERL_NIF_DIRTY_JOB_IO_BOUND}, {"look_up", 1, look_up},
    {"command", 2, command}, {"dirty_command", 2, command, ERL_NIF_DIRTY_JOB_IO_BOUND},
    {"send", 2, send}, {"start_threads", 0, start_threads}, {"join_threads", 0, join_threads},
    {"hop", 2, hop}, {"dirty_hop", 2, hop, ERL_NIF_DIRTY_JOB_CPU_BOUND}, {"spin", 1, spin},
    {"wait_at_gate", 2, wait_at_gate, ERL_NIF_DIRTY_JOB_IO_BOUND}, {"open_gate", 0, open_gate}};

ERL_NIF_INIT(nif_processes, functions, load, NULL, NULL, NULL)
