MODULE Sum;
BEGIN
  missing := 1
END Sum.
