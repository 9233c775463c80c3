{application, lower,
 [{vsn, "1"}, {applications, [kernel, stdlib]}, {mod, {upper, lower}}, {env, [{setting, own}]}]}.
