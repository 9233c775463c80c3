{application, upper,
 [{vsn, "1"}, {modules, [upper]}, {applications, [kernel, stdlib, lower]}, {mod, {upper, upper}}]}.
