%% An SSH daemon, with OpenSSH's ssh and sftp and OTP's own client as its visitors.
-module(ssh_peers).
-export([main/1]).

main(_) ->
    {ok, _} = application:ensure_all_started(ssh),
    logger:set_primary_config(level, none),
    Folder = string:trim(os:cmd("mktemp -d")),
    ok = file:set_cwd(Folder),
    [[] = os:cmd(["ssh-keygen -q -N '' -t ", Type, " -f ", File])
     || Type <- ["ed25519", "ecdsa", "rsa -b 2048"], Name <- [hd(string:split(Type, " "))],
        File <- ["ssh_host_" ++ Name ++ "_key", "id_" ++ Name]],
    [] = os:cmd("cat id_*.pub >authorized_keys; ssh-keygen -q -N '' -t ed25519 -f stranger"),
    Exec = {direct, fun(Command) -> {ok, lists:reverse(Command)} end},
    {ok, Daemon} = ssh:daemon(loopback, 0, [{system_dir, Folder}, {user_dir, Folder}, {exec, Exec},
                                            {subsystems,
                                             [ssh_sftpd:subsystem_spec([{cwd, Folder}])]}]),
    {port, Port} = ssh:daemon_info(Daemon, port),
    [] =
        os:cmd(["sed 's/^/[127.0.0.1]:", integer_to_list(Port), " /' ssh_host_*.pub >known_hosts"]),
    Common = [" -F none -o BatchMode=yes -o IdentityAgent=none -o IdentitiesOnly=yes"
              " -o LogLevel=error -o UserKnownHostsFile=known_hosts -o User=guest -o Port=",
              integer_to_list(Port)],
    [io:format("~s ~s ~s: ~s~n",
               [Host, Exchange, Cipher,
                string:trim(os:cmd(["ssh -n", Common, " -i ", Key, " -o HostKeyAlgorithms=", Host,
                                    " -o KexAlgorithms=", Exchange, " -c ", Cipher,
                                    " 127.0.0.1 stressed"
                                    " 2>&1 | cut -d '(' -f 1"]))])
     || {Key, Host, Exchange, Cipher} <-
            [{"id_ed25519", "ssh-ed25519", "curve25519-sha256", "chacha20-poly1305@openssh.com"},
             {"id_ecdsa", "ecdsa-sha2-nistp256", "ecdh-sha2-nistp521", "aes256-gcm@openssh.com"},
             {"id_rsa", "rsa-sha2-512", "diffie-hellman-group14-sha256", "aes128-ctr"},
             {"stranger", "ssh-ed25519", "ecdh-sha2-nistp256", "aes192-ctr"}]],
    Contents = crypto:strong_rand_bytes(300000),
    ok = file:write_file("sent", Contents),
    os:cmd(["printf 'put sent stored\\nget stored fetched\\n' | sftp -b -", Common,
            " -i id_ed25519 127.0.0.1"]),
    io:format("sftp: ~p~n", [file:read_file("fetched") =:= {ok, Contents}]),
    {ok, Channel, _} =
        ssh_sftp:start_channel({127, 0, 0, 1}, Port,
                               [{user, "guest"}, {user_dir, Folder}, {user_interaction, false}]),
    io:format("ssh_sftp: ~p~n", [ssh_sftp:read_file(Channel, "stored") =:= {ok, Contents}]),
    ok = file:set_cwd("/"),
    ok = file:del_dir_r(Folder).
