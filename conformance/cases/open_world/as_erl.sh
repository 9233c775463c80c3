{ read -r program; read -r folder; } < <("$1")
mkdir bin
if [ "${program##*/}" = erl ]; then PATH=${program%/*}:$PATH; else ln -s "$program" bin/erl; fi
export PATH=$PWD/bin:$PATH HOME=$PWD XDG_CONFIG_HOME=$PWD ERL_CRASH_DUMP_SECONDS=0
unset ERL_FLAGS
erl() { command erl -noshell -pa "$folder" "$@"; }
show() { erl "${@:2}" -eval "io:format(\"~p~n\", [$1]), halt()."; }

erl -s as_erl greet a b -run as_erl greet c -s init stop -extra -x y
erl -s as_erl with_peer -s init stop
UNSET=1 erl -s as_erl restart_once
erl -s no_such_module 2>&1 | grep -o "Failed to load module '[a-z_]*'"
erl -s as_erl missing 2>&1 | grep -o 'as_erl:missing/0 is not exported'

ERL_AFLAGS='-extra first' ERL_FLAGS=plain erl -s as_erl greet a -s init stop -extra last
show 'erlang:system_info(schedulers_state)' +SP 50:25 +S 8:8
show 'init:get_status()'
echo '[{kernel, [{colour, grey}]}].' |
  command erl -configfd 0 -eval 'erlang:display(application:get_env(kernel, colour)), halt().'
show 'error_logger:warning_map()' +W i
show 'io:printable_range()' +pc unicode
LC_ALL=C show 'file:native_name_encoding()' +fnu
LC_ALL=C.UTF-8 show 'file:native_name_encoding()' +fnl
LC_ALL=C show '{file:native_name_encoding(), lists:keyfind(encoding, 1, io:getopts())}' \
  -env LC_ALL C.UTF-8
erl -S 2>&1 | grep -o 'The -S option must be followed'
show 'erlang:system_info(time_warp_mode)' +C no_time_warp
show 'process_info(self(), message_queue_data)' +hmqd off_heap
show 'application:get_env(kernel, colour)' -configfd 3 3<<<'[{kernel, [{colour, red}]}].'
echo '{host, {127, 0, 0, 7}, ["seven"]}. {lookup, [file]}.' >inetrc
ERL_INETRC=$PWD/inetrc show 'inet:getaddr("seven", inet)'
show 'element(1, erl_ddll:load(".", no_such_driver))'
show 'lists:member(".", code:get_path())'
mkdir -p libraries/added-{1,2}/ebin
show 'filename:basename(code:lib_dir(added))' -env ERL_LIBS libraries

echo 'application:set_env(kernel, colour, blue).' >.erlang
show 'application:get_env(kernel, colour)'
show 'application:get_env(kernel, colour)' -boot no_dot_erlang
erl -boot no_such_script >/dev/null 2>&1 || echo "no such script: $?"
