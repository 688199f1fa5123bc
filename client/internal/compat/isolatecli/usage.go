package isolatecli

// Usage is what --help prints.
const Usage = `Run programs in numbered boxes, with the command line of isolate 2.6.
A link named isolate to sandboxctl does the same. The daemon must be running.

  isolate [OPTION...] --init                     make or empty a box, and print its path
  isolate [OPTION...] --run -- PROGRAM [ARG...]  run a program in it
  isolate [OPTION...] --cleanup                  remove it
  isolate --check-config | --version | --help

  -b, --box-id=ID          which box (default 0)
  -M, --meta=FILE          write the result to FILE, or with - to standard output
  -i, --stdin=FILE         read from a file in the box
  -o, --stdout=FILE        write to a file in the box
  -r, --stderr=FILE        write errors to a file in the box
      --stderr-to-stdout   write errors where the output goes
  -c, --chdir=DIR          start in DIR (default /box)
  -s, --silent             print only faults of the sandbox
  -v, --verbose            print each step
      --wait               wait for a box that is in use
  -t, --time=SECONDS       limit CPU time
  -x, --extra-time=SECONDS let a program over that limit run on until this time
  -w, --wall-time=SECONDS  limit elapsed time
  -m, --mem=KIB            limit each process's address space
      --cg                 report the memory of all processes together
      --cg-mem=KIB         limit that memory
  -k, --stack=KIB          limit the stack
  -f, --fsize=KIB          limit each file
  -q, --quota=KIB,INODES   with --init, limit all of the box's files
  -n, --open-files=N       limit open files (default 64)
  -p, --processes[=N]      allow N processes and threads, or many (default 1)
  -E, --env=NAME[=VALUE]   pass on, set or (with no VALUE after =) remove a variable
  -e, --full-env           pass on all variables
  -d, --dir=IN[=OUT][:OPT] show OUT at IN; OPT is rw, noexec, maybe, norec, tmp, fs or dev
  -D, --no-default-dirs    show only what --dir names
      --share-net          keep the caller's network, if the operator allows it
      --inherit-fds        pass on descriptors above 2
      --special-files      keep links, FIFOs and sockets after the run

Exit status: 0 the program succeeded, 1 it failed, 2 wrong usage or a fault of the sandbox.
`
