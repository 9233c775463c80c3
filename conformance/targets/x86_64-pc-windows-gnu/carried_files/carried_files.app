{application, carried_files, [{vsn, "1"}, {applications, [kernel, stdlib]}]}.
