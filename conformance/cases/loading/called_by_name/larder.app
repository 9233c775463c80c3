{application, larder,
 [{vsn, "1.0"},
  {modules, [pantry, called_by_name]},
  {applications, [kernel, stdlib]}]}.
