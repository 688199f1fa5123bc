sub main { if (
