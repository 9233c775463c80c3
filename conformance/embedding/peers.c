/* A host that leaves SIGPIPE at its default outlives the closed peers of peers.erl. */
#include <signal.h>
#include <stdio.h>

#include "peers.h"

int main(void) {
    signal(SIGPIPE, SIG_DFL);
    joist_start();
    joist_env *env = joist_env_new();
    joist_term result;
    printf("socket %d\n", peers__socket_0(env, &result) == JOIST_OK);
    printf("subprocess %d\n", peers__subprocess_0(env, &result) == JOIST_OK);
    printf("named pipe %d\n", peers__named_pipe_0(env, &result) == JOIST_OK);
    joist_stop();
    printf("the host's setting stands %d\n", signal(SIGPIPE, SIG_DFL) == SIG_DFL);
    return 0;
}
