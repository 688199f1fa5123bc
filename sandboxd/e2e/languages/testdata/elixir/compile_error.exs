defmodule Main do
