#!/usr/bin/env escript
main(_) -> error(failed).
