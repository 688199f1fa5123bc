main = (
