-module(parcel_a).
-export([new/1, heavier/1, label/1]).
-export_record([box]).

-record #box{weight, fragile = false}.

new(Weight) -> #box{weight = Weight}.

heavier(#box{weight = Weight} = Box) -> Box#box{weight = Weight + 1}.

label(Box) -> Box#box.fragile.
