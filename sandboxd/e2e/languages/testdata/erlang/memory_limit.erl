main(Kept) -> main([binary:copy(<<"12345678">>, 100000) | Kept]).
